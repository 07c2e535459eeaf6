"""Writes everything that `analyze` leaves in its folder."""

import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from coverslip.core.errors import CoverslipError
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.core.result import Result
from coverslip.datasets.formats import coco, geojson
from coverslip.datasets.results import PAGE, RESULT
from coverslip.datasets.slide_link import SLIDE_LINK, write_link
from coverslip.files.output import check_destination, output_folder
from coverslip.files.reading import read_json
from coverslip.files.review_log import REVIEW
from coverslip.report.analysis import Analysis
from coverslip.report.case_page import write_case_page
from coverslip.report.case_pdf import write_case_pdf
from coverslip.report.case_tables import AREAS, COUNTS, FINDINGS, FLAGGED, write_tables
from coverslip.report.gallery import Shown, foremost, shown_objects, suspects
from coverslip.report.slide_pictures import SlidePictures, with_pictures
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
    text = worded(result)
    result, shown, ranked = with_pictures(result, text), shown_objects(result), suspects(result, assay)
    pictures = SlidePictures.of(result, shown + foremost(ranked)) if result.scan else None
    occasional = _GEOJSON, COUNTS, FLAGGED, AREAS, SLIDE_LINK
    with output_folder(out, replaces=occasional) as folder, ThreadPoolExecutor(1) as beside:
        pdf = beside.submit(write_case_pdf, result, text, shown, ranked, pictures, folder / PDF)
        write_case_page(result, text, shown, foremost(ranked) if pictures else ranked, pictures, folder / PAGE)
        _write_result(result, ranked, folder)
        _write_exports(result, folder)
        if result.slide and not result.review:
            write_link(result.slide, folder)
        pdf.result()
        check_report_folder(out)  # a review may have begun meanwhile
    return out / PAGE


def _write_result(result: Analysis, ranked: list[Shown], folder: Path) -> None:
    document = result.to_json()
    (folder / RESULT).write_text(json.dumps(document))
    write_tables(document, result.assay, ranked, folder)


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
    return Findings.labelled(classes, field.box, [classes.index(field.label)])
