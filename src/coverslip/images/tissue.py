"""Tells stained tissue from bare glass."""

import cv2
import numpy as np

from coverslip.images.illumination import GLASS
from coverslip.images.prepare import View

PALEST = 18  # levels below glass, in the channel that the stain absorbs most
_GAP = 1 / 100  # of the field's side. Narrower clefts between cells are part of the tissue.


def tissue_area(view: View) -> float:
    """In the photograph's pixels."""
    darkest = cv2.GaussianBlur(view.pixels, (0, 0), 1).min(axis=2)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(_GAP * min(darkest.shape)) + 1,) * 2)
    stained = cv2.morphologyEx((darkest < GLASS - PALEST).astype(np.uint8), cv2.MORPH_CLOSE, disc)
    return float(cv2.countNonZero(stained) / view.zoom.prod())
