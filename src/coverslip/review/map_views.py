"""A case's map, as its page is sent it."""

from typing import Any

from coverslip.cases.result import CaseResult
from coverslip.core.fields import Fields
from coverslip.core.regions import Regions


def stored_map(result: CaseResult) -> dict[str, Any] | None:
    """The model's own."""
    if not result.rules.map:
        return None
    assay = result.rules.map.assay
    maps = {field.id: field.regions for field in result.fields if field.regions}
    return {
        "classes": [{"name": name, "color": assay.colors[name]} for name in assay.class_names],
        "fields": {field: {"box": regions.box, "outlines": _outlines(regions)} for field, regions in maps.items()},
    }


def edited_maps(fields: Fields) -> dict[int, Any]:
    edited = fields.where(lambda field: field.regions is not None and field.regions.edited)
    return {field.id: _outlines(field.regions) for field in edited if field.regions}


def _outlines(regions: Regions) -> dict[str, Any]:
    return {
        name: [[ring.round(2).tolist() for ring in part] for part in outline]
        for name, outline in regions.outlines.items()
    }
