"""Whether the values of a dataset's masks are objects or classes, and which value marks places to ignore.

No one mask can tell, so all of a dataset's are weighed together.
"""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from coverslip.assays.assay import class_key
from coverslip.core import geometry, outlines
from coverslip.core.errors import CoverslipError
from coverslip.core.findings import Outline
from coverslip.datasets.formats.mask_values import COLOUR, VOID, Names

Parts = Mapping[int, list[Outline]]  # the connected parts of each value in one mask
BACKGROUND = re.compile(r"background|bg|none|unlabell?ed|unknown")
IGNORED = re.compile(r"void|ignored?\*?|don'?t care")
_MOST_CLASSES = 32
_FEW_CLASSES = 8
_CONSIDERABLE = 0.1  # of the area of a value's largest part
_REPEATED = 0.2  # of the objects share their value with another in the same mask
_THIN = 6  # pixels


def are_classes(masks: Sequence[Parts]) -> bool:
    values = {value for parts in masks for value in parts}
    mixed = [parts for parts in masks if len(parts) > 1]
    if not 1 < len(values) <= _MOST_CLASSES or (not mixed and values <= {1, *VOID}):
        return False
    objects = [len(apart(own)) for parts in mixed or masks for own in parts.values()]
    if sum(objects) - len(objects) >= _REPEATED * sum(objects):
        return True
    if len(values) > _FEW_CLASSES:
        return False
    # Objects are numbered from the start in each mask, whereas a class may be absent, or lie inside another.
    ordered = sorted(values)
    with_gaps = sum(sorted(parts) != ordered[: len(parts)] for parts in masks)
    return with_gaps >= max(2, len(masks) / 4) or 2 * sum(map(_is_nested, mixed)) > len(mixed) > 0


def apart(parts: Sequence[Outline]) -> list[Outline]:
    """The objects of one value. Two close parts are one object, which something lies across."""
    areas = [outlines.area(part) for part in parts]
    large = [part for part, area in zip(parts, areas, strict=True) if area >= _CONSIDERABLE * max(areas)]
    if len(large) == 2:
        a, b = (np.array(outlines.bounds(part)) for part in large)
        gap = np.hypot(*np.maximum(0, np.maximum(a[:2] - b[2:], b[:2] - a[2:])))
        if gap > math.sqrt(max(areas)) / 2:
            return large
    return large if len(large) > 2 else [joined(parts)]


def joined(parts: Sequence[Outline]) -> Outline:
    return [piece for part in parts for piece in part]


def is_scattered(parts: Sequence[Outline]) -> bool:
    """Whether parts lie too far from each other to be one object."""
    whole, *own = geometry.areas(np.array([outlines.bounds(outline) for outline in (joined(parts), *parts)]))
    return bool(max(own) < whole / 4) and len(apart(parts)) > 1


def void_value(masks: Sequence[Parts]) -> int | None:
    """255 beside small numbers, or as a thin rim. Alone it is the white of a binary mask, and beside 128 a class."""
    for void in VOID:
        beside = [parts for parts in masks if void in parts and len(parts) > 1]
        if not beside:
            continue
        others = {value for parts in masks for value in parts} - {void}
        rim = joined([part for parts in beside for part in parts[void]])
        if void - 1 not in others and (void > COLOUR or max(others) <= 2 * len(others) + 20 or is_thin(rim)):
            return void
    return None


def is_thin(outline: Outline) -> bool:
    edge = sum(outlines.perimeter([[points]]) for part in outline for points in part)
    return 2 * outlines.area(outline) / edge <= _THIN


def _is_nested(parts: Parts) -> bool:
    """Whether one value fills a hole in another, as a nucleus does in its cytoplasm."""
    holes = {outlines.bounds([[hole]]) for own in parts.values() for piece in joined(own) for hole in piece[1:]}
    filling = [outlines.bounds(joined(own)) in holes for own in parts.values()]
    return 2 * sum(filling) >= len(parts)


def names_of(values: set[int], colours: Mapping[int, int], table: Names) -> dict[int, str]:
    """The table's name for each of `values` that it has."""
    listed = table.by_position
    first = 0 if listed and BACKGROUND.fullmatch(class_key(listed[0])) else 1
    numbers = values - set(VOID)
    if first and not table.by_value and numbers and max(numbers) < len(listed):
        raise CoverslipError(
            f"{table.path} does not tell whether its first class is the value 0 or 1 of the masks. "
            'Start each line with its value, as in "1 tumour", or add a first line "background".'
        )
    by_position = dict(enumerate(listed, first))
    has_colours = any(key > COLOUR for key in table.by_value)
    by_colour = {value: table.by_value.get(colours.get(value, -1)) for value in values} if has_colours else {}
    names = {value: by_colour.get(value) or table.by_value.get(value) or by_position.get(value) for value in values}
    if values == {255} and not names[255]:  # a binary mask's white is its 1
        names[255] = table.by_value.get(1) or (listed[-1] if len(by_position) == 2 - first else None)
    return {value: name for value, name in names.items() if name}
