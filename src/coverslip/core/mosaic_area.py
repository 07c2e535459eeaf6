"""Splits the smear that overlapping photographs cover among them."""

import functools
from collections.abc import Sequence

import numpy as np
import shapely

from coverslip.core.overlap import Overlap

_POINTS_A_SIDE = 48
_TILT = np.array([[0.851, 0.526], [-0.526, 0.851]])  # so that no photograph's edge runs along the lattice


def shares(overlaps: Sequence[Overlap]) -> tuple[float, ...]:
    """The part of its own area that each adds. They are measured on a lattice of points, to about 0.5%."""
    return _shares(tuple(overlap.footprint.tobytes() for overlap in overlaps))


@functools.lru_cache(maxsize=16)  # most corrections leave the photographs as they lie
def _shares(footprints: tuple[bytes, ...]) -> tuple[float, ...]:
    if not footprints:
        return ()
    corners = [np.frombuffer(footprint).reshape(-1, 2) @ _TILT for footprint in footprints]
    step = np.sqrt(shapely.Polygon(corners[0]).area) / _POINTS_A_SIDE
    covered = [_lattice_points(outline / step) for outline in corners]
    points, views = np.unique(np.concatenate(covered), return_counts=True)
    return tuple(round(float((1 / views[np.searchsorted(points, own)]).mean()), 4) for own in covered)


def _lattice_points(outline: np.ndarray) -> np.ndarray:
    """A number for each point with whole coordinates inside a convex outline. There is at least one."""
    left, top = np.floor(outline.min(axis=0)).astype(int)
    right, bottom = np.ceil(outline.max(axis=0)).astype(int)
    x = np.arange(left, right + 1)[:, None]
    y = np.arange(top, bottom + 1)
    margins = [
        (end[0] - start[0]) * (y - start[1]) - (end[1] - start[1]) * (x - start[0])
        for start, end in zip(outline, np.roll(outline, -1, axis=0), strict=True)
    ]
    depth = np.maximum(np.min(margins, axis=0), -np.max(margins, axis=0))  # whichever way round the outline runs
    return (x * 2**32 + y)[depth >= min(depth.max(), 0)]
