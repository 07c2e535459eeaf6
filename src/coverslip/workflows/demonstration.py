"""`demo`: the real model and report, on a synthetic case."""

from pathlib import Path

from coverslip.core.progress import Progress, silent
from coverslip.files.output import output_folder
from coverslip.files.parallel import each
from coverslip.images.preview import jpeg
from coverslip.images.synthetic import FILE_PREFIX, nasal_field
from coverslip.inference.storage import load_model
from coverslip.report.analysis import Analysis
from coverslip.report.case.writing import check_report_folder
from coverslip.workflows.analysis import analyze

_FIELDS = 50


def demo(out: str | Path, progress: Progress = silent) -> Analysis:
    """Draw a nasal case into `out`/synthetic-fields, analyse it, and write its report to `out`.

    Args:
        out: The report's folder.
        progress: Is called with a stage, the share of it that is done, and a remark.

    Example:
        print(coverslip.demo("demo-report").counts)
    """
    model = load_model("nasal")
    case = Path(out) / "synthetic-fields"
    check_report_folder(Path(out))
    with output_folder(case) as folder:
        drawn = each(lambda seed: jpeg(nasal_field(seed), 90), range(_FIELDS), "Drawing", progress)
        for number, data in enumerate(drawn, 1):
            (folder / f"{FILE_PREFIX}{number:02}.jpg").write_bytes(data)
    analysis = analyze(case, model, info={"case": "synthetic-demo"}, keep_unfit=True, progress=progress)
    analysis.save(out)
    return analysis
