"""The one preprocessing that training and analysis share, for models that find objects."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from coverslip.core.schema import Schema
from coverslip.images.illumination import balance_white
from coverslip.images.photo import Photo
from coverslip.images.resizing import resized
from coverslip.images.surround import lit_area

SIDE_MULTIPLE = 32  # of the images that a network takes


class TrainingField(Schema):
    """What a model's training images were like."""

    field_width: int = Field(gt=0)  # a typical one, in its own pixels
    field_height: int = Field(gt=0)
    mpp: float | None = Field(default=None, gt=0)  # microns per training pixel
    mpp_estimated: bool = False  # from the known sizes of cells, and not from the microscope
    colour: bool = True  # whether they had any

    def scale_of_field(self, width: float, height: float) -> float:
        """The scale at which an image of this size shows the area of one field."""
        return math.sqrt(width * height / (self.field_width * self.field_height))


class Preprocessing(TrainingField):
    zoom: float = Field(gt=0, le=8)  # network pixels per training pixel

    @property
    def network_pixels(self) -> float:
        """The area of one field as the network sees it."""
        return self.field_width * self.field_height * self.zoom**2


@dataclass(frozen=True, eq=False)
class View:
    """A photograph as the network sees it, and the way back to the photograph's coordinates."""

    pixels: np.ndarray
    origin: np.ndarray  # the photograph's x, y at the view's top left corner
    zoom: np.ndarray  # view pixels per photograph pixel, in x and y
    lit: np.ndarray | None  # nonzero inside the field, if there is a surround

    def to_photo(self, points: np.ndarray) -> np.ndarray:
        return points / self.zoom + self.origin

    def from_photo(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) * self.zoom

    @property
    def lit_share(self) -> float:
        return 1 if self.lit is None else cv2.countNonZero(self.lit) / self.lit.size

    def is_lit(self, points: np.ndarray) -> np.ndarray:
        """Which points of the view lie in the field rather than in a surround."""
        if self.lit is None:
            return np.ones(len(points), dtype=bool)
        x, y = np.clip(points.astype(int), 0, np.array(self.lit.shape[::-1]) - 1).T
        return self.lit[y, x] > 0


def prepare(photo: Photo, preprocessing: Preprocessing, scale: float | None = None) -> View:
    """Cut away a surround, bring the cells to the network's size, and make the glass white.

    `scale` is the photograph's pixels per training pixel. Without it, the lit part is one field.
    """
    pixels, corner = photo.pixels, (0, 0)
    step = np.array([photo.width, photo.height]) / pixels.shape[1::-1]  # over 1 for a reduced copy
    lit = lit_area(pixels)
    if lit is not None:
        x, y, width, height = cv2.boundingRect(lit)
        pixels, lit, corner = (pixels[y : y + height, x : x + width], lit[y : y + height, x : x + width], (x, y))
    extent = step * pixels.shape[1::-1]
    zoom = preprocessing.zoom / (scale or preprocessing.scale_of_field(*extent))
    size = network_size(extent, zoom)
    pixels = resized(pixels, size)
    if lit is not None:
        lit = cv2.resize(lit, size, interpolation=cv2.INTER_NEAREST)
    return View(balance_white(pixels, lit), step * corner, size / extent, lit)


def network_size(extent: np.ndarray, zoom: float) -> tuple[int, int]:
    """A side that is barely over a multiple would be padded to the next, which costs up to a fifth more time."""
    fits = np.round(extent * zoom) // SIDE_MULTIPLE * SIDE_MULTIPLE / (extent * zoom)
    zoom *= fits[fits > 0.99].min(initial=1)
    return max(1, round(extent[0] * zoom)), max(1, round(extent[1] * zoom))
