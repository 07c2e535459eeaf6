"""A result as a table and as pictures, for a notebook."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from coverslip.cases.result import CaseResult
from coverslip.core import outlines
from coverslip.core.errors import CoverslipError
from coverslip.core.field import Field
from coverslip.core.result import Result
from coverslip.images.preview import PREVIEW_PIXELS, from_jpeg
from coverslip.report.case.regions import with_regions

if TYPE_CHECKING:
    import pandas

_OBJECT_COLUMNS = ["field", "file", "page", "id", "label", "score", "by"]
_PLACE_COLUMNS = ["x0", "y0", "x1", "y1", "center_x", "center_y"]
_POINT_RADIUS = 6  # pixels of the picture


def findings_table(result: Result) -> pandas.DataFrame:
    try:
        import pandas
    except ImportError as error:
        raise CoverslipError("to_pandas needs pandas. Install it with: pip install pandas") from error
    rows = [row for index, field in enumerate(result.fields) for row in _rows(index, field)]
    return pandas.DataFrame(rows, columns=None if rows else _OBJECT_COLUMNS + _PLACE_COLUMNS)


def _rows(index: int, field: Field) -> list[dict[str, Any]]:
    """One for each counted object; or one for a counted field that has a class, or for each class of its map."""
    place = {"field": index, "file": field.file, "page": field.page}
    if field.label is not None and field.reason is None:
        chances = {f"probability of {name}": chance for name, chance in (field.probabilities or {}).items()}
        return [place | {"label": field.label, "by": field.label_by.value} | chances]
    if field.regions and not field.objects.classes:
        areas = field.regions.areas if field.reason is None else {}
        return [place | {"label": name, "area": area} for name, area in areas.items()]
    found = field.findings
    places = np.hstack([found.boxes, found.centers]).tolist()
    return [
        place
        | {"id": int(found.ids[row]), "label": name, "score": float(found.scores[row]), "by": str(found.by[row])}
        | dict(zip(_PLACE_COLUMNS, places[row], strict=True))
        | field.measured(found, row)
        for row, name in enumerate(found.names)
    ]


def marked_picture(result: CaseResult, index: int) -> Image.Image:
    if not -len(result.fields) <= index < len(result.fields):
        raise CoverslipError(f"There is no field {index}. Give a number from 0 to {len(result.fields) - 1}.")
    field = result.fields[index]
    colors = result.assay.colors
    pixels = _pixels(result, field)
    if field.regions and result.rules.map:
        assay = result.rules.map.assay
        tints = {name: assay.colors[name] for name in assay.class_names}
        pixels = with_regions(pixels, field.box[:2], pixels.shape[1] / field.extent[0], [field.regions], tints)
    picture = Image.fromarray(pixels)
    pen = ImageDraw.Draw(picture)
    font = ImageFont.load_default(max(12, picture.width // 70))
    zoom = np.divide(picture.size, field.extent)
    found = field.findings.moved(lambda points: (points - field.box[:2]) * zoom)

    def write(corner: tuple[float, float], text: str, color: str) -> None:
        pen.text(corner, text, fill="white", font=font, stroke_width=2, stroke_fill=color)

    for row, name in enumerate(found.names):
        box = found.boxes[row] + _POINT_RADIUS * found.is_point[row] * np.array([-1, -1, 1, 1])
        for part in found.outline(row) or outlines.rectangle(box):
            for ring in part:
                pen.polygon(ring.ravel().tolist(), outline=colors[name], width=2)
        write((box[0] + 3, box[1] + 1), name, colors[name])
    if field.reason:
        write((6, 4), f"not counted: {field.reason.replace('_', ' ')}", "black")
    elif field.label:
        write((6, 4), field.label, colors[field.label])
    return picture


def _pixels(result: CaseResult, field: Field) -> np.ndarray:
    if result.slide:
        share = min(1, np.sqrt(PREVIEW_PIXELS / np.prod(field.extent)))
        width, height = (max(1, round(side * share)) for side in field.extent)
        return result.slide.read(field.box, (width, height))
    if not field.preview:
        raise CoverslipError(f"There is no picture of {field.name}. {field.error}".strip())
    return from_jpeg(field.preview)
