"""What a model makes of one field, and what it takes to be read by one."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from coverslip.core.field import Field
from coverslip.images.photo import Header, Photo
from coverslip.images.prepare import View
from coverslip.inference.descriptions import Description
from coverslip.inference.fitness import Appearance
from coverslip.inference.options import Options


@dataclass(frozen=True, eq=False)
class Reading:
    field: Field  # with its objects or its class
    appearance: Appearance
    view: View | None = None  # of the whole photograph, if the reader made one. Registration then need not.
    description: Description | None = None


class Reader(Protocol):
    """A model, or what stands in for one when a case is to be labelled from nothing."""

    def empty_field(self, file: str, width: int = 0, height: int = 0) -> Field:
        """A field that has not been read."""

    def pixels_needed(self, header: Header, scale: float | None) -> float:
        """How many pixels of a photograph are worth decoding."""

    def read(self, field: Field, photo: Photo, options: Options, pictured: bool = True) -> Reading:
        """`field` is an empty one. It gets its preview and maps only if it is `pictured`."""

    def grid_field(self, scale: float | None) -> np.ndarray:
        """The width and height of one field of a slide, in the slide's pixels."""

    def zoom(self, scale: float | None) -> float:
        """Network pixels per pixel of a slide."""
