"""A first, coarse look at a slide: the colour of its glass, and which of its fields hold anything."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from coverslip.core.errors import UnreadableError
from coverslip.core.progress import Progress
from coverslip.files.parallel import each
from coverslip.images.illumination import GLASS, glass_levels
from coverslip.images.preview import fitted, jpeg
from coverslip.images.slide import MISSING, Slide
from coverslip.images.tissue import PALEST

_COARSER = 8  # than the network's view. The smallest cell that it finds is still a few pixels across.
_MOST_PIXELS = 60e6
_SHOWN_PIXELS = 1.5e6  # of the overview in a report
_STRIP = 128  # rows


@dataclass(frozen=True, eq=False)
class Survey:
    """The slide is divided into a grid of fields, numbered row by row."""

    slide: Slide
    xs: np.ndarray  # the edges of the grid
    ys: np.ndarray
    stained: np.ndarray  # (rows, columns): each field's stained area, in network pixels
    glass: np.ndarray  # red, green, blue
    overview: bytes  # a JPEG

    @classmethod
    def of(cls, slide: Slide, columns: int, rows: int, zoom: float, progress: Progress) -> Survey:
        """`zoom` is network pixels per pixel of the slide."""
        area = slide.width * slide.height
        share = min(1, max(zoom / _COARSER, math.sqrt(_SHOWN_PIXELS / area)), math.sqrt(_MOST_PIXELS / area))
        width, height = max(columns, round(slide.width * share)), max(rows, round(slide.height * share))
        pixels, scanned = np.empty((height, width, 3), np.uint8), np.full((height, width), 255, np.uint8)

        def read(top: int, left: int = 0, length: int = width) -> None:
            right, bottom = min(left + length, width), min(top + _STRIP, height)
            box = np.array([left, top, right, bottom]) * np.tile([slide.width / width, slide.height / height], 2)
            try:
                pixels[top:bottom, left:right], mask = slide.read_scanned(box.tolist(), (right - left, bottom - top))
                scanned[top:bottom, left:right] = 255 if mask is None else mask
            except UnreadableError:  # what cannot be seen may be tissue, and may be whole at another resolution
                pixels[top:bottom, left:right] = MISSING
                for start in range(left, right, _STRIP) if length > _STRIP else ():
                    read(top, start, _STRIP)

        list(each(read, range(0, height, _STRIP), "Finding the tissue", progress))
        glass = glass_levels(pixels, scanned if scanned.any() else None)
        pixels[scanned == 0] = glass
        dark = cv2.inRange(pixels, glass * (1 - PALEST / GLASS), np.full(3, 255.0)) == 0
        xs, ys = np.linspace(0, slide.width, columns + 1), np.linspace(0, slide.height, rows + 1)
        lefts, tops = np.arange(columns) * width // columns, np.arange(rows) * height // rows
        counts = np.array([np.add.reduceat(band.sum(axis=0), lefts) for band in np.split(dark, tops[1:])])
        stained = counts * zoom**2 * area / (width * height)
        return cls(slide, xs.round(), ys.round(), stained, glass, jpeg(fitted(pixels, _SHOWN_PIXELS), 80))

    def region(self, number: int) -> tuple[int, int, int, int]:
        row, column = divmod(number, len(self.xs) - 1)
        return int(self.xs[column]), int(self.ys[row]), int(self.xs[column + 1]), int(self.ys[row + 1])

    def numbers_at(self, points: np.ndarray) -> np.ndarray:
        columns, rows = (
            np.searchsorted(edges[1:-1], at, "right") for edges, at in zip((self.xs, self.ys), points.T, strict=True)
        )
        return rows * (len(self.xs) - 1) + columns
