"""The little that is kept of a photograph to lay it over others: some 40 kB."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from coverslip.images.keypoints import Keypoints
from coverslip.images.prepare import Preprocessing, View

SKETCH = Preprocessing(field_width=384, field_height=288, zoom=1)
COARSER = 4


@dataclass(frozen=True, eq=False)
class Sketch:
    jpeg: bytes  # grey
    coarse: np.ndarray  # int8, a quarter the size: its larger features, and 0 only outside the outline
    width: int
    outline: np.ndarray  # the corners of its convex, lit part, as complex numbers
    keypoints: Keypoints
    to_photo: np.ndarray  # 3 by 3: from its pixels to the photograph's coordinates
    sharpness: float  # comparable only between photographs of one field

    @classmethod
    def of(cls, view: View) -> Sketch:
        grey = cv2.cvtColor(view.pixels, cv2.COLOR_RGB2GRAY)
        sharpness = cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1].item()
        extent = np.array(grey.shape[::-1])
        share = math.sqrt(SKETCH.network_pixels / grey.size)
        if abs(share - 1) > 0.01:
            size = np.maximum(np.rint(extent * share), 1).astype(int)
            # Averaging is ten times as slow, and a microscope's picture has little that is finer than two pixels.
            grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA if share < 0.5 else cv2.INTER_LINEAR)
        height, width = grey.shape
        lit = None if view.lit is None else cv2.resize(view.lit, (width, height), interpolation=cv2.INTER_NEAREST)
        step = extent / (width, height) / view.zoom
        left, top = view.origin + step / 2
        to_photo = np.array([[step[0], 0, left], [0, step[1], top], [0, 0, 1]])
        outline = _outline(width, height, lit)
        return cls(_encoded(grey), _coarse(grey, lit), width, outline, Keypoints.of(grey, lit), to_photo, sharpness)

    @property
    def grey(self) -> np.ndarray:
        return np.asarray(cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE))

    def mirrored(self) -> Sketch:
        """Flipped from left to right. `to_photo` still leads to the photograph as it is."""
        flip = np.array([[-1, 0, self.width - 1], [0, 1, 0], [0, 0, 1]])
        grey = cv2.flip(self.grey, 1)
        outline = self.width - 1 - self.outline.conj()[::-1]
        return Sketch(
            _encoded(grey),
            _coarse(grey, filled(outline, grey.shape)),
            self.width,
            outline,
            self.keypoints.mirrored(self.width),
            self.to_photo @ flip,
            self.sharpness,
        )


def as_rows(points: np.ndarray) -> np.ndarray:
    """Complex points as rows of x, y."""
    return np.column_stack([points.real, points.imag]).astype(np.float32)


def filled(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The mask of a convex outline."""
    return cv2.fillConvexPoly(np.zeros(shape, np.uint8), np.rint(as_rows(outline)).astype(np.int32), (1,))


def _encoded(grey: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()


def _coarse(grey: np.ndarray, lit: np.ndarray | None) -> np.ndarray:
    levels = cv2.log(cv2.pyrDown(cv2.pyrDown(grey)).astype(np.float32) + 16)
    features = (200 * (levels - cv2.blur(levels, (5, 5)))).clip(-127, 127).astype(np.int8) | 1
    if lit is not None:
        features[cv2.erode(lit[::COARSER, ::COARSER], np.ones((3, 3), np.uint8)) == 0] = 0
    return features


def _outline(width: int, height: int, lit: np.ndarray | None) -> np.ndarray:
    whole = np.array([0, width, width + 1j * height, 1j * height]) - (0.5 + 0.5j)
    if lit is None or not lit.any():
        return whole
    contours, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = cv2.approxPolyDP(cv2.convexHull(np.vstack(contours)), 1, closed=True)
    return hull[:, 0] @ np.array([1, 1j]) if len(hull) >= 3 else whole
