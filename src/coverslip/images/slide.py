"""Scans of whole slides, read a part at a time. Their label and macro images are never opened: they can name a patient.

Coordinates are pixels at full resolution, from the corner of the scanned area. QuPath counts from there too.
"""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from coverslip.core.errors import UnreadableError
from coverslip.images.colour_profile import in_srgb
from coverslip.images.file_type import file_type
from coverslip.images.pyramid import GENERIC, OpenSlidePyramid, Pyramid, vendor_of
from coverslip.images.resizing import resized

# A file with one of these endings is meant as a slide, though it may be broken. Any other is known by its content.
SUFFIXES = {".svs", ".ndpi", ".mrxs", ".scn", ".vms", ".vmu", ".bif", ".dcm", ".svslide"}
TIFF_SUFFIXES = {".tif", ".tiff", ".btf", ".tf2", ".tf8"}
MAX_GIGAPIXELS = 200
MISSING = 128  # the grey of a part that cannot be read
_LARGEST_PHOTOGRAPH = 30e6  # pixels, of a tiled TIFF that a camera may have made
_LARGEST_DECODED = 200e6  # pixels
_PLAUSIBLE_MPP = 0.02, 10  # outside this, a TIFF's resolution is a printer's default
_MOST_AT_ONCE = 2e6  # pixels. The memory for more would be mapped afresh for each part.
_SAMPLED = 1 << 20  # bytes

Box = Sequence[float]
_last_opened = threading.local()  # one fault spoils OpenSlide's handle for good, so threads share none


@dataclass(frozen=True, eq=False)
class Slide:
    path: Path
    width: int
    height: int
    mpp: float | None = None
    corner: tuple[int, int] = (0, 0)  # of the scanned area, in the file's own coordinates
    series: str = ""  # the same for all the files of one DICOM slide
    decoded: np.ndarray | None = field(default=None, repr=False)  # all of a plain image, which has no parts

    def read(self, box: Box, size: tuple[int, int], glass: Sequence[int] = (255, 255, 255)) -> np.ndarray:
        """`box` as an RGB picture of `size`. What was not scanned is painted as `glass`."""
        pixels, scanned = self.read_scanned(box, size)
        if scanned is not None:
            pixels[scanned == 0] = glass
        return pixels

    def read_scanned(self, box: Box, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray | None]:
        """The same picture, and a mask of what was scanned unless all of it was."""
        if self.decoded is not None:
            x0, y0, x1, y1 = (round(edge) for edge in box)
            return resized(self.decoded[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)], size), None
        pyramid = _pyramid(self.path)
        try:
            pixels = self._with_alpha(pyramid, box, size)
        except UnreadableError:
            _last_opened.key = None
            raise
        scanned = cv2.compare(cv2.extractChannel(pixels, 3), np.array([254.0]), cv2.CMP_GT)
        return in_srgb(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), pyramid.profile), None if scanned.all() else scanned

    def _with_alpha(self, pyramid: Pyramid, box: Box, size: tuple[int, int]) -> np.ndarray:
        x0, y0, x1, y1 = box
        wanted = 1.02 * min((x1 - x0) / size[0], (y1 - y0) / size[1])
        level = max((level for level, step in enumerate(pyramid.downsamples) if step <= wanted), default=0)
        step = pyramid.downsamples[level]
        if (x1 - x0) * (y1 - y0) / step**2 > _MOST_AT_ONCE and max(size) > 1:
            axis = int(size[1] > size[0])
            halves = [self._with_alpha(pyramid, *half) for half in _halves(box, size, axis)]
            return np.concatenate(halves, axis=1 - axis)
        # On the level's own grid, pixels are copied and need not be blended.
        left, top, right, bottom = (round((edge + at) / step) for edge, at in zip(box, self.corner * 2, strict=True))
        return resized(pyramid.read(level, left, top, max(1, right - left), max(1, bottom - top)), size)


def _halves(box: Box, size: tuple[int, int], axis: int) -> list[tuple[Box, tuple[int, int]]]:
    x0, y0, x1, y1 = box
    width, height = size
    first = size[axis] // 2
    cut = box[axis] + (box[axis + 2] - box[axis]) * first / size[axis]
    if axis == 0:
        return [((x0, y0, cut, y1), (first, height)), ((cut, y0, x1, y1), (width - first, height))]
    return [((x0, y0, x1, cut), (width, first)), ((x0, cut, x1, y1), (width, height - first))]


def is_slide(path: Path, among_photographs: bool = False) -> bool:
    """Whether a file is meant as a scan. It may still be broken. Some cameras save a pyramid too, but a small one."""
    if path.suffix.lower() in SUFFIXES:
        return True
    if not path.is_file():
        return False
    try:
        kind = file_type(path)
    except OSError:
        return False
    if kind != "TIFF":
        return kind is None and vendor_of(path) is not None
    from coverslip.images.tiff_slide import layout

    if not (stored := layout(path)):
        return False
    if vendor_of(path) not in (None, GENERIC) or stored.pixels > _LARGEST_DECODED:
        return True
    if stored.is_deep and not stored.is_ome:
        return False
    if stored.is_tiled and stored.pixels > _LARGEST_PHOTOGRAPH:
        return True
    if among_photographs or stored.pictures > 1:
        return False
    if stored.cut_short:
        return stored.is_tiled
    try:
        return len(_pyramid(path).downsamples) > 1
    except UnreadableError:
        return stored.is_tiled and stored.has_subifds


def open_slide(path: Path) -> Slide:
    pyramid = _pyramid(path)
    width, height = pyramid.size
    if width * height > MAX_GIGAPIXELS * 1e9:
        raise UnreadableError(path, f"it is over the limit of {MAX_GIGAPIXELS} gigapixels.")
    return Slide(path, width, height, plausible(pyramid.mpp), pyramid.corner, pyramid.series)


def plausible(mpp: float | None) -> float | None:
    return mpp if mpp and _PLAUSIBLE_MPP[0] <= mpp <= _PLAUSIBLE_MPP[1] else None


def fingerprint(path: Path) -> str:
    """Tells one slide from another without reading all of it."""
    with path.open("rb") as stream:
        digest = hashlib.sha256(stream.read(_SAMPLED))
        size = stream.seek(0, 2)
        stream.seek(size // 2)
        digest.update(stream.read(_SAMPLED) + str(size).encode())
    return digest.hexdigest()


def _pyramid(path: Path) -> Pyramid:
    try:
        status = path.stat()
        key = path.absolute(), status.st_mtime_ns, status.st_size
        if getattr(_last_opened, "key", None) != key:
            _last_opened.pyramid = _opened(path)
            _last_opened.key = key
    except OSError as error:
        raise UnreadableError(path, f"{error.strerror}.") from error
    return _last_opened.pyramid


def _opened(path: Path) -> Pyramid:
    if file_type(path) != "TIFF" or vendor_of(path) not in (None, GENERIC):
        return OpenSlidePyramid(path)
    from coverslip.images.tiff_slide import TiffPyramid, layout

    stored = layout(path)
    if stored and (stored.is_ome or stored.has_subifds):  # OpenSlide would see only the first page
        return TiffPyramid(path)
    try:
        return OpenSlidePyramid(path)
    except UnreadableError:
        if not stored or stored.cut_short:
            raise
        return TiffPyramid(path)
