"""A label as a file gives it, and its repair against the real image."""

import math
from dataclasses import dataclass, replace

import numpy as np

from coverslip.core import outlines
from coverslip.core.findings import Outline

UNNAMED = "object"  # the class in files that have none
_TINY = 4
_OVERSHOOT = 0.01  # of the image's side. Tools round this far past the edge without meaning anything.


@dataclass(frozen=True, slots=True)
class Label:
    name: str
    box: tuple[float, ...] = ()  # x0, y0, x1, y1; or x, y for a point; or nothing, to take the outline's
    outline: Outline | None = None
    ignored: bool = False  # a place that is neither object nor background. Its name may be empty.


def ring(coordinates: object) -> np.ndarray:
    """A list of x, y pairs, or a flat list of them, as an array. Raises ValueError or TypeError."""
    points = np.array(coordinates, dtype=float)
    if points.ndim > 2:
        raise ValueError("its outline is nested too deeply")
    return points[:, :2] if points.ndim == 2 and points.shape[1] >= 2 else points.reshape(-1, 2)


def rotated(label: Label, degrees: float) -> Label:
    """A box that CVAT stores unturned beside a clockwise angle, as an outline."""
    if not degrees or label.outline:
        return label
    [[corners]] = outlines.rectangle(np.array(label.box))
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    middle = corners.mean(axis=0)
    return replace(label, box=(), outline=[[middle + (corners - middle) @ np.array([[cos, sin], [-sin, cos]])]])


def repair(label: Label, width: int, height: int) -> tuple[Label | None, str]:
    """The label as it can be used, with a four-number box, or None; and what was wrong with it, if anything."""
    box, outline, fault = label.box, label.outline, ""
    if outline:
        points = np.concatenate([points for part in outline for points in part])
        if not len(points) or not np.isfinite(points).all():
            return None, "has an outline with missing coordinates, and was left out"
        box = box or outlines.bounds(outline)
    if not box or not all(map(math.isfinite, box)):
        return None, "has missing coordinates, and was left out"

    is_point = len(box) == 2
    x0, y0, x1, y1 = box * 2 if is_point else box
    if x0 > x1 or y0 > y1:
        x0, y0, x1, y1 = min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
        fault = "has swapped corners, which were put right"
    if not is_point and (x0 == x1 or y0 == y1):
        return None, "has no width or no height, and was left out"
    if not (is_point or outline) and (longest := max(x1 - x0, y1 - y0)) < _TINY:
        if longest <= 1:
            return None, "is under a pixel across, and was left out; coordinates must be in pixels"
        fault = f"is under {_TINY} pixels across, like a stray click"
    if (beyond := max(-x0 / width, -y0 / height, x1 / width - 1, y1 / height - 1)) > 0:
        x0, x1 = (min(max(x, 0), width) for x in (x0, x1))
        y0, y1 = (min(max(y, 0), height) for y in (y0, y1))
        if beyond > _OVERSHOOT if is_point else x0 == x1 or y0 == y1:
            return None, "lies outside the image, and was left out"
        if beyond > _OVERSHOOT:
            fault = "reaches outside the image, and was cut at its edge"
    if outline:
        outline, crossed = outlines.repaired(outline, width, height)
        if not outline:
            fault = "has an outline with no area, so only its box is used"
        elif crossed:
            fault = "has an outline that crosses itself, which was repaired"
    return replace(label, box=(x0, y0, x1, y1), outline=outline or None), fault
