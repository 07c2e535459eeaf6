"""The one preprocessing that training and analysis share, for models that classify: a field cut into squares."""

import itertools
import math
from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from coverslip.core import geometry, outlines
from coverslip.core.findings import Findings
from coverslip.images.illumination import GLASS, balance_white
from coverslip.images.photo import Photo
from coverslip.images.prepare import TrainingField
from coverslip.images.preview import from_jpeg, jpeg
from coverslip.images.resizing import resized
from coverslip.images.steps import Steps, enhance
from coverslip.images.surround import lit_area

_MUCH_REDUCED, _QUALITY = 1.9, 90
_MOSTLY = 0.7  # of a patch must lie inside its region


class Framing(TrainingField):
    side: int = Field(ge=32, le=2048)  # of a square, in network pixels
    patch: int | None = Field(default=None, gt=0)  # and in training pixels. None: the field's shorter side.
    whole: bool = False  # whether each image is a cut-out of one cell, to be seen in one padded square
    compressed: bool = False  # whether the training images were JPEGs
    steps: Steps = Field(default_factory=Steps)

    def square_side(self, width: float, height: float, scale: float | None) -> float:
        """In the pixels of an image of this size."""
        if self.whole:
            return max(width, height)
        if self.patch is None and scale is None:
            return min(width, height)
        trained = self.patch or min(self.field_width, self.field_height)
        return min(trained * (scale or self.scale_of_field(width, height)), width, height)

    def network_pixels(self, width: float, height: float, scale: float | None) -> float:
        """The area of an image of this size as the network sees it."""
        return width * height * (self.side / self.square_side(width, height, scale)) ** 2


@dataclass(frozen=True, eq=False)
class Squares:
    pixels: np.ndarray  # (n, side, side, 3)
    boxes: np.ndarray  # (n, 4), in the photograph's coordinates
    kept: np.ndarray | None  # (n, side, side): the regions of interest, if they were taken

    @property
    def judged(self) -> slice:
        """The few of them that the field's fitness is judged by."""
        return np.s_[:: math.ceil(len(self.pixels) / 4)]

    @property
    def few(self) -> "Squares":
        return Squares(self.pixels[self.judged], self.boxes[self.judged], None)

    @property
    def side_by_side(self) -> np.ndarray:
        """Those few, with their glass made white."""
        return balance_white(np.hstack(list(self.pixels[self.judged])))


def cut_squares(photo: Photo, framing: Framing, scale: float | None = None, within: Findings | None = None) -> Squares:
    """Squares that cover all of the photograph's lit part, or that lie in the one region of `within`."""
    pixels, area = photo.pixels, np.array([0.0, 0, photo.width, photo.height])
    step = np.tile(area[2:] / pixels.shape[1::-1], 2)  # over 1 for a reduced copy
    if not framing.whole and (lit := lit_area(pixels)) is not None:
        x, y, width, height = cv2.boundingRect(lit)
        pixels, area = np.where(lit[..., None] > 0, pixels, np.uint8(GLASS)), step * (x, y, x + width, y + height)
    side = framing.square_side(area[2] - area[0], area[3] - area[1], scale)
    boxes = _inside(within, side) if within else _covering(area, side)
    enhanced, kept = zip(
        *(enhance(_cut(pixels, box / step, framing.side, framing.compressed), framing.steps) for box in boxes),
        strict=True,
    )
    return Squares(np.stack(enhanced), boxes, np.stack(kept) if framing.steps.region else None)


def _covering(area: np.ndarray, side: float) -> np.ndarray:
    """The fewest squares that cover a box, evenly spaced."""
    middles = [
        np.linspace(low + side / 2, high - side / 2, count) if count > 1 else [(low + high) / 2]
        for low, high in area.reshape(2, 2).T
        for count in [math.ceil((high - low) / side - 1e-6)]
    ]
    return geometry.around(np.array(list(itertools.product(*middles))), np.array([side, side]))


def _inside(region: Findings, side: float) -> np.ndarray:
    boxes = _covering(region.boxes[0], side)
    if not (outline := region.outline(0)):
        return boxes
    shares = np.array([outlines.drawn(outline, box, (1, 1)).item() for box in boxes])
    return boxes[shares >= min(_MOSTLY, shares.max())]


def _cut(pixels: np.ndarray, box: np.ndarray, side: int, compressed: bool) -> np.ndarray:
    height, width = pixels.shape[:2]
    x0, y0 = np.clip(box[:2].round().astype(int), None, [width - 1, height - 1]).tolist()
    x1, y1 = np.maximum(box[2:].round().astype(int), [max(x0, 0) + 1, max(y0, 0) + 1]).tolist()
    beyond = [max(0, gap) for gap in (-y0, y1 - height, -x0, x1 - width)]
    square = pixels[max(y0, 0) : y1, max(x0, 0) : x1]
    square = cv2.copyMakeBorder(
        square, beyond[0], beyond[1], beyond[2], beyond[3], cv2.BORDER_CONSTANT, value=(GLASS,) * 3
    )
    small = resized(square, (side, side))
    # Reduced, a square has finer colour than any small JPEG. That misleads a model that learnt from those.
    return from_jpeg(jpeg(small, _QUALITY)) if compressed and len(square) > _MUCH_REDUCED * side else small
