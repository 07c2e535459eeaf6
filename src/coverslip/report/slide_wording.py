"""What a report says of a slide, and how much of it there is room for."""

from typing import Any

from coverslip.assays.assay import Assay
from coverslip.core.result import Result
from coverslip.inference.slides.classes import PICTURED
from coverslip.report.phrases import plural

_MOST_LEFT_OUT = 40


def with_slide(text: dict[str, Any], result: Result, assay: Assay) -> dict[str, Any]:
    """A report's `text`, which stays as it is for photographs."""
    if not (scan := result.scan):
        return text
    first = result.fields[0]
    size = f"{first.width:,} × {first.height:,} pixels" + (f" of {scan.mpp:.3g} µm" if scan.mpp else "")
    area = first.width * first.height / (scan.columns * scan.rows)
    each = f"{area * scan.mpp**2 / 1e6:.2g} mm²" if scan.mpp else f"{area / 1e6:.2g} megapixels"
    as_trained = (
        f", the area of one of the model's training photographs at a scale of {scan.scale:.3g}" if scan.scale else ""
    )
    divided = (
        f"The slide was divided into {scan.columns:,} × {scan.rows:,} fields of about {each}{as_trained}. "
        f"Those with only glass were passed over, and {plural(len(result.counted_fields), 'field')} counted."
    )
    text = text | {"slide": divided, "facts": [*text["facts"], ["Slide", f"{first.file}, {size}"]]}
    if text.get("grades"):
        text["grades_note"] += " A field is a part of the slide of one photograph's area, with anything on it."
    if (more := len(text["left_out"]) - _MOST_LEFT_OUT) > 0:
        rest = {"name": f"{more:,} more", "reason": "fields.csv lists them all."}
        text["left_out"] = [*text["left_out"][:_MOST_LEFT_OUT], rest]
    if assay.task == "classify":
        with_maps_first = sorted(text["unjudged"], key=lambda row: not row["maps"])
        if len(text["fields"]) > PICTURED:
            text["order"] = f"{text['order']} These are the first {PICTURED}, and findings.csv lists all.".strip()
        text |= {"fields": text["fields"][:PICTURED], "unjudged": with_maps_first[:PICTURED]}
    return text
