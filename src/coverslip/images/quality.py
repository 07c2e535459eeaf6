"""How much there is to see in a field, and how sharply. Each function takes pixels whose glass has been made white."""

import math

import cv2
import numpy as np

from coverslip.images.illumination import GLASS

_STAINED = 30  # levels below glass
_FAINTEST_DETAIL = 3  # levels
_STRONGEST = 0.02  # the share of the pixels, on the strongest edges, that focus is judged by


def darkest_channel(pixels: np.ndarray) -> np.ndarray:
    """As `pixels.min(axis=2)`, in a fraction of its time."""
    red, green, blue = cv2.split(pixels)
    return cv2.min(cv2.min(red, green), blue)


def stained(pixels: np.ndarray) -> np.ndarray:
    return darkest_channel(pixels) < GLASS - _STAINED


def is_blank(pixels: np.ndarray) -> bool:
    """Whether nothing at all stands out from its surroundings: no cell, and no speck or film of mucus either."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = cv2.blur(grey, (5, 5)) - cv2.blur(grey, (41, 41))
    noise = 1.25 * cv2.norm(grey - cv2.blur(grey, (3, 3)), cv2.NORM_L1) / grey.size
    return bool(np.abs(detail).max() < _FAINTEST_DETAIL + noise)


def sharpness(pixels: np.ndarray) -> float:
    """How much steepness the strongest edges lose under a blur. Edges that are already soft lose none, and give 0."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine = _steepness(cv2.GaussianBlur(grey, (0, 0), 0.7))
    coarse = _steepness(cv2.GaussianBlur(grey, (0, 0), 2))
    weaker = math.ceil((coarse.size - 1) * (1 - _STRONGEST))
    edges = coarse >= np.partition(coarse, weaker, axis=None)[weaker]
    return float(np.log((fine[edges].mean() + 1e-3) / (coarse[edges].mean() + 1e-3)))


def _steepness(grey: np.ndarray) -> np.ndarray:
    """At every second pixel across and down."""
    across = cv2.Sobel(grey, -1, 1, 0)[::2, ::2]
    down = cv2.Sobel(grey, -1, 0, 1)[::2, ::2]
    return np.sqrt(across * across + down * down)
