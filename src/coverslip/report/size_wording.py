"""The wording of a report on how many lesions there are, how large, and how much of the tissue they cover."""

from typing import Any

from coverslip.assays.assay import Assay
from coverslip.core.result import Result
from coverslip.report.phrases import capitalised, plural


def worded_sizes(result: Result, assay: Assay) -> dict[str, Any]:
    assert assay.sizes
    sizes, noun, fields = result.summary["sizes"], assay.sizes.noun, plural(len(result.counted_fields), "field")
    doubts = [entry["reason"] for entry in result.summary["classes"].values() if entry["reason"]]
    if not sizes["tissue_area"]:
        return {
            "headline": f"No tissue was found in {fields}",
            "subline": "Nothing can be concluded from these fields.",
        }
    if doubts:
        headline = (
            f"{capitalised(noun)}s {assay.wording.not_assessed}: {plural(sizes['count'], 'candidate')} in {fields}"
        )
    else:
        headline = (
            f"{plural(sizes['count'], noun)} in {fields}" if sizes["count"] else f"No {noun} was found in {fields}"
        )
    if not sizes["count"]:
        return {"headline": headline, "subline": ""}

    in_microns, across = sizes["unit"] == "µm", sizes["diameter"]
    tissue = f"{sizes['tissue_area'] / 1e6:.3g} {'mm²' if in_microns else 'megapixels'}"
    interval = " (95% interval {:.1f}–{:.1f})".format(*sizes["tissue_interval"]) if sizes["tissue_interval"] else ""
    rows = [
        ["Per field", f"{sizes['per_field']:.1f}"],
        ["Per mm² of tissue", f"{sizes['per_mm2']:.3g}" if in_microns else "not known without the pixel size"],
        ["Median diameter", f"{across['median']:,.0f} {sizes['unit']}"],
        ["Smallest to largest", f"{across['smallest']:,.0f} to {across['largest']:,.0f} {sizes['unit']}"],
        ["Share of the tissue", f"{sizes['tissue_percent']:.1f}% of {tissue}{interval}"],
    ]
    subject = "The candidates cover" if doubts else "That covers"
    return {"headline": headline, "subline": f"{subject} {sizes['tissue_percent']:.1f}% of the tissue.", "sizes": rows}
