"""Writes everything that `analyze` leaves in its folder."""

import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.core.errors import CoverslipError
from coverslip.core.result import Result
from coverslip.datasets.formats import coco, geojson
from coverslip.files.output import check_destination, output_folder
from coverslip.files.reading import read_json
from coverslip.files.tables import write_table
from coverslip.report.case_page import write_case_page
from coverslip.report.case_pdf import write_case_pdf
from coverslip.report.gallery import shown_objects
from coverslip.report.wording import worded

FILES = PAGE, PDF, RESULT, TABLE, COCO = (
    "report.html",
    "report.pdf",
    "result.json",
    "findings.csv",
    "findings.coco.json",
)
_GEOJSON = "geojson/"
_LONGEST_NAME = 255  # bytes


def write_case(result: Result, assay: Assay, model_terms: str, out: Path) -> Path:
    _keep_other_patients_report(result, out)
    text, shown = worded(result, assay, model_terms), shown_objects(result)
    with output_folder(out, replaces=_GEOJSON) as folder, ThreadPoolExecutor(1) as beside:
        pdf = beside.submit(write_case_pdf, result, text, shown, folder / PDF)
        write_case_page(result, text, shown, folder / PAGE)
        document = result.to_json()
        (folder / RESULT).write_text(json.dumps(document))
        _write_table(document, folder / TABLE)
        images = [(field.file, field.width, field.height, field.findings) for field in result.counted_fields]
        (folder / COCO).write_text(json.dumps(coco.document(result.classes, images)))
        for field in result.counted_fields:
            path = folder / _GEOJSON / f"{field.name}.geojson"
            if len(name := path.name.encode()) > _LONGEST_NAME:
                path = path.with_name(f"{name[:200].decode(errors='ignore')}-{zlib.crc32(name):x}.geojson")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(geojson.document(field.findings, assay.colors)))
        pdf.result()
    return out / PAGE


def _keep_other_patients_report(result: Result, out: Path) -> None:
    check_destination(out, FILES)
    earlier = read_json(out / RESULT)["info"] if (out / RESULT).exists() else {}
    for key, value in result.identifiers.items():
        if earlier.get(key, value) != value:
            raise CoverslipError(
                f"{out} holds the report for {key} {earlier[key]}, which will not be replaced by that for {value}. "
                "Give another output folder, or delete that one."
            )


def _write_table(document: dict[str, Any], path: Path) -> None:
    case = document["case"]
    header = ["case", "file", "page", "label", "score", "x0", "y0", "x1", "y1", "center_x", "center_y"]
    rows = (
        [case, field["file"], field.get("page"), found["label"], found["score"], *found["box"], *found["center"]]
        for field in document["fields"]
        if field["status"] == "ok"
        for found in field["findings"]
    )
    write_table(path, header, rows, encoding="utf-8-sig")  # without the mark, Excel garbles accents
