"""Where a photograph's pixels come from: a file, or an image in memory."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from PIL import Image, ImageOps

from coverslip.core.errors import CoverslipError
from coverslip.files.output import sha256
from coverslip.images.photo import MAX_MEGAPIXELS, Header, Photo, read_headers, read_photo
from coverslip.images.pixels import from_deep, from_pillow

_CHANNELS = (1, 3, 4)
_DEEP_MODES = ("I", "F")  # the first letters of Pillow's modes that have over 8 bits


class Source(Protocol):
    @property
    def name(self) -> str:
        """As a result has it."""

    def headers(self) -> list[Header]:
        """One for each page. This and `read` raise `UnreadableError`."""

    def read(self, header: Header, enough_pixels: float) -> Photo: ...

    def checksum(self) -> str: ...


@dataclass(frozen=True)
class FileSource:
    name: str
    path: Path

    def headers(self) -> list[Header]:
        return read_headers(self.path)

    def read(self, header: Header, enough_pixels: float) -> Photo:
        return read_photo(self.path, header, enough_pixels)

    def checksum(self) -> str:
        return sha256(self.path)


@dataclass(frozen=True, eq=False)
class MemorySource:
    name: str
    pixels: np.ndarray  # upright 8-bit RGB

    @classmethod
    def of(cls, name: str, image: Image.Image | np.ndarray) -> "MemorySource":
        if isinstance(image, Image.Image):
            _check_size(name, image.width, image.height)
            upright = ImageOps.exif_transpose(image)
            if not upright.mode.startswith(_DEEP_MODES):
                return cls(name, from_pillow(upright))
            image = np.asarray(upright)
        is_picture = image.ndim == 2 or (image.ndim == 3 and image.shape[2] in _CHANNELS)
        if not (is_picture and image.size and image.dtype.kind in "uifb"):
            raise CoverslipError(
                f"{name} is an array of the shape {image.shape} and the type {image.dtype}. Give numbers as "
                "(height, width, 3) in RGB order, or (height, width) for grey. Give several images as a list."
            )
        if image.dtype.kind in "if" and np.nanmin(image) < -0.1 * np.nanmax(image):
            raise CoverslipError(f"{name} has negative values. Give the image as it was before it was normalised.")
        _check_size(name, image.shape[1], image.shape[0])
        return cls(name, np.ascontiguousarray(from_deep(image)))

    def headers(self) -> list[Header]:
        return [Header(self.pixels.shape[1], self.pixels.shape[0])]

    def read(self, header: Header, enough_pixels: float) -> Photo:
        return Photo(self.pixels, header.width, header.height)

    def checksum(self) -> str:
        return hashlib.sha256(self.pixels.tobytes()).hexdigest()


def _check_size(name: str, width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 10**6:
        raise CoverslipError(f"{name} is over the limit of {MAX_MEGAPIXELS} megapixels. Scale it down.")
