"""A field's map, as result.json has it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from coverslip.core.field import Field
from coverslip.core.findings import Outline
from coverslip.core.regions import Regions

_DIGITS = 2


def region_keys(regions: Regions) -> dict[str, Any]:
    """`regions` has an entry for each class, and `mapped` what holds of them all."""
    listed = [
        {"label": name, "area": round(regions.areas[name]), "geometry": _geometry(outline)}
        for name, outline in regions.outlines.items()
    ]
    mapped = {
        "box": list(regions.box),
        "tissue": round(regions.tissue),
        "unfit": regions.unfit,
        "edited": regions.edited,
        "glass": _geometry(regions.glass),
    }
    return {"regions": listed, "mapped": mapped}


def regions_in(entry: dict[str, Any]) -> Regions | None:
    """Of a field's entry."""
    if "mapped" not in entry:
        return None
    outlines = {own["label"]: _outline(own["geometry"]) for own in entry["regions"]}
    mapped = entry["mapped"]
    glass = _outline(mapped["glass"]) if "glass" in mapped else []
    return Regions(outlines, tuple(mapped["box"]), mapped["tissue"], mapped["unfit"], mapped["edited"], glass)


def of_whole_slide(fields: Sequence[Field]) -> dict[str, Any]:
    """The key `regions` for a slide as one image: of its counted fields, joined across their edges."""
    maps = [field.regions for field in fields if field.regions and field.reason is None]
    return {"regions": region_keys(Regions.joined(maps))["regions"]} if maps else {}


def _geometry(outline: Outline) -> dict[str, Any]:
    parts = [[np.vstack([ring, ring[:1]]).round(_DIGITS).tolist() for ring in part] for part in outline]
    return {"type": "MultiPolygon", "coordinates": parts}


def _outline(geometry: dict[str, Any]) -> Outline:
    return [[np.array(ring[:-1], float) for ring in part] for part in geometry["coordinates"]]
