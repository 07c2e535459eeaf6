"""`load_result`: a case's folder, read back."""

from pathlib import Path

from coverslip.cases.layout import RESULT
from coverslip.cases.reviewed import ReviewedCase
from coverslip.report.analysis import Analysis


def load_result(folder: str | Path) -> Analysis:
    """The result in a report's folder, with every correction that a reviewer has made to it.

    It is the signed result if nothing was edited since.

    Args:
        folder: The case's folder, or that of one of its signed versions, as in "reports/0417/signed/1".

    Example:
        result = coverslip.load_result("reports/0417")
        print(result.counts, result.summary["conclusion"])
    """
    folder = Path(folder)
    if folder.name == RESULT:
        folder = folder.parent
    return Analysis.of(ReviewedCase.open(folder).whole())
