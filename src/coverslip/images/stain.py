"""The colour of a stain in three numbers, and the changes that lead from one stain to another.

Each function takes pixels whose glass has been made white.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from coverslip.core.schema import Schema
from coverslip.images import quality
from coverslip.images.illumination import GLASS
from coverslip.images.resizing import sampled

_SAMPLED_SIDE = 96  # pixels across a field that are enough to tell its stain
_FEWEST_STAINED = 20  # of those
_NUCLEI = 0.15  # the darkest share of the stained pixels, whose colour depends least on which cells there are


@dataclass(frozen=True)
class Stain:
    hue: float  # in degrees
    saturation: float  # the colour of stained pixels over their darkness
    density: float  # the optical density of the darkest of them

    @classmethod
    def of(cls, pixels: np.ndarray) -> Stain | None:
        """None for a field with next to nothing in it."""
        step = max(1, min(pixels.shape[:2]) // _SAMPLED_SIDE)
        sample = sampled(pixels, step)
        stained = sample.reshape(-1, 3).compress(quality.stained(sample).ravel(), axis=0)
        if len(stained) < _FEWEST_STAINED:
            return None
        channels = np.ascontiguousarray(stained.T)  # NumPy is slow along an axis of three
        levels = channels.mean(axis=0)
        colour = np.ptp(channels, axis=0)
        nuclei = levels <= np.quantile(levels, _NUCLEI)
        hues = cv2.cvtColor(stained[None, nuclei], cv2.COLOR_RGB2HSV_FULL)[0, :, 0] * (360 / 256)
        return cls(
            hue=_mean_angle(hues, colour[nuclei]),
            saturation=max(float(colour.mean() / max(GLASS - levels.mean(), 1)), 0.01),
            density=max(float(-np.log(max(levels[nuclei].mean(), 1) / GLASS)), 0.01),
        )

    @classmethod
    def typical(cls, stains: Sequence[Stain]) -> Stain:
        """The median of one or more."""
        hues = np.array([stain.hue for stain in stains])
        middle = _mean_angle(hues, np.ones(len(hues)))
        return cls(
            hue=float(middle + np.median(turn_between(middle, hues))) % 360,
            saturation=float(np.median([stain.saturation for stain in stains])),
            density=float(np.median([stain.density for stain in stains])),
        )


class StainChange(Schema):
    hue: float = Field(default=0, ge=-180, le=180)  # degrees to turn by
    saturation: float = Field(default=1, gt=0)  # this and the next are factors
    density: float = Field(default=1, gt=0)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        levels = np.arange(256)
        if self.hue:
            turned = (levels + round(self.hue * 256 / 360)) % 256
            table = np.column_stack([turned, levels, levels]).astype(np.uint8)
            shades = cv2.LUT(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL), table[None])
            pixels = cv2.cvtColor(shades, cv2.COLOR_HSV2RGB_FULL)
        if self.density != 1:
            denser = GLASS * (levels / GLASS) ** self.density
            pixels = cv2.LUT(pixels, np.rint(denser).clip(0, 255).astype(np.uint8))
        if self.saturation != 1:
            pixels = cv2.transform(pixels, self.saturation * np.eye(3) + (1 - self.saturation) / 3)
        return pixels

    def then(self, other: StainChange) -> StainChange:
        """Nearly the two in turn."""
        return StainChange(
            hue=round(float(turn_between(0, self.hue + other.hue)), 1),
            saturation=round(self.saturation * other.saturation, 3),
            density=round(self.density * other.density, 3),
        )


class StainRange(Schema):
    """Stains, as the lowest and highest value of each number. Hues are turns from `hue`."""

    hue: float
    turns: tuple[float, float]
    saturations: tuple[float, float]
    densities: tuple[float, float]

    @classmethod
    def of(cls, stains: Sequence[Stain], percent: float) -> StainRange:
        """That of the middle `percent` of the stains."""
        middle = Stain.typical(stains).hue
        ends = [50 - percent / 2, 50 + percent / 2]

        def span(values: Sequence[float] | np.ndarray) -> tuple[float, float]:
            low, high = np.percentile(values, ends).round(3).tolist()
            return low, high

        return cls(
            hue=round(middle, 1),
            turns=span(turn_between(middle, np.array([stain.hue for stain in stains]))),
            saturations=span([stain.saturation for stain in stains]),
            densities=span([stain.density for stain in stains]),
        )

    def widened(self, lowest: StainChange, highest: StainChange) -> StainRange:
        """With all that these stains become under any change from `lowest` to `highest`."""
        return StainRange(
            hue=self.hue,
            turns=(self.turns[0] + lowest.hue, self.turns[1] + highest.hue),
            saturations=(self.saturations[0] * lowest.saturation, self.saturations[1] * highest.saturation),
            densities=(self.densities[0] * lowest.density, self.densities[1] * highest.density),
        )

    def way_in(self, stain: Stain) -> StainChange:
        """The least change that brings a stain into the range."""
        turn = turn_between(self.hue, stain.hue)
        return StainChange(
            hue=float(np.clip(turn, *self.turns) - turn),
            saturation=float(np.clip(stain.saturation, *self.saturations) / stain.saturation),
            density=float(np.clip(stain.density, *self.densities) / stain.density),
        )

    def __contains__(self, stain: Stain) -> bool:
        return self.way_in(stain) == StainChange()


def turn_between(start: float, end: float | np.ndarray) -> np.ndarray:
    """In degrees, from -180 to 180."""
    return (np.asarray(end) - start + 180) % 360 - 180


def _mean_angle(degrees: np.ndarray, weights: np.ndarray) -> float:
    return float(np.angle((weights * np.exp(1j * np.radians(degrees))).sum(), deg=True)) % 360
