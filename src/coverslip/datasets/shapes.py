"""The shapes that labelling tools draw, as labels."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from coverslip.core import outlines
from coverslip.core.findings import Outline
from coverslip.datasets.labels import Label, Role

_ELLIPSE_CORNERS = 32
_SPECK = 16  # pixels
_STRIPS = 16


def box_around(name: str, points: np.ndarray) -> Label:
    return Label(name, (*points.min(axis=0), *points.max(axis=0)))


def polygon(name: str, outline: Outline) -> Label:
    """An outline, or a plain box if it is an upright rectangle."""
    box = outlines.bounds(outline)
    if not np.isfinite(box).all():  # the collector reports it
        return Label(name, box, outline)
    box_area = (box[2] - box[0]) * (box[3] - box[1])
    is_box = len(outline[0][0]) <= 5 and math.isclose(outlines.area(outline), box_area, rel_tol=1e-5)
    return Label(name, box, None if is_box else outline)


def ellipse(name: str, centre: np.ndarray, radii: np.ndarray | float) -> Label:
    angles = np.linspace(0, 2 * np.pi, _ELLIPSE_CORNERS, endpoint=False)
    return Label(name, (), [[centre + radii * np.column_stack([np.cos(angles), np.sin(angles)])]])


def rotated(label: Label, degrees: float, pivot: np.ndarray | None = None) -> Label:
    """A box or an ellipse that is stored unturned beside a clockwise angle. It turns about `pivot`, or its middle."""
    if not degrees % 360:
        return label
    [[points]] = _outline_of(label)
    pivot = points.mean(axis=0) if pivot is None else pivot
    cos = math.cos(math.radians(degrees))
    sin = math.sin(math.radians(degrees))
    return replace(label, box=(), outline=[[pivot + (points - pivot) @ np.array([[cos, sin], [-sin, cos]])]])


def grouped(parts: Iterable[tuple[Label, Hashable]]) -> list[Label]:
    """Outlines of one class and one group are the parts of one object. The group None joins nothing."""
    objects: dict[Hashable, Label] = {}
    for position, (label, group) in enumerate(parts):
        key = (label.name, label.role, group) if label.outline and group is not None else position
        if key in objects:
            label = replace(label, box=(), outline=_outline_of(objects[key]) + _outline_of(label))
        objects[key] = label
    return list(objects.values())


def connected_parts(mask: np.ndarray, corner: tuple[int, int] = (0, 0)) -> list[Outline]:
    """The objects of a binary mask, whose place in the image is `corner`.

    Two that only touch at the corners of pixels are apart, since a line of one pixel is how people part cells.
    """
    found = []
    for touching, place in _components(mask, corner, connectivity=8):
        large = [piece for piece in _components(touching, place, connectivity=4) if piece[0].sum() >= _SPECK]
        found += large if len(large) > 1 else [(touching, place)]
    return [outlines.from_mask(pixels, place) for pixels, place in found]


def _components(
    mask: np.ndarray, corner: tuple[int, int], connectivity: int
) -> list[tuple[np.ndarray, tuple[int, int]]]:
    _, numbers, boxes, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8), connectivity=connectivity)
    return [
        (numbers[y : y + height, x : x + width] == number, (corner[0] + x, corner[1] + y))
        for number, (x, y, width, height, _) in enumerate(boxes[1:].tolist(), 1)
    ]


def to_shape(label: Label) -> Any:
    """The label's area as a shapely geometry."""
    return outlines.to_shape(_outline_of(label))


def cut_out(labels: Sequence[Label], holes: Sequence[Label]) -> list[Label]:
    """Take `holes` out of the labels around them. A label that lies within a hole is an island, and stays."""
    if not holes:
        return list(labels)
    import shapely

    tree = shapely.STRtree([to_shape(hole) for hole in holes if has_area(hole)])
    remaining = []
    for label in labels:
        if has_area(label):
            shape = to_shape(label)
            own = [hole for hole in tree.geometries[tree.query(shape, "intersects")] if not hole.covers(shape)]
            if own:
                label = replace(label, box=(), outline=outlines.from_shape(shape - shapely.union_all(own)))
        remaining.append(label)
    return remaining


def outside_of(regions: Sequence[Label], box: Sequence[float]) -> list[Label]:
    """The rest of `box` as ignored places. It is cut into strips, so that their boxes also spare the regions."""
    import shapely

    left, top, right, bottom = box
    rest = shapely.box(*box) - shapely.union_all([to_shape(region) for region in regions])
    cuts = [top, bottom, *(edge for region in regions for edge in region.bounds[1::2])]
    if any(region.outline for region in regions):
        cuts += np.linspace(top, bottom, _STRIPS + 1).tolist()
    edges = np.unique(np.clip(cuts, top, bottom))
    strips = (rest & shapely.box(left, upper, right, lower) for upper, lower in pairwise(edges))
    parts = (part for strip in strips for part in outlines.from_shape(strip))
    return [replace(polygon("", [part]), role=Role.IGNORED) for part in parts if outlines.area([part]) >= _SPECK]


def has_area(label: Label) -> bool:
    x0, y0, x1, y1 = label.bounds
    return x0 < x1 and y0 < y1 and all(len(points) >= 3 for part in label.outline or () for points in part)


def _outline_of(label: Label) -> Outline:
    return label.outline or outlines.rectangle(np.array(label.bounds))
