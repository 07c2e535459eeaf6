"""Undoes the lamp's colour and brightness."""

import cv2
import numpy as np

GLASS = 240  # the level that bare glass is brought to
_GLASS_PERCENTILE = 0.97
_SAMPLED_ROWS = 128
_NO_LIGHT = 8  # levels. Under this, all of a picture is unlit.
_BLACK, _DARK = 24, 48
_COLOURLESS = 3  # levels between the channels, which compression alone can make


def balance_white(pixels: np.ndarray, lit: np.ndarray | None = None) -> np.ndarray:
    """Scale each channel so that glass is neutral under any lamp, and paint unlit parts as glass."""
    glass = glass_levels(pixels, lit)
    if glass.max() < _NO_LIGHT:
        return np.full_like(pixels, GLASS)
    balanced = whitened(pixels, glass)
    if lit is not None:
        balanced[lit == 0] = GLASS
    return balanced


def whitened(pixels: np.ndarray, glass: np.ndarray) -> np.ndarray:
    """Scale each channel so that the colour `glass` becomes neutral."""
    return cv2.transform(pixels, np.diag(GLASS / np.maximum(glass, _BLACK)))


def is_dark(pixels: np.ndarray) -> bool:
    """Whether the lamp was off or far too low, or the light path shut."""
    return bool((pixels[::16, ::16] < _DARK).mean() > 0.995)


def has_colour(pixels: np.ndarray) -> bool:
    step = max(4, min(pixels.shape[:2]) // 100)
    sample = pixels[::step, ::step].astype(np.int16)
    return bool((np.abs(sample[..., [0, 2]] - sample[..., [1]]) > _COLOURLESS).any())


def glass_levels(pixels: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    step = max(1, len(pixels) // _SAMPLED_ROWS)
    rows = pixels[::step]
    mask = None if mask is None else mask[::step]
    below = (cv2.calcHist([rows], [channel], mask, [256], [0, 256]).cumsum(dtype=float) for channel in range(3))
    return np.array([np.searchsorted(counts, _GLASS_PERCENTILE * counts[-1]) for counts in below])
