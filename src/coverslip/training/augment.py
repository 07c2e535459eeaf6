"""Changes of stain, lamp, focus and camera that a model should not care about."""

import cv2
import numpy as np
from pydantic import Field

from coverslip.core.schema import Schema
from coverslip.images.illumination import GLASS

_DENSITY = -np.log((np.arange(256, dtype=np.float32) + 8) / (GLASS + 8))  # of each 8-bit level


class Augmentation(Schema):
    crop: int = Field(default=224, ge=64, le=2048, multiple_of=32)  # side of a training piece, in network pixels
    rotate: float = Field(default=0.5, ge=0, le=1)  # chance of a free angle; flips and right angles always apply
    scale: float = Field(default=0.22, ge=0, le=1)  # sizes change by a factor of up to exp(scale)
    stain: float = Field(default=1, ge=0, le=3)
    lamp: float = Field(default=1, ge=0, le=3)
    blur: float = Field(default=0.3, ge=0, le=1)  # chance of a softer focus
    rare: float = Field(default=0.5, ge=0, le=1)  # chance that a piece is cut around an object, rare ones favoured
    paste: float = Field(default=1, ge=0, le=20)  # objects pasted into a piece, on average


def rephotograph(pixels: np.ndarray, settings: Augmentation, rng: np.random.Generator) -> np.ndarray:
    """The same piece of a smear as another lab might have stained and photographed it."""
    # Stains add up in optical density, so mixing there changes the dyes and leaves the glass alone.
    mixing = np.eye(3) * np.exp(settings.stain * rng.normal(0, 0.06, 3))
    mixing += settings.stain * rng.normal(0, 0.025, (3, 3))
    paleness = settings.stain * rng.uniform(-0.15, 0.2)
    mixing = ((1 - paleness) * mixing + paleness / 3) * np.exp(settings.stain * rng.uniform(-0.3, 0.3))
    lamp = settings.lamp * (rng.normal(0, 0.025, 3) + rng.normal(0, 0.04))
    light = cv2.exp(cv2.transform(cv2.LUT(pixels, _DENSITY), np.column_stack([-mixing, lamp])))
    light = light * (GLASS + 8) - 8

    if rng.random() < settings.blur:
        light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 1.3))
    if rng.random() < 0.2:
        light = light + rng.standard_normal(light.shape, dtype=np.float32) * np.float32(rng.uniform(1, 5))
    return cv2.convertScaleAbs(np.maximum(light, 0))
