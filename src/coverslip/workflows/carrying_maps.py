"""Carries what a reviewer drew on a map, or removed from it, over to a new analysis of the same case."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from coverslip.cases.corrections import Corrections, Value
from coverslip.core import outlines
from coverslip.core.field import Field
from coverslip.core.regions import Regions


def strokes_carried(old: Sequence[Field], review: Corrections, new: Sequence[Field]) -> dict[str, Value]:
    """At another scale a slide is divided otherwise, so each stroke goes to the fields that it now lies in."""
    strokes: dict[int, list[Value]] = defaultdict(list)
    for before in old:
        if not (before.regions and (own := review.fields.get(before.id)) and own.strokes):
            continue
        in_order = [stroke for _, stroke in sorted(own.strokes.items())]
        for after in new:
            if after.regions and (after.file, after.page) == (before.file, before.page):
                strokes[after.id] += _within_both(in_order, before.regions, after.regions)
    return {
        f"region/{field}/{number}": stroke for field, own in strokes.items() for number, stroke in enumerate(own, 1)
    }


def _within_both(strokes: Sequence[Value], before: Regions, after: Regions) -> Iterator[Value]:
    shared = shapely.box(*before.box) & shapely.box(*after.box)
    for stroke in strokes if shared.area else ():
        if stroke["label"] not in (None, *after.outlines):
            continue
        if "point" in stroke:
            if shared.covers(shapely.Point(stroke["point"])):
                yield stroke
        elif before.box == after.box:
            yield stroke
        else:
            parts = outlines.from_shape(outlines.to_shape([[np.array(stroke["polygon"])]]) & shared)
            yield from ({"label": stroke["label"], "polygon": outer.round(2).tolist()} for outer, *_ in parts)
