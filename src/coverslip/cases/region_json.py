"""A field's map, as result.json has it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from coverslip.core.field import Field
from coverslip.core.regions import Regions

_DIGITS = 2


def region_keys(regions: Regions) -> dict[str, Any]:
    """`regions` has an entry for each class, and `mapped` what holds of them all."""
    listed = []
    for name, outline in regions.outlines.items():
        parts = [[np.vstack([ring, ring[:1]]).round(_DIGITS).tolist() for ring in part] for part in outline]
        geometry = {"type": "MultiPolygon", "coordinates": parts}
        listed.append({"label": name, "area": round(regions.areas[name]), "geometry": geometry})
    mapped = {
        "box": list(regions.box),
        "tissue": round(regions.tissue),
        "unfit": regions.unfit,
        "edited": regions.edited,
    }
    return {"regions": listed, "mapped": mapped}


def regions_in(entry: dict[str, Any]) -> Regions | None:
    """Of a field's entry."""
    if "mapped" not in entry:
        return None
    outlines = {
        own["label"]: [[np.array(ring[:-1], float) for ring in part] for part in own["geometry"]["coordinates"]]
        for own in entry["regions"]
    }
    mapped = entry["mapped"]
    return Regions(outlines, tuple(mapped["box"]), mapped["tissue"], mapped["unfit"], mapped["edited"])


def of_whole_slide(fields: Sequence[Field]) -> dict[str, Any]:
    """The key `regions` for a slide as one image: of its counted fields, joined across their edges."""
    maps = [field.regions for field in fields if field.regions and field.reason is None]
    return {"regions": region_keys(Regions.joined(maps))["regions"]} if maps else {}
