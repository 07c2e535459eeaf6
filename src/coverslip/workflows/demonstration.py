"""`demo`: the real model and report, on a synthetic case."""

from pathlib import Path

from coverslip.core.progress import Progress, silent
from coverslip.files.output import check_destination, output_folder
from coverslip.files.parallel import each
from coverslip.images.preview import jpeg
from coverslip.images.synthetic import FILE_PREFIX, nasal_field
from coverslip.inference.storage import load_model
from coverslip.report.case_files import FILES
from coverslip.workflows.analysis import Analysis, analyze

_FIELDS = 50


def demo(out: str | Path, progress: Progress = silent) -> Analysis:
    """Draw a nasal case into `out`/synthetic-fields, analyse it, and write its report to `out`."""
    model, case = load_model("nasal"), Path(out) / "synthetic-fields"
    check_destination(Path(out), FILES)
    with output_folder(case) as folder:
        drawn = each(lambda seed: jpeg(nasal_field(seed), 90), range(_FIELDS), "Drawing", progress)
        for number, data in enumerate(drawn, 1):
            (folder / f"{FILE_PREFIX}{number:02}.jpg").write_bytes(data)
    analysis = analyze(case, model, info={"case": "synthetic-demo"}, progress=progress)
    analysis.save(out)
    return analysis
