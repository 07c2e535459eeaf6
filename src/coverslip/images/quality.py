"""How much there is to see in a field, and how sharply. Each function takes pixels whose glass has been made white."""

import cv2
import numpy as np

from coverslip.images.illumination import GLASS

_STAINED = 30  # levels below glass
_FAINTEST_DETAIL = 3  # levels
_STRONGEST = 0.02  # the share of the pixels, on the strongest edges, that focus is judged by


def stained(pixels: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(pixels)
    return cv2.min(cv2.min(red, green), blue) < GLASS - _STAINED


def is_blank(pixels: np.ndarray) -> bool:
    """Whether nothing at all stands out from its surroundings: no cell, and no speck or film of mucus either."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = cv2.blur(grey, (5, 5)) - cv2.blur(grey, (41, 41))
    noise = 1.25 * cv2.norm(grey - cv2.blur(grey, (3, 3)), cv2.NORM_L1) / grey.size
    return bool(np.abs(detail).max() < _FAINTEST_DETAIL + noise)


def sharpness(pixels: np.ndarray) -> float:
    """How much steepness the strongest edges lose under a blur. Edges that are already soft lose none, and give 0."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, coarse = (
        cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))[::2, ::2]
        for smooth in (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.7, 2))
    )
    edges = coarse >= np.quantile(coarse, 1 - _STRONGEST)
    return float(np.log((fine[edges].mean() + 1e-3) / (coarse[edges].mean() + 1e-3)))
