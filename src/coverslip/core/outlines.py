"""Outlines: their boxes, areas and overlaps, their repair, and their conversion from and to masks."""

from typing import Any

import cv2
import numpy as np

from coverslip.core import geometry
from coverslip.core.findings import Findings, Outline

_FINE = 128  # a mask is traced, and an outline drawn, on a grid with at least this many cells a side


def bounds(outline: Outline) -> tuple[float, ...]:
    points = np.concatenate([part[0] for part in outline])
    return (*points.min(axis=0), *points.max(axis=0))


def rectangle(box: np.ndarray) -> Outline:
    return [[box[[[0, 1], [2, 1], [2, 3], [0, 3]]]]]


def repaired(outline: Outline, width: float, height: float) -> tuple[Outline, bool]:
    """A valid outline within the image, and whether it crossed itself. Empty if it has no area."""
    import shapely

    parts = [
        shapely.Polygon(part[0], [hole for hole in part[1:] if len(hole) >= 3]) for part in outline if len(part[0]) >= 3
    ]
    valid = [shapely.make_valid(part, method="structure", keep_collapsed=False) for part in parts]
    # A ring that merely touches itself, as traced masks do, keeps its area and is no fault.
    crossed = any(abs(new.area - old.area) > 1 for new, old in zip(valid, parts, strict=True))
    whole = valid[0] if len(valid) == 1 else shapely.union_all(valid)
    if not whole.is_empty and not (image := shapely.box(0, 0, width, height)).covers(whole):
        whole = whole.intersection(image)
    return from_shape(whole), crossed


def from_mask(mask: np.ndarray, corner: tuple[int, int] = (0, 0)) -> Outline:
    """The outline along the edges of the nonzero pixels. `corner` is the mask's place in the image."""
    x, y, width, height = cv2.boundingRect(pixels := (mask != 0).astype(np.uint8))
    if not width:
        return []
    # Contours run through pixel centres. Those of a doubled mask round to the true pixel edges.
    doubled = pixels[y : y + height, x : x + width].repeat(2, axis=0).repeat(2, axis=1)
    contours, tree = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rings = [(contour[:, 0] + 1) // 2 + np.add(corner, (x, y), dtype=float) for contour in contours]
    rings = [ring[(ring != np.roll(ring, 1, axis=0)).any(axis=1)] for ring in rings]
    parents = tree[0, :, 3]
    parts = {i: [rings[i]] for i in np.flatnonzero(parents < 0)}
    for i in np.flatnonzero(parents >= 0):
        parts[parents[i]].append(rings[i])
    return list(parts.values())


def traced(chances: np.ndarray, box: np.ndarray) -> Outline:
    """One smooth ring around the largest likely part of a grid of probabilities that spans `box`."""
    likely = cv2.resize(chances, (_FINE, _FINE), interpolation=cv2.INTER_LINEAR) >= 0.5
    contours, _ = cv2.findContours(likely.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return []
    ring = cv2.approxPolyDP(max(contours, key=cv2.contourArea), 1, closed=True)[:, 0]
    outline, _ = repaired([[ring + 0.5]], _FINE, _FINE)
    return (
        [[max((part[0] for part in outline), key=_ring_area) / _FINE * (box[2:] - box[:2]) + box[:2]]]
        if outline
        else []
    )


def drawn(outline: Outline, box: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The share of each cell that the outline covers, in a grid of `size` columns and rows that spans `box`."""
    fine = np.multiply(size, -(-_FINE // min(size)))
    rings = [(ring - box[:2]) / (box[2:] - box[:2]) * fine - 0.5 for part in outline for ring in part]
    canvas = np.zeros(fine[::-1], np.float32)
    cv2.fillPoly(canvas, [np.rint(16 * ring).astype(np.int32) for ring in rings], 1, shift=4)
    return cv2.resize(canvas, size, interpolation=cv2.INTER_AREA)


def overlaps(a: Findings, b: Findings) -> np.ndarray:
    """Intersection over union of each of `a` (rows) with each of `b`: by outline where both have one, or by box."""
    table = geometry.iou(a.boxes, b.boxes)
    if a.outlines and b.outlines:
        rows, columns = np.nonzero((table > 0) & np.outer(list(map(bool, a.outlines)), list(map(bool, b.outlines))))
        table[rows, columns] = shape_overlaps(shapes(a, rows), shapes(b, columns))
    return table


def shape_overlaps(a: Any, b: Any) -> np.ndarray:
    """Intersection over union of shapely geometries, pair by pair."""
    import shapely

    shared = shapely.area(shapely.intersection(a, b))
    return shared / np.maximum(shapely.area(a) + shapely.area(b) - shared, 1e-12)


def to_shape(outline: Outline) -> Any:
    """The outline as a valid shapely geometry."""
    import shapely

    return shapely.make_valid(shapely.MultiPolygon([(part[0], part[1:]) for part in outline]), method="structure")


def shapes(findings: Findings, rows: np.ndarray) -> np.ndarray:
    made = np.empty(len(findings), dtype=object)
    for row in np.unique(rows):
        made[row] = to_shape(findings.outline(row) or [])
    return made[rows]


def from_shape(shape: Any) -> Outline:
    if hasattr(shape, "geoms"):
        return [part for piece in shape.geoms for part in from_shape(piece)]
    if not shape.area:
        return []
    return [[np.array(ring.coords[:-1]) for ring in (shape.exterior, *shape.interiors)]]


def area(outline: Outline) -> float:
    return sum(_ring_area(part[0]) - sum(map(_ring_area, part[1:])) for part in outline)


def perimeter(outline: Outline) -> float:
    return sum(float(np.hypot(*(part[0] - np.roll(part[0], 1, axis=0)).T).sum()) for part in outline)


def _ring_area(ring: np.ndarray) -> float:
    x, y = (ring - ring[0]).T
    return abs(float(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 2
