"""Tells stained tissue from bare glass."""

import cv2
import numpy as np

from coverslip.images.illumination import GLASS
from coverslip.images.prepare import View
from coverslip.images.quality import darkest_channel

PALEST = 18  # levels below glass, in the channel that the stain absorbs most
_GAP = 1 / 100  # of the field's side. Narrower clefts between cells are part of the tissue.
_LEAST_COLOUR = 6  # levels between the channels
_LEAST_SATURATION = 0.2  # of the levels below glass


def is_covered(pixels: np.ndarray) -> np.ndarray:
    """Which pixels are not bare glass, once that has been made white."""
    return cv2.inRange(pixels, np.full(3, GLASS - PALEST), np.full(3, 255)) == 0


def is_coloured(pixels: np.ndarray) -> np.ndarray:
    """Which of them have a stain's colour. Dust, fibres and the rims of bubbles are grey or black."""
    red, green, blue = cv2.split(pixels)
    darkest = cv2.min(cv2.min(red, green), blue)
    spread = cv2.max(cv2.max(red, green), blue) - darkest
    least = np.maximum(_LEAST_SATURATION * (GLASS - np.arange(256)), _LEAST_COLOUR).astype(np.uint8)
    return (darkest < GLASS - PALEST) & (spread >= cv2.LUT(darkest, least))


def tissue_area(view: View) -> float:
    """In the photograph's pixels."""
    return float(cv2.countNonZero(tissue_mask(view.pixels)) / view.zoom.prod())


def tissue_mask(pixels: np.ndarray) -> np.ndarray:
    """1 for tissue and 0 for glass, once that has been made white."""
    darkest = darkest_channel(cv2.GaussianBlur(pixels, (0, 0), 1))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(_GAP * min(darkest.shape)) + 1,) * 2)
    return cv2.morphologyEx((darkest < GLASS - PALEST).astype(np.uint8), cv2.MORPH_CLOSE, disc)
