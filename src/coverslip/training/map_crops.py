"""Training examples for a network that maps regions: a piece of an image, with a class for each pixel."""

from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from coverslip.core.findings import Outline
from coverslip.core.regions import in_painting_order
from coverslip.datasets.dataset import Sample
from coverslip.images.illumination import balance_white
from coverslip.images.prepare import SIDE_MULTIPLE, View
from coverslip.training.augment import Augmentation, random_turn, rephotograph, warped

IGNORED = 255  # the number of a pixel that is neither a class nor background
_FINER = 4  # OpenCV fills the pixels that an edge touches, so outlines are drawn on a finer grid
_WITHOUT_GLASS = 0.3  # the share of the examples whose palest tissue is taken for glass, as in a full field
_ALIASED = 0.7  # below this, an image is shrunk by averaging before it is turned


class MapCropping(Augmentation):
    crop: int = Field(default=192, ge=64, le=2048, multiple_of=SIDE_MULTIPLE)  # its side, in network pixels


@dataclass(frozen=True, eq=False)
class MapCrop:
    pixels: np.ndarray
    numbers: np.ndarray  # for each pixel: 0 for background, its class from 1, or `IGNORED`

    @classmethod
    def of(cls, sample: Sample, view: View) -> "MapCrop":
        """All of a labelled image."""
        height, width = view.pixels.shape[:2]
        canvas = np.zeros((_FINER * height, _FINER * width), np.uint8)

        def paint(outline: Outline, number: int) -> None:
            rings = [
                np.rint(_FINER * view.from_photo(ring) - 0.5).astype(np.int32) for part in outline for ring in part
            ]
            cv2.fillPoly(canvas, rings, number)

        for _, outline in in_painting_order(sample.ignored):
            paint(outline, IGNORED)
        for label, outline in in_painting_order(sample.findings):
            paint(outline, label + 1)
        return cls(view.pixels, np.ascontiguousarray(canvas[_FINER // 2 :: _FINER, _FINER // 2 :: _FINER]))

    def augmented(self, zoom: float, settings: MapCropping, rng: np.random.Generator) -> "MapCrop":
        """A random piece, as another lab might have it. `zoom` is network pixels per pixel of this one."""
        turn = zoom * random_turn(settings, rng)
        shrink = np.sqrt(abs(np.linalg.det(turn)))
        size = np.array(self.numbers.shape[::-1])
        margin = np.minimum(0.35 * settings.crop / shrink, size / 2)
        shift = settings.crop / 2 - turn @ rng.uniform(margin, size - margin)
        side = settings.crop, settings.crop

        pixels = self.pixels
        if shrink < _ALIASED:
            pixels = cv2.resize(pixels, np.ceil(size * shrink).astype(int), interpolation=cv2.INTER_AREA)
        pixels = warped(pixels, turn * size / pixels.shape[1::-1], shift, side, mirrored=True)
        pixels = rephotograph(pixels, settings, rng)
        numbers = warped(self.numbers, turn, shift, side, mirrored=True, interpolation=cv2.INTER_NEAREST)
        return MapCrop(balance_white(pixels) if rng.random() < _WITHOUT_GLASS else pixels, numbers)
