"""Writes everything that `analyze` leaves in its folder."""

import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from coverslip.cases.result import CaseResult
from coverslip.cases.saving import case_folder, check_case_folder
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.datasets.formats import coco, geojson
from coverslip.report.analysis import Analysis
from coverslip.report.case_page import write_case_page
from coverslip.report.case_pdf import write_case_pdf
from coverslip.report.case_tables import AREAS, COUNTS, FINDINGS, FLAGGED, write_tables
from coverslip.report.gallery import foremost, shown_objects, suspects
from coverslip.report.slide_pictures import SlidePictures, with_pictures
from coverslip.report.wording import worded

PAGE, PDF, COCO = "report.html", "report.pdf", "findings.coco.json"
FILES = PAGE, PDF, FINDINGS, COCO
_GEOJSON = "geojson/"
_LONGEST_NAME = 255  # bytes


def check_report_folder(out: Path) -> None:
    """Call before long work."""
    check_case_folder(out, FILES)


def write_case(final: CaseResult, out: Path) -> Path:
    check_report_folder(out)
    result = Analysis.of(final)
    text = worded(result)
    result, shown, ranked = with_pictures(result, text), shown_objects(result), suspects(result, result.assay)
    pictures = SlidePictures.of(result, shown + foremost(ranked)) if result.scan else None
    with case_folder(final, out, (_GEOJSON, COUNTS, FLAGGED, AREAS)) as folder, ThreadPoolExecutor(1) as beside:
        pdf = beside.submit(write_case_pdf, result, text, shown, ranked, pictures, folder / PDF)
        write_case_page(result, text, shown, foremost(ranked) if pictures else ranked, pictures, folder / PAGE)
        write_tables(result.to_json(), result.assay, ranked, folder)
        _write_exports(result, folder)
        pdf.result()
    return out / PAGE


def _write_exports(result: Analysis, folder: Path) -> None:
    """For other tools, to which a slide is one image."""
    images = [(field.name, field, _exported(field, result.classes)) for field in result.counted_fields]
    if result.scan and images:
        images = [(images[0][1].file, images[0][1], Findings.joined([found for _, _, found in images]))]
    listed = [(field.file, field.width, field.height, found) for _, field, found in images]
    (folder / COCO).write_text(json.dumps(coco.document(result.classes, listed)))
    for title, field, found in images:
        path = folder / _GEOJSON / f"{title}.geojson"
        if len(name := path.name.encode()) > _LONGEST_NAME:
            path = path.with_name(f"{name[:200].decode(errors='ignore')}-{zlib.crc32(name):x}.geojson")
        path.parent.mkdir(parents=True, exist_ok=True)
        geojson.save(found, result.assay.colors, path, field.mpp)


def _exported(field: Field, classes: tuple[str, ...]) -> Findings:
    """A classified field goes to other tools as one box around all of it."""
    if field.label is None:
        return field.findings
    return Findings.labelled(classes, field.box, [classes.index(field.label)])
