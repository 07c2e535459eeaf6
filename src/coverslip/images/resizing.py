"""Brings a picture to another size."""

import math

import cv2
import numpy as np

_ALIASING_FROM = 1.6  # old pixels along a new one. Up to here, interpolating is as smooth as averaging.


def resized(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """What shrinks is averaged by halving it again and again. That looks like INTER_AREA, in far less time."""
    width, height = size
    shrink = pixels.shape[1] / width
    if shrink <= 1:
        return cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)
    halvings = math.ceil(math.log2(shrink / _ALIASING_FROM))
    for left in range(halvings, -1, -1):
        pixels = cv2.resize(pixels, (width << left, height << left))
    return pixels


def sampled(pixels: np.ndarray, step: int) -> np.ndarray:
    """Every `step`th pixel across and down. NumPy takes five times as long to copy them."""
    return cv2.resize(pixels, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_NEAREST)
