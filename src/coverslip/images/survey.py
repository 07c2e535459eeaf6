"""A first, coarse look at a slide: the colour of its glass, and which of its fields hold anything."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from coverslip.core.errors import UnreadableError
from coverslip.core.progress import Progress
from coverslip.files.parallel import each
from coverslip.images.illumination import glass_levels, whitened
from coverslip.images.preview import fitted, jpeg
from coverslip.images.slide import MISSING, Slide
from coverslip.images.tissue import is_coloured, is_covered

_COARSER = 8  # than the network's view. The smallest cell that it finds is still a few pixels across.
_MOST_PIXELS = 60e6
_SHOWN_PIXELS = 1.5e6  # of the overview in a report
_STRIP = 128  # rows
_MORE_THAN_DUST = 0.2  # of a field. What covers this much is looked at, whatever its colour.
_LEAST_COLOURED = 0.02  # of all that lies on a slide. With less, the scan is grey, and colour tells nothing.


@dataclass(frozen=True, eq=False)
class Survey:
    """The slide is divided into a grid of fields, numbered row by row."""

    slide: Slide
    xs: np.ndarray  # the edges of the grid
    ys: np.ndarray
    covered: np.ndarray  # (rows, columns): the area of each field that is not bare glass, in network pixels
    stained: np.ndarray  # the same, without dust
    glass: np.ndarray  # red, green, blue
    overview: bytes  # a JPEG

    @classmethod
    def of(cls, slide: Slide, columns: int, rows: int, zoom: float, progress: Progress) -> Survey:
        """`zoom` is network pixels per pixel of the slide."""
        area = slide.width * slide.height
        share = min(1, max(zoom / _COARSER, math.sqrt(_SHOWN_PIXELS / area)), math.sqrt(_MOST_PIXELS / area))
        width = max(columns, round(slide.width * share))
        height = max(rows, round(slide.height * share))
        pixels, lost, glass = _overview(slide, width, height, progress)

        lefts = np.arange(columns) * width // columns
        covered = np.empty((rows, columns))
        coloured = np.empty((rows, columns))
        for row in range(rows):
            band = slice(row * height // rows, (row + 1) * height // rows)
            white = whitened(pixels[band], glass)
            covered[row] = np.add.reduceat(is_covered(white).sum(axis=0), lefts)
            coloured[row] = np.add.reduceat((is_coloured(white) | lost[band]).sum(axis=0), lefts)
        grey_scan = coloured.sum() < _LEAST_COLOURED * covered.sum()
        stained = np.where(grey_scan | (covered > _MORE_THAN_DUST * width * height / covered.size), covered, coloured)

        pixel_area = zoom**2 * area / (width * height)
        xs = np.linspace(0, slide.width, columns + 1).round()
        ys = np.linspace(0, slide.height, rows + 1).round()
        overview = jpeg(fitted(pixels, _SHOWN_PIXELS), 80)
        return cls(slide, xs, ys, covered * pixel_area, stained * pixel_area, glass, overview)

    def region(self, number: int) -> tuple[int, int, int, int]:
        row, column = divmod(number, len(self.xs) - 1)
        return int(self.xs[column]), int(self.ys[row]), int(self.xs[column + 1]), int(self.ys[row + 1])

    def numbers_at(self, points: np.ndarray) -> np.ndarray:
        columns, rows = (
            np.searchsorted(edges[1:-1], at, "right") for edges, at in zip((self.xs, self.ys), points.T, strict=True)
        )
        return rows * (len(self.xs) - 1) + columns


def _overview(slide: Slide, width: int, height: int, progress: Progress) -> tuple[np.ndarray, ...]:
    """The whole slide at this size, what could not be read, and its glass's colour, which fills the unscanned."""
    pixels = np.empty((height, width, 3), np.uint8)
    scanned = np.full((height, width), 255, np.uint8)
    lost = np.zeros((height, width), bool)

    def read(top: int, left: int = 0, length: int = width) -> None:
        right = min(left + length, width)
        bottom = min(top + _STRIP, height)
        box = np.array([left, top, right, bottom]) * np.tile([slide.width / width, slide.height / height], 2)
        try:
            pixels[top:bottom, left:right], mask = slide.read_scanned(box.tolist(), (right - left, bottom - top))
            scanned[top:bottom, left:right] = 255 if mask is None else mask
        except UnreadableError:  # what cannot be seen may be tissue, and may be whole at another resolution
            pixels[top:bottom, left:right] = MISSING
            lost[top:bottom, left:right] = length <= _STRIP
            if length > _STRIP:
                for start in range(left, right, _STRIP):
                    read(top, start, _STRIP)

    list(each(read, range(0, height, _STRIP), "Finding the tissue", progress))
    glass = glass_levels(pixels, scanned if scanned.any() else None)
    pixels[scanned == 0] = glass
    return pixels, lost, glass
