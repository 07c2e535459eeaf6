"""TIFF files, which may hold thumbnails, stacks, and more than 8 bits."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tifffile
from PIL import Image

from coverslip.images.pixels import from_deep, from_pillow

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # a broken file is reported once, by us


def full_pages(path: Path) -> list[tuple[int, int, int, int]]:
    """Index, stored width, stored height and orientation of each photograph that is not a thumbnail."""
    with tifffile.TiffFile(path) as file:
        if (channels := _channel_pages(file)) is not None:
            first = file.pages.first
            return [(index, first.imagewidth, first.imagelength, 1) for index in range(len(channels))]
        pages: list[Any] = list(file.pages)
        largest = max(page.imagewidth * page.imagelength for page in pages)
        return [
            (index, page.imagewidth, page.imagelength, int(page.tags.valueof("Orientation", 1)))
            for index, page in enumerate(pages)
            if (area := page.imagewidth * page.imagelength) == largest or not (page.is_reduced or area * 8 < largest)
        ]


class Tiling(NamedTuple):
    pixels: int
    cut_short: bool


def tiling(path: Path) -> Tiling | None:
    """Of a TIFF that is stored as scanners store theirs: in tiles, with 8 bits."""
    try:
        with tifffile.TiffFile(path) as file:
            first, size = file.pages.first, file.filehandle.size
            if not (first.is_tiled and first.bitspersample == 8):
                return None
            last: Any = file.pages[-1]
            file.filehandle.seek(file.pages.next_page_offset or 0)
            leads_on = any(file.filehandle.read(file.tiff.offsetsize))
            return Tiling(first.imagewidth * first.imagelength, leads_on or _end_of(last) > size)
    except Exception:  # whatever is wrong is reported when it is read as a photograph
        return None


def _end_of(page: Any) -> int:
    return max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True)))


def decode(path: Path, index: int) -> np.ndarray:
    """One photograph as 8-bit RGB, in its stored orientation."""
    with tifffile.TiffFile(path) as file:
        if (channels := _channel_pages(file)) is not None:
            return from_deep(np.dstack([file.pages[page].asarray() for page in channels[index].tolist()]))
        page: Any = file.pages[index]
        if _end_of(page) > file.filehandle.size:
            raise ValueError("the file ends before its pixels do")
        samples = page.asarray()
        if page.axes.startswith("S"):
            samples = np.moveaxis(samples, 0, -1)
        match page.photometric:
            case tifffile.PHOTOMETRIC.PALETTE:
                return from_deep(page.colormap.T[samples])
            case tifffile.PHOTOMETRIC.SEPARATED:
                inks = (samples[..., :4] >> (page.bitspersample - 8)).astype(np.uint8)
                return from_pillow(Image.frombytes("CMYK", inks.shape[1::-1], inks.tobytes()))
            case tifffile.PHOTOMETRIC.YCBCR if page.compression != tifffile.COMPRESSION.JPEG:
                return from_pillow(Image.frombytes("YCbCr", samples.shape[1::-1], samples.tobytes()))
            case tifffile.PHOTOMETRIC.MINISWHITE:
                return 255 - from_deep(samples)
            case tifffile.PHOTOMETRIC.MINISBLACK | tifffile.PHOTOMETRIC.RGB | tifffile.PHOTOMETRIC.YCBCR:
                return from_deep(samples)
        raise ValueError(f"its colours are stored as {page.photometric!r}; save it as RGB")


def _channel_pages(file: tifffile.TiffFile) -> np.ndarray | None:
    """ImageJ and OME save a colour photograph as three grey pages. Gives the three of each photograph."""
    axes, shape = file.series[0].axes[:-2], file.series[0].shape[:-2]
    if "C" not in axes or shape[axes.index("C")] != 3 or np.prod(shape) != len(file.pages):
        return None
    return np.moveaxis(np.arange(len(file.pages)).reshape(shape), axes.index("C"), -1).reshape(-1, 3)
