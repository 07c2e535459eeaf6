"""Undoes what the lamp and the eyepiece add to a field."""

import cv2
import numpy as np

GLASS = 240  # the level that bare glass is brought to
_GLASS_PERCENTILE = 0.97
_BLACK = 0.25  # of the glass's brightness. Densely stained cells stay above it in one channel.


def balance_white(pixels: np.ndarray, lit: np.ndarray | None = None) -> np.ndarray:
    """Scale each channel so that glass is neutral under any lamp, and paint unlit parts as glass."""
    levels = np.array([max(_glass_level(pixels, channel, lit), 16) for channel in range(3)])
    table = np.rint(np.arange(256)[:, None] * GLASS / levels).clip(0, 255).astype(np.uint8)
    balanced = cv2.LUT(pixels, table[None])
    if lit is not None:
        balanced[lit == 0] = GLASS
    return balanced


def lit_area(pixels: np.ndarray) -> np.ndarray | None:
    """A mask of the field inside a black surround, such as an eyepiece's ring. None without one."""
    corners = pixels[[0, 0, -1, -1], [0, -1, 0, -1]].max(axis=1)
    if (corners < _BLACK * 255).sum() < 2:
        return None
    brightness = pixels.max(axis=2)
    black = _BLACK * _glass_level(brightness, 0, None)
    if (corners < black).sum() < 2:
        return None
    bright = cv2.medianBlur((brightness > black).astype(np.uint8), 5)
    outlines, _ = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return None
    lit = np.zeros_like(bright)
    cv2.fillConvexPoly(lit, cv2.convexHull(max(outlines, key=cv2.contourArea)), 1)
    rim = max(3, round(0.012 * np.sqrt(cv2.countNonZero(lit))))  # the ring's edge is out of focus
    lit = cv2.erode(lit, np.ones((rim, rim), np.uint8))
    return lit if lit.any() else None


def _glass_level(pixels: np.ndarray, channel: int, mask: np.ndarray | None) -> int:
    below = cv2.calcHist([pixels], [channel], mask, [256], [0, 256]).ravel().cumsum(dtype=float)
    return int(np.searchsorted(below, _GLASS_PERCENTILE * below[-1]))
