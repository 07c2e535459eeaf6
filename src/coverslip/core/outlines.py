"""Outlines: their boxes, their repair, and their conversion from and to masks."""

from typing import Any

import cv2
import numpy as np

from coverslip.core.findings import Outline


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
    return _from_shape(whole), crossed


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


def _from_shape(shape: Any) -> Outline:
    if hasattr(shape, "geoms"):
        return [part for piece in shape.geoms for part in _from_shape(piece)]
    if not shape.area:
        return []
    return [[np.array(ring.coords[:-1]) for ring in (shape.exterior, *shape.interiors)]]


def area(outline: Outline) -> float:
    def of(ring: np.ndarray) -> float:
        x, y = (ring - ring[0]).T
        return abs(float(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 2

    return sum(of(part[0]) - sum(map(of, part[1:])) for part in outline)
