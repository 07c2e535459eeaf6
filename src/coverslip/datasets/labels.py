"""A label as a file gives it, and its repair against the real image."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from coverslip.core import outlines
from coverslip.core.findings import Outline

UNNAMED = "object"  # the class in files that have none
IGNORE = "__ignore__"  # LabelMe's class for a place to ignore
_TINY = 4  # pixels
OVERSHOOT = 0.01  # of the image's side. Tools round this far past the edge without meaning anything.


class Role(Enum):
    OBJECT = auto()
    IGNORED = auto()  # neither object nor background
    REGION = auto()  # a part of the image in which everything is labelled


@dataclass(frozen=True, slots=True)
class Label:
    name: str
    box: tuple[float, ...] = ()  # x0, y0, x1, y1; or x, y for a point; or nothing, to take the outline's
    outline: Outline | None = None
    role: Role = Role.OBJECT

    @property
    def bounds(self) -> tuple[float, ...]:
        """Always four numbers. They are NaN for a label with no coordinates."""
        if self.box:
            return (self.box * 2)[:4]
        if self.outline and any(len(part[0]) for part in self.outline):
            return outlines.bounds(self.outline)
        return (math.nan,) * 4

    def ignored_if(self, condition: object) -> "Label":
        return replace(self, role=Role.IGNORED) if condition else self

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> "Label":
        """Shift, scale, flip or turn by right angles. `move` maps an (n, 2) array of x, y."""
        box = tuple(np.sort(move(ring(self.box)), axis=0).ravel())
        outline = self.outline and [[move(points) for points in part] for part in self.outline]
        return replace(self, box=box, outline=outline)


def with_role(label: Label) -> Label:
    """Give a label the role that its class stands for. QuPath passes over classes that end in a star."""
    name = label.name.strip()
    if name == IGNORE:
        return replace(label, name="", role=Role.IGNORED)
    if "*" not in name or label.role is Role.REGION:
        return label
    if name.casefold() == "region*":
        return replace(label, role=Role.REGION)
    return label.ignored_if(any(part.strip().endswith("*") for part in name.split(":")))


def ring(coordinates: object) -> np.ndarray:
    """A list of x, y pairs, or a flat list of them, as an array. Raises ValueError or TypeError."""
    points = np.array(coordinates, dtype=float)
    if points.ndim > 2:
        raise ValueError("its outline is nested too deeply")
    if points.ndim == 2 and points.shape[1] >= 2:
        return points[:, :2]
    return points.reshape(-1, 2)


def repair(label: Label, width: int, height: int) -> tuple[Label | None, str]:
    """The label as it can be used, with a four-number box, or None; and what was wrong with it, if anything."""
    if label.outline and not all(np.isfinite(points).all() for part in label.outline for points in part):
        return None, "has an outline with missing coordinates, and was left out"
    box, fault = _repaired_box(label, width, height)
    if box is None:
        return None, fault
    outline = None
    if label.outline:
        outline, crossed = outlines.repaired(label.outline, width, height)
        if not outline:
            fault = "has an outline with no area, so only its box is used"
        elif crossed:
            fault = "has an outline that crosses itself, which was repaired"
    return Label(label.name, box, outline or None, label.role), fault


def _repaired_box(label: Label, width: int, height: int) -> tuple[tuple[float, ...] | None, str]:
    bounds = label.bounds
    if not all(map(math.isfinite, bounds)):
        return None, "has missing coordinates, and was left out"
    x0, x1 = sorted(bounds[0::2])
    y0, y1 = sorted(bounds[1::2])
    fault = "" if (x0, y0, x1, y1) == bounds else "has swapped corners, which were put right"

    is_point = len(label.box) == 2
    if not is_point and (x0 == x1 or y0 == y1):
        return None, "has no width or no height, and was left out"
    longest = max(x1 - x0, y1 - y0)
    if not (is_point or label.outline) and longest < _TINY:
        if longest <= 1:
            return None, "is under a pixel across, and was left out; coordinates must be in pixels"
        fault = f"is under {_TINY} pixels across, like a stray click"

    beyond = max(-x0 / width, -y0 / height, x1 / width - 1, y1 / height - 1)
    if beyond > 0:
        x0, x1 = (min(max(x, 0), width) for x in (x0, x1))
        y0, y1 = (min(max(y, 0), height) for y in (y0, y1))
        is_outside = beyond > OVERSHOOT if is_point else x0 == x1 or y0 == y1
        if is_outside:
            return None, "lies outside the image, and was left out"
        if beyond > OVERSHOOT:
            fault = "reaches outside the image, and was cut at its edge"
    return (x0, y0, x1, y1), fault
