"""A quick look at one frame of a camera or a video: how sharp it is, and how far it has moved from another."""

from __future__ import annotations

import io
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from coverslip.core.errors import CoverslipError
from coverslip.images.agreement import block_means, correlations
from coverslip.images.illumination import has_colour, is_dark
from coverslip.images.photo import Photo
from coverslip.images.prepare import View, prepare
from coverslip.images.preview import fitted
from coverslip.images.quality import is_blank
from coverslip.images.sketch import SKETCH, Sketch
from coverslip.images.surround import lit_area
from coverslip.images.tissue import is_coloured

GLANCE_PIXELS = 640 * 480
_SMALL = 192, 144  # the size at which a shift is measured
_REACH = 12  # pixels of that size: the largest shift that is followed
_FAINTEST = 0.008  # the spread of the log brightness in a block that shows anything
_MOST_CHANGED = 0.1  # of the blocks that show something
_SMEARED = 0.8  # fine detail along the motion, over that across it
_LEAST_STAINED = 12  # pixels of a sketch: part of a small cell


@dataclass(frozen=True, eq=False)
class Glance:
    pixels: np.ndarray
    levels: np.ndarray  # the log of the brightness, whose differences no exposure changes
    lit: np.ndarray | None  # nonzero inside the field, if there is a surround

    @classmethod
    def of(cls, frame: np.ndarray) -> Glance:
        pixels = fitted(frame, GLANCE_PIXELS)
        levels = cv2.log(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32) + 16)
        lit = lit_area(pixels)
        if lit is not None:
            lit = cv2.erode(lit, np.ones((41, 41), np.uint8))  # the filters must not see the surround's edge
        return cls(pixels, levels, lit)

    @classmethod
    def from_jpeg(cls, jpeg: bytes) -> Glance:
        """Of a frame that a page has already made small."""
        try:
            with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
                if image.width * image.height <= 2 * GLANCE_PIXELS:
                    return cls.of(np.asarray(image.convert("RGB")))
        except (OSError, Image.DecompressionBombError) as error:
            raise CoverslipError("The camera's picture is damaged.") from error
        raise CoverslipError(f"A glance may have up to {GLANCE_PIXELS:,} pixels.")

    def shift_from(self, earlier: Glance) -> complex | None:
        """How far the slide has moved, in shares of the width and the height. None if this shows something else."""
        if self.pixels.shape != earlier.pixels.shape:
            return None
        inner = np.s_[_REACH:-_REACH, _REACH:-_REACH]
        before = earlier._detail[inner]
        scores = cv2.matchTemplate(self._detail, before, cv2.TM_CCORR)
        _, best, _, (left, top) = cv2.minMaxLoc(scores)
        if best < _FAINTEST**2 * 100:  # on bare glass, the best match is the noise's
            left = top = _REACH
        after = self._detail[top : top + before.shape[0], left : left + before.shape[1]]
        showing = np.maximum(block_means(before**2), block_means(after**2)) > _FAINTEST**2
        # What has stayed in its place is on the camera.
        alike = np.maximum(correlations(before, after), correlations(before, self._detail[inner])) > 0.6
        if (showing & ~alike).sum() > _MOST_CHANGED * showing.sum():
            return None
        return complex((left - _REACH) / _SMALL[0], (top - _REACH) / _SMALL[1])

    def is_smeared_by(self, shift: complex) -> bool:
        """Whether it has less detail along this motion than across it."""
        along = complex(shift.real * self.levels.shape[1], shift.imag * self.levels.shape[0])
        along /= abs(along)
        xx, xy, yy = (cv2.Sobel(self._smooth, -1, across, 2 - across) for across in (2, 1, 0))
        with_it, against_it = (
            self._spread(way.real**2 * xx + 2 * way.real * way.imag * xy + way.imag**2 * yy)
            for way in (along, 1j * along)
        )
        return with_it < _SMEARED * against_it

    @cached_property
    def sharpness(self) -> float:
        """Comparable only between frames of one field."""
        return self._spread(cv2.Laplacian(self._smooth, -1))

    @property
    def is_empty(self) -> bool:
        """Whether it is dark, or shows only glass and dust."""
        seen = self._view.pixels
        only_dust = has_colour(self.pixels) and is_coloured(seen).sum() < _LEAST_STAINED
        return bool(only_dust) or is_dark(self.pixels) or is_blank(seen)

    @cached_property
    def sketch(self) -> Sketch:
        return Sketch.of(self._view)

    @cached_property
    def _view(self) -> View:
        return prepare(Photo(self.pixels, self.pixels.shape[1], self.pixels.shape[0]), SKETCH)

    @cached_property
    def _smooth(self) -> np.ndarray:
        return cv2.GaussianBlur(self.levels, (7, 7), 1.2)

    @cached_property
    def _detail(self) -> np.ndarray:
        small = cv2.resize(self._smooth, _SMALL)
        detail = cv2.GaussianBlur(small, (5, 5), 0.9) - cv2.GaussianBlur(small, (13, 13), 2.5)
        if self.lit is not None:
            detail *= cv2.resize(self.lit, _SMALL, interpolation=cv2.INTER_NEAREST)
        return detail

    def _spread(self, values: np.ndarray) -> float:
        return cv2.meanStdDev(values, mask=self.lit)[1].item()
