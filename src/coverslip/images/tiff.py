"""TIFF files, which may hold thumbnails, stacks, pyramids, colours as pages, and more than 8 bits."""

import logging
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from coverslip.images.pixels import Levels, UnsupportedError, from_deep, from_pillow
from coverslip.images.tiff_metadata import Metadata, metadata_of, own_part

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # a broken file is reported once, by us

_THUMBNAIL = 8  # times smaller than the largest picture, by area
_DECODED_AS_RGB = (COMPRESSION.JPEG, COMPRESSION.JPEG2000, COMPRESSION.APERIO_JP2000_RGB)
_OF_A_SLIDE = re.compile(r"(?<![a-z])(label|macro|thumbnail|overview|preview)([ _]?image)?$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Picture:
    """One photograph or scan in a file."""

    number: int
    levels: list[list[Any]]  # from the largest down: its one page, or its red, green and blue pages
    name: str = ""
    place: int = 0  # the same for the planes of one series
    metadata: Metadata = Metadata()  # noqa: RUF009 (it is frozen)

    @property
    def page(self) -> Any:
        """The page whose tags hold for all."""
        return self.levels[0][0].keyframe

    @property
    def area(self) -> int:
        return self.page.imagewidth * self.page.imagelength

    @property
    def orientation(self) -> int:
        return int(self.page.tags.valueof("Orientation", 1))


def open_tiff(path: Path) -> tifffile.TiffFile:
    """OME-XML can name other files. They are never opened, since each is a photograph of its own."""
    with tifffile.TiffFile(path) as file:
        xml = own_part(file.ome_metadata, path.name) if file.ome_metadata else None
    return tifffile.TiffFile(path, omexml=xml)


def pictures(file: tifffile.TiffFile) -> list[Picture]:
    """All but thumbnails, and the label and macro images of a slide."""
    has_series = file.is_ome or file.is_imagej or file.pages.first.subifds or "C" in file.series[0].axes[:-2]
    if has_series:
        found = list(_in_series(file))
    else:
        found = [Picture(number, [[page.aspage()]], place=number) for number, page in enumerate(file.pages)]
    found = [picture for picture in found if not _OF_A_SLIDE.search(picture.name)] or found
    largest = max(picture.area for picture in found)
    return [p for p in found if p.area == largest or not (p.page.is_reduced or p.area * _THUMBNAIL < largest)]


def _in_series(file: tifffile.TiffFile) -> Iterator[Picture]:
    number = 0
    for place, (series, metadata) in enumerate(zip(file.series, metadata_of(file), strict=True)):
        planes = _planes(series, metadata)
        levels = [level for level in series.levels if len(level) == len(series)]
        for indices in planes.tolist():
            pages = [[level[index] for index in indices] for level in levels]
            if all(page is None for page in pages[0]):  # it lies in another file of the set
                continue
            if any(page is None for page in pages[0]):
                raise UnsupportedError("some of its colours are missing, or lie in other files. Export it as one file.")
            yield Picture(number, pages, series.name or "", place, metadata)
            number += 1


def _planes(series: Any, metadata: Metadata) -> np.ndarray:
    """A row for each picture in the series, with the numbers of its pages."""
    outer = series.ndim - series.keyframe.ndim
    shape = series.shape[:outer]
    if math.prod(shape) != len(series):
        raise UnsupportedError("its pages are missing, or not listed one by one. Export it again, as OME-TIFF.")
    numbers = np.arange(len(series)).reshape(shape)
    axis = series.axes[:outer].find("C")
    channels = metadata.rgb_channels(shape[axis]) if axis >= 0 and series.keyframe.samplesperpixel == 1 else None
    if channels is None:
        return numbers.reshape(-1, 1)
    return np.moveaxis(numbers, axis, -1)[..., channels].reshape(-1, 3)


def is_cut_short(page: Any) -> bool:
    return int(np.add(page.dataoffsets, page.databytecounts).max()) > page.parent.filehandle.size


def decode(path: Path, number: int) -> tuple[np.ndarray, bytes | None]:
    """One photograph as 8-bit RGB, in its stored orientation, and its colour profile."""
    with open_tiff(path) as file:
        picture = next(picture for picture in pictures(file) if picture.number == number)
        pages = picture.levels[0]
        if any(map(is_cut_short, pages)):
            raise ValueError("the file ends before its pixels do")
        require_decoder(picture.page)
        samples = np.dstack([page.asarray() for page in pages]) if len(pages) > 1 else pages[0].asarray()
        if picture.page.axes.startswith("S"):
            samples = np.moveaxis(samples, 0, -1)
        return as_rgb(samples, picture.page), picture.page.iccprofile


def require_decoder(page: Any) -> None:
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", page.compression)
        raise UnsupportedError(f"its compression, {name}, is not supported. Save it with LZW, JPEG or JPEG 2000.")


def as_rgb(samples: np.ndarray, page: Any, levels: Levels | None = None) -> np.ndarray:
    """Decoded samples of `page`, channels last, as 8-bit RGB."""
    has_alpha = bool(page.extrasamples) and page.extrasamples[0] != EXTRASAMPLE.UNSPECIFIED
    samples = np.atleast_3d(samples)
    size = samples.shape[1::-1]
    match page.photometric:
        case PHOTOMETRIC.PALETTE if samples.shape[2] < 3:
            return from_deep(page.colormap.T[samples[..., 0]])
        case PHOTOMETRIC.SEPARATED:
            inks = (samples[..., :4] >> (page.bitspersample - 8)).astype(np.uint8)
            return from_pillow(Image.frombytes("CMYK", size, inks.tobytes()))
        case PHOTOMETRIC.YCBCR if page.compression not in _DECODED_AS_RGB:
            return from_pillow(Image.frombytes("YCbCr", size, samples.tobytes()))
        case PHOTOMETRIC.MINISWHITE:
            return 255 - from_deep(samples, has_alpha, levels)
        case PHOTOMETRIC.MINISBLACK | PHOTOMETRIC.RGB | PHOTOMETRIC.YCBCR | PHOTOMETRIC.PALETTE:
            return from_deep(samples, has_alpha, levels)
    raise UnsupportedError(f"its colours are stored as {getattr(page.photometric, 'name', 'unknown')}. Save it as RGB.")
