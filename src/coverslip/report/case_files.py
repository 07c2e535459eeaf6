"""Writes everything that `analyze` leaves in its folder."""

import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from coverslip.core.errors import CoverslipError
from coverslip.core.findings import Findings
from coverslip.core.result import Field, Result
from coverslip.datasets.formats import coco, geojson
from coverslip.datasets.results import PAGE, RESULT
from coverslip.files.output import check_destination, output_folder
from coverslip.files.reading import read_json
from coverslip.files.review_log import REVIEW
from coverslip.report.analysis import Analysis
from coverslip.report.case_page import write_case_page
from coverslip.report.case_pdf import write_case_pdf
from coverslip.report.case_tables import COUNTS, FINDINGS, FLAGGED, write_tables
from coverslip.report.gallery import shown_objects, suspects
from coverslip.report.wording import worded

PDF, COCO = "report.pdf", "findings.coco.json"
FILES = PAGE, PDF, RESULT, FINDINGS, COCO
_GEOJSON = "geojson/"
_LONGEST_NAME = 255  # bytes


def check_report_folder(out: Path) -> None:
    """Call before long work."""
    if (out / REVIEW).exists():
        raise CoverslipError(f"{out} holds a review, which refers to the result there. Give another output folder.")
    check_destination(out, FILES)
    if (out / RESULT).exists() and "review" in read_json(out / RESULT):
        raise CoverslipError(f"{out} holds a signed report, which is never replaced. Give another output folder.")


def write_case(result: Analysis, out: Path) -> Path:
    assay = result.assay
    check_report_folder(out)
    _keep_other_patients_report(result, out)
    text, shown, ranked = worded(result), shown_objects(result), suspects(result, assay)
    with output_folder(out, replaces=(_GEOJSON, COUNTS, FLAGGED)) as folder, ThreadPoolExecutor(1) as beside:
        pdf = beside.submit(write_case_pdf, result, text, shown, ranked, folder / PDF)
        write_case_page(result, text, shown, ranked, folder / PAGE)
        document = result.to_json()
        (folder / RESULT).write_text(json.dumps(document))
        write_tables(document, assay, ranked, folder)
        images = [(f.file, f.width, f.height, _exported(f, result.classes)) for f in result.counted_fields]
        (folder / COCO).write_text(json.dumps(coco.document(result.classes, images)))
        for field in result.counted_fields:
            path = folder / _GEOJSON / f"{field.name}.geojson"
            if len(name := path.name.encode()) > _LONGEST_NAME:
                path = path.with_name(f"{name[:200].decode(errors='ignore')}-{zlib.crc32(name):x}.geojson")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(geojson.document(_exported(field, result.classes), assay.colors, field.mpp)))
        pdf.result()
        check_report_folder(out)  # a review may have begun meanwhile
    return out / PAGE


def _keep_other_patients_report(result: Result, out: Path) -> None:
    earlier = read_json(out / RESULT)["info"] if (out / RESULT).exists() else {}
    for key, value in result.identifiers.items():
        if earlier.get(key, value) != value:
            raise CoverslipError(
                f"{out} holds the report for {key} {earlier[key]}, which will not be replaced by that for {value}. "
                "Give another output folder, or delete that one."
            )


def _exported(field: Field, classes: tuple[str, ...]) -> Findings:
    """A classified field goes to other tools as one box around all of it."""
    if field.label is None:
        return field.findings
    return Findings.labelled(classes, [0, 0, field.width, field.height], [classes.index(field.label)])
