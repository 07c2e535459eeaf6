"""A report in brief, for the terminal and for the panel beside a review."""

from typing import Any

import numpy as np

from coverslip.cases.result import CaseResult
from coverslip.report.case.document import cautions_of, title_of
from coverslip.report.case.method import remarks
from coverslip.report.case.particulars import identity
from coverslip.report.case.regions import MapReport
from coverslip.report.case.tasks import report_of


def live_text(result: CaseResult) -> dict[str, Any]:
    report = report_of(result)
    conclusion = result.summary.conclusion
    regions = MapReport(report)
    return {
        "title": title_of(result),
        "case": result.case,
        "identity": identity(result),
        "cautions": cautions_of(result),
        "headline": conclusion.text,
        "emphasis": conclusion.emphasis,
        "subline": conclusion.detail,
        "statements": [] if conclusion.by_signer else report.limits() + remarks(report),
        "groups": [],
        "sizes": [],
        "patterns": [],
        "map": {"rows": [row.cells for row in regions.rows()], "doubts": regions.doubts()},
        **report.panel(),
    }


def heat_of(result: CaseResult) -> tuple[np.ndarray, str]:
    """From 0 to 1 for each field of a slide, and what that means."""
    return report_of(result).heat()
