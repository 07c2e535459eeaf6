"""Cuts an image that is too large for one pass into overlapping tiles."""

import itertools
import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Tile:
    box: tuple[int, int, int, int]
    core: tuple[float, float, float, float]  # the cores of all tiles share out the plane, with no overlap

    def owns(self, points: np.ndarray, margin: float | np.ndarray = 0) -> np.ndarray:
        low, high = np.array(self.core[:2]) - margin, np.array(self.core[2:]) + margin
        return ((points >= low) & (points < high)).all(axis=1)


def tiles(width: int, height: int, side: int, overlap: int) -> list[Tile]:
    """Tiles of at most `side`. An object up to `overlap` across is whole in the tile that owns its centre."""
    return [
        Tile((x0, y0, x1, y1), (left, top, right, bottom))
        for (y0, y1, top, bottom), (x0, x1, left, right) in itertools.product(
            _spans(height, side, overlap), _spans(width, side, overlap)
        )
    ]


def _spans(length: int, side: int, overlap: int) -> list[tuple[int, int, float, float]]:
    starts = range(0, max(1, length - overlap), side - overlap)
    seams = [-math.inf, *(start + overlap / 2 for start in starts[1:]), math.inf]
    return [(start, min(start + side, length), seams[i], seams[i + 1]) for i, start in enumerate(starts)]
