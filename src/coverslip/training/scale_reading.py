"""Measures how truly a finder reads the magnification, on images that it has not learnt from."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from coverslip.inference.card import ScaleReading
from coverslip.inference.two_stage import TwoStageDetector, measured_scale

_SCALES = 0.5, 0.71, 1, 1.41, 2
_LARGEST = 1024  # side of the part of an image that is shown
_FEWEST = 10  # readings for a calibration
_LEAST_GAIN = 0.3  # a finder whose answers follow the scale less than this has not learnt to read it


def scale_readings(detector: TwoStageDetector, pixels: np.ndarray) -> list[tuple[float, float]]:
    """The log of several true scales of one image, each with the log of the scale that was read."""
    readings = []
    for scale in _SCALES:
        if read := measured_scale(detector.sized(magnified(pixels[:_LARGEST, :_LARGEST], scale))):
            readings.append((math.log(scale), math.log(read)))
    return readings


def calibration(readings: Sequence[tuple[float, float]]) -> ScaleReading | None:
    """The line that takes the bias out of such readings. None if they do not follow the true scale."""
    if len(readings) < _FEWEST:
        return None
    true, read = np.array(readings).T
    gain, bias = np.linalg.lstsq(np.column_stack([true, np.ones(len(true))]), read)[0]
    if gain < _LEAST_GAIN:
        return None
    spread = np.std((read - bias) / gain - true)
    return ScaleReading(slope=round(1 / gain, 4), offset=round(-bias / gain, 4), spread=round(spread, 4))


def magnified(pixels: np.ndarray, scale: float) -> np.ndarray:
    """An image of the same size, with cells `scale` times as large. Mirror images fill what is left over."""
    height, width = pixels.shape[:2]
    resized = cv2.resize(
        pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    top = max(resized.shape[0] - height, 0) // 2
    left = max(resized.shape[1] - width, 0) // 2
    part = resized[top : top + height, left : left + width]
    return cv2.copyMakeBorder(part, 0, height - part.shape[0], 0, width - part.shape[1], cv2.BORDER_REFLECT)
