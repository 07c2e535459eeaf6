"""Slides that tifffile reads and OpenSlide does not: OME-TIFF, pyramids in SubIFDs, and JPEG 2000."""

import functools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from coverslip.core.errors import UnreadableError
from coverslip.images import tiff
from coverslip.images.pixels import Levels, UnsupportedError, colours_of
from coverslip.images.pyramid import damaged

_LARGEST_TILE = 50e6  # pixels
_CACHED_PIXELS = 10e6  # for each thread
_SAMPLED_TILES = 5  # a side, to find the depth of more than 8 bits
_MICRONS = {2: 25_400, 3: 10_000}  # in an inch and in a centimetre, by TIFF's number for the unit


class Layout(NamedTuple):
    """How a TIFF stores its largest picture."""

    pixels: int
    is_tiled: bool
    is_deep: bool  # it has more than 8 bits
    is_ome: bool
    has_subifds: bool
    pictures: int  # of about that size and kind, not counting the planes of a stack
    cut_short: bool


def layout(path: Path) -> Layout | None:
    """None for a file that is broken, or plainly a photograph. Its faults are reported when it is read as one."""
    try:
        with tiff.open_tiff(path) as file:
            first: Any = file.pages.first
            if not (first.is_tiled or first.subifds or file.is_ome or first.is_ndpi):
                return None
            last = file.pages[-1]
            file.filehandle.seek(file.pages.next_page_offset or 0)
            cut_short = any(file.filehandle.read(file.tiff.offsetsize)) or tiff.is_cut_short(last)
            scans = _scans(tiff.pictures(file)) if file.is_ome and not cut_short else []
            page = scans[0].page if scans else first
            area = page.imagewidth * page.imagelength
            return Layout(
                area, page.is_tiled, page.bitspersample > 8, file.is_ome, bool(page.subifds), len(scans), cut_short
            )
    except Exception:  # tifffile has no one class for a broken file
        return None


def _scans(pictures: list[tiff.Picture]) -> list[tiff.Picture]:
    """The middle plane of each series that is stored as the largest is, from the largest down."""
    places: dict[int, list[tiff.Picture]] = {}
    for picture in sorted(pictures, key=lambda picture: -picture.area):
        places.setdefault(picture.place, []).append(picture)
    middles = [planes[len(planes) // 2] for planes in places.values()]
    storage = [(picture.page.is_tiled, len(picture.levels) > 1) for picture in middles]
    return [picture for picture, own in zip(middles, storage, strict=True) if own == storage[0]]


class TiffPyramid:
    """Holds no file open, only where each tile lies."""

    corner = (0, 0)
    series = ""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._reading(), tiff.open_tiff(path) as file:
            scans = _scans(tiff.pictures(file))
            if len(scans) > 1 and file.is_ome:
                raise UnsupportedError(f"it holds {len(scans)} scans. Export each as a file of its own.")
            picture = scans[0]
            tiff.require_decoder(picture.page)
            self._pages = picture.levels
            self._decoders = [pages[0].keyframe.decode for pages in self._pages]
            self._tables = [[page.jpegtables for page in pages] for pages in self._pages]
            self.profile: bytes | None = picture.page.iccprofile
            self.mpp = picture.metadata.mpp or _resolution(picture.page)
            self.size = picture.page.imagewidth, picture.page.imagelength
            self.downsamples = [self._downsample(pages[0].keyframe) for pages in self._pages]
            tile_pixels = math.prod(_tile_size(picture.page))
            if tile_pixels > _LARGEST_TILE:
                raise UnsupportedError("it is stored in one piece. Export it with tiles.")
            self._levels = self._depth() if picture.page.bitspersample > 8 else None
        self._tile = functools.lru_cache(max(2, int(_CACHED_PIXELS / tile_pixels)))(self._decoded_tile)

    def read(self, level: int, left: int, top: int, width: int, height: int) -> np.ndarray:
        page = self._pages[level][0].keyframe
        tile_width, tile_height = _tile_size(page)
        right = min(left + width, page.imagewidth)
        bottom = min(top + height, page.imagelength)
        pixels = np.zeros((height, width, 4), np.uint8)
        rows = range(max(top, 0) // tile_height, -(-bottom // tile_height))
        columns = range(max(left, 0) // tile_width, -(-right // tile_width))
        with self._reading():
            for row, column in product(rows, columns):
                if (tile := self._tile(level, row, column)) is None:
                    continue
                x = column * tile_width
                y = row * tile_height
                part = tile[max(top - y, 0) : bottom - y, max(left - x, 0) : right - x]
                pixels[max(y - top, 0) :, max(x - left, 0) :][: part.shape[0], : part.shape[1]] = part
        return pixels

    def _decoded_tile(self, level: int, row: int, column: int) -> np.ndarray | None:
        samples = self._samples(level, row, column)
        if samples is None:
            return None
        return cv2.cvtColor(tiff.as_rgb(samples, self._pages[level][0].keyframe, self._levels), cv2.COLOR_RGB2RGBA)

    def _samples(self, level: int, row: int, column: int) -> np.ndarray | None:
        """One tile of each page and plane, channels last. None if it was not scanned."""
        keyframe = self._pages[level][0].keyframe
        columns, rows = _grid(keyframe)
        channels = []
        with self._path.open("rb") as stream:
            for page, tables in zip(self._pages[level], self._tables[level], strict=True):
                for index in range(row * columns + column, len(page.dataoffsets), rows * columns):
                    if not (length := page.databytecounts[index]):
                        return None
                    if page.dataoffsets[index] + length > self._path.stat().st_size:
                        raise ValueError("the file ends before its pixels do")
                    stream.seek(page.dataoffsets[index])
                    channels.append(self._decoders[level](stream.read(length), index, jpegtables=tables)[0][0])
        return np.concatenate(channels, axis=2) if len(channels) > 1 else channels[0]

    def _depth(self) -> Levels:
        """One black and one white for the whole slide, or each tile would be as bright as the glass."""
        columns, rows = _grid(self._pages[-1][0].keyframe)
        spread = (np.unique(np.linspace(0, count - 1, _SAMPLED_TILES, dtype=int)).tolist() for count in (rows, columns))
        tiles = (self._samples(-1, row, column) for row, column in product(*spread))
        colours = [colours_of(tile) for tile in tiles if tile is not None]
        flat = np.concatenate([tile.reshape(-1, 1, tile.shape[2]) for tile in colours])
        return Levels.of(flat[flat.any(axis=(1, 2))])  # without the padding of the last tiles

    def _downsample(self, page: Any) -> float:
        """A level's size is rounded, so a ratio that is nearly whole is whole."""
        ratio = max(self.size) / max(page.imagewidth, page.imagelength)
        return round(ratio) if abs(max(self.size) / round(ratio) - max(self.size) / ratio) < 1 else ratio

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except UnsupportedError as error:
            raise UnreadableError(self._path, str(error)) from error
        except Exception as error:  # decoders share no base class for a broken file
            raise damaged(self._path, error) from error


def _tile_size(page: Any) -> tuple[int, int]:
    """A strip is a tile as wide as the image."""
    if page.is_tiled:
        return page.tilewidth, page.tilelength
    return page.imagewidth, min(page.rowsperstrip, page.imagelength)


def _grid(page: Any) -> tuple[int, int]:
    width, height = _tile_size(page)
    return -(-page.imagewidth // width), -(-page.imagelength // height)


def _resolution(page: Any) -> float | None:
    per_unit = math.sqrt(math.prod(page.resolution))
    return _MICRONS.get(page.resolutionunit, 0) / per_unit if per_unit else None
