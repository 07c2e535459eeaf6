"""Changes of stain, lamp, focus, camera and orientation that a model should not care about."""

import re
from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import BeforeValidator, Field

from coverslip.core.schema import Schema
from coverslip.images.illumination import GLASS

_DENSITY = -np.log((np.arange(256, dtype=np.float32) + 8) / (GLASS + 8))  # of each 8-bit level
_GREY = np.full((3, 3), 1 / 3)
_QUARTER_TURN = np.cross(np.eye(3), np.full(3, 3**-0.5))  # of a colour, about the grey axis
_SATURATIONS = 0.35, 1.4  # the least and the most, against the training images'
_OVERSTAINING = 1.3, 2.2  # times the optical density
_USUAL_HUE = 0.12  # radians by which the hue differs between labs that use one stain


def _listed(value: Any) -> Any:
    return re.findall(r"[^\s,+\[\]]+", value) if isinstance(value, str) else value


Listed = BeforeValidator(_listed)  # lets `--set` give a list as 3,4,6,3 or 3+4+6+3
Share = Annotated[float, Field(ge=0, le=1)]
Strength = Annotated[float, Field(ge=0, le=3)]
Degrees = Annotated[float, Field(ge=0, le=180)]
Shear = Annotated[float, Field(ge=0, le=45)]


class Augmentation(Schema):
    flip: bool = True
    quarter_turns: bool = True
    rotate: Share = 0.5  # chance of a further turn,
    degrees: Degrees = 45  # by up to this much either way,
    angles: Annotated[list[float], Listed] = Field(default_factory=list)  # or else by one of these
    shear: Shear = 0  # degrees
    scale: Share = 0.22  # sizes change by a factor of up to exp(scale)
    stain: Strength = 1  # of changes in the dyes, from 0 to 3
    lamp: Strength = 1  # and in the light
    jitter: Strength = 0  # of brightness, contrast, hue and saturation
    fade: Share = 0  # chance of a much weaker or stronger saturation
    overstain: Share = 0  # chance of a much denser stain, in which nuclei turn black
    hue: Share = 0  # chance of any other hue
    blur: Share = 0.3  # chance of a softer focus
    sharpen: Share = 0  # chance of a camera that sharpens
    noise: Share = 0.2  # chance of a noisier camera


# The value of each setting that turns its change off.
UNCHANGED: dict[str, Any] = dict.fromkeys(Augmentation.model_fields, 0) | {"angles": []}


def random_turn(settings: Augmentation, rng: np.random.Generator) -> np.ndarray:
    """A 2×2 matrix that flips, scales, shears and rotates."""
    degrees = 90.0 * rng.integers(4) * settings.quarter_turns
    if rng.random() < settings.rotate:
        degrees += rng.choice(settings.angles) if settings.angles else rng.uniform(-1, 1) * settings.degrees
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    slant = np.tan(np.radians(rng.uniform(-1, 1, 2) * settings.shear))
    stretch = np.exp(settings.scale * (rng.uniform(-1, 1) + rng.uniform(-0.3, 0.3, 2)))
    mirror = rng.choice([-1, 1], 2) if settings.flip else 1
    sheared = np.array([[1, slant[0]], [0, 1]]) @ np.array([[1, 0], [slant[1], 1]])
    return np.array([[cos, -sin], [sin, cos]]) @ sheared * stretch * mirror


def warped(
    pixels: np.ndarray,
    turn: np.ndarray,
    shift: np.ndarray,
    size: tuple[int, int],
    mirrored: bool = False,
    interpolation: int = cv2.INTER_LINEAR,
) -> np.ndarray:
    """Beyond the image's edge lies glass, or its mirror image."""
    # OpenCV counts from a pixel's middle, and boxes from its corner.
    matrix = np.column_stack([turn, shift + turn @ [0.5, 0.5] - 0.5])
    border = cv2.BORDER_REFLECT if mirrored else cv2.BORDER_CONSTANT
    return cv2.warpAffine(pixels, matrix, size, flags=interpolation, borderMode=border, borderValue=(GLASS,) * 3)


def rephotograph(pixels: np.ndarray, settings: Augmentation, rng: np.random.Generator) -> np.ndarray:
    """The same piece of a specimen as another lab might have stained and photographed it."""
    # Stains add up in optical density, so mixing there changes the dyes and leaves the glass alone.
    mixing = np.eye(3) * np.exp(settings.stain * rng.normal(0, 0.06, 3))
    mixing += settings.stain * rng.normal(0, 0.025, (3, 3))
    paleness = settings.stain * rng.uniform(-0.15, 0.2)
    mixing = ((1 - paleness) * mixing + paleness / 3) * np.exp(settings.stain * rng.uniform(-0.3, 0.3))
    if settings.overstain and rng.random() < settings.overstain:
        mixing *= rng.uniform(*_OVERSTAINING)
    lamp = settings.lamp * (rng.normal(0, 0.025, 3) + rng.normal(0, 0.04))
    light = cv2.exp(cv2.transform(cv2.LUT(pixels, _DENSITY), np.column_stack([-mixing, lamp])))
    light = light * (GLASS + 8) - 8

    if settings.jitter:
        light = cv2.transform(light, _jitter(settings.jitter, rng))
    if settings.fade or settings.hue:
        light = cv2.transform(light, _other_dyes(settings, rng))
    if rng.random() < settings.blur:
        light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 1.3))
    if settings.sharpen and rng.random() < settings.sharpen:
        amount = rng.uniform(0.3, 1.2)
        light = cv2.addWeighted(light, 1 + amount, cv2.GaussianBlur(light, (5, 5), 1.2), -amount, 0)
    if rng.random() < settings.noise:
        light = light + rng.standard_normal(light.shape, dtype=np.float32) * np.float32(rng.uniform(1, 5))
    return cv2.convertScaleAbs(np.maximum(light, 0))


def _other_dyes(settings: Augmentation, rng: np.random.Generator) -> np.ndarray:
    """A 3×3 colour matrix for a stain far from the training images' own."""
    saturation = np.exp(rng.uniform(*np.log(_SATURATIONS))) if rng.random() < settings.fade else 1
    hue = rng.uniform(-np.pi, np.pi) if rng.random() < settings.hue else rng.normal(0, _USUAL_HUE)
    # A faded stain is lighter too, unless it is the camera that lacks colour.
    towards = _GREY if rng.random() < 0.5 else np.tile(np.eye(3)[rng.choice([0, 2])], (3, 1))
    return (saturation * np.eye(3) + (1 - saturation) * towards) @ (_GREY + _about_grey(hue))


def _about_grey(hue: float) -> np.ndarray:
    """The part of a colour that is not grey, turned by `hue` radians."""
    return np.cos(hue) * (np.eye(3) - _GREY) + np.sin(hue) * _QUARTER_TURN


def _jitter(strength: float, rng: np.random.Generator) -> np.ndarray:
    """A 3×4 colour matrix. Hue turns about the grey axis, and saturation scales the distance from it."""
    brightness, contrast, hue, saturation = strength * rng.uniform(-1, 1, 4) * [25, 0.1, 0.3, 0.1]
    mixing = (1 + contrast) * (_GREY + (1 + saturation) * _about_grey(hue))
    return np.column_stack([mixing, [brightness - 128 * contrast] * 3])
