"""The image steps that a classifier's squares go through, in training and in analysis alike."""

import cv2
import numpy as np
from pydantic import Field, field_validator

from coverslip.core.schema import Schema
from coverslip.images.illumination import GLASS, balance_white
from coverslip.images.regions import region_of_interest


class Steps(Schema):
    """In the order in which they apply. A 0 turns a step off."""

    white_balance: bool = False
    colour_constancy: bool = False
    mean_filter: int = Field(default=0, ge=0, le=15)  # side, in network pixels
    clahe: float = Field(default=0, ge=0, le=40)  # clip limit
    median_filter: int = Field(default=0, ge=0, le=15)
    region: bool = False  # keeps only the regions that are dense in nuclei

    @field_validator("median_filter")
    @classmethod
    def _is_odd(cls, side: int) -> int:
        if side and side % 2 == 0:
            raise ValueError("its side must be odd")
        return side


def enhance(pixels: np.ndarray, steps: Steps) -> tuple[np.ndarray, np.ndarray | None]:
    """The image after the steps, and the region of interest if one was taken. All outside it becomes glass."""
    if steps.white_balance:
        pixels = balance_white(pixels)
    if steps.colour_constancy:
        means = np.maximum(cv2.mean(pixels)[:3], 1)
        pixels = cv2.transform(pixels, np.diag(means.mean() / means))
    if steps.mean_filter:
        pixels = cv2.blur(pixels, (steps.mean_filter,) * 2)
    if steps.clahe:
        lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB)
        lab[..., 0] = cv2.createCLAHE(steps.clahe, (8, 8)).apply(lab[..., 0])
        pixels = cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)
    if steps.median_filter:
        pixels = cv2.medianBlur(pixels, steps.median_filter)
    if not steps.region:
        return pixels, None
    kept = region_of_interest(pixels)
    return np.where(kept[..., None], pixels, np.uint8(GLASS)), kept
