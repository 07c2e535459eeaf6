"""Scans of whole slides, read a part at a time. Their label and macro images are never opened: they can name a patient.

Coordinates are pixels at full resolution, from the corner of the scanned area. QuPath counts from there too.
"""

from __future__ import annotations

import hashlib
import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from coverslip.core.errors import UnreadableError

SUFFIXES = {".svs", ".ndpi", ".mrxs", ".scn", ".vms", ".bif", ".dcm"}
TIFF_SUFFIXES = {".tif", ".tiff", ".btf"}
MAX_GIGAPIXELS = 200
MISSING = 128  # the grey of a part that cannot be read
_LARGEST_PHOTOGRAPH = 30e6  # pixels, of a tiled TIFF that a camera may have made
_PLAUSIBLE_MPP = 0.02, 10  # outside this, a TIFF's resolution is a printer's default
_MOST_AT_ONCE = 8e6  # pixels
_SAMPLED = 1 << 20  # bytes

Box = Sequence[float]
_last_opened = threading.local()  # one fault spoils a handle for good, so threads share none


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
            return _resized(self.decoded[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)], size), None
        from openslide import OpenSlideError

        try:
            pixels = self._with_alpha(box, size)
        except OpenSlideError as error:
            _last_opened.key = None
            raise _damaged(self.path, error) from error
        scanned = cv2.compare(cv2.extractChannel(pixels, 3), np.array([254.0]), cv2.CMP_GT)
        return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), None if scanned.all() else scanned

    def _with_alpha(self, box: Box, size: tuple[int, int]) -> np.ndarray:
        handle, (x0, y0, x1, y1) = _handle(self.path), box
        level = handle.get_best_level_for_downsample(1.02 * min((x1 - x0) / size[0], (y1 - y0) / size[1]))
        step = handle.level_downsamples[level]
        if (x1 - x0) * (y1 - y0) / step**2 > _MOST_AT_ONCE and max(size) > 1:
            axis = int(size[1] > size[0])
            (first, second), (small, rest) = ([list(whole), list(whole)] for whole in (box, size))
            small[axis] //= 2
            rest[axis] -= small[axis]
            first[axis + 2] = second[axis] = box[axis] + (box[axis + 2] - box[axis]) * small[axis] / size[axis]
            halves = [self._with_alpha(part, (int(w), int(h))) for part, (w, h) in ((first, small), (second, rest))]
            return np.concatenate(halves, axis=1 - axis)
        # On the level's own grid, OpenSlide copies pixels and need not blend them.
        left, top, right, bottom = (round((edge + at) / step) for edge, at in zip(box, self.corner * 2, strict=True))
        extent = max(1, right - left), max(1, bottom - top)
        return _resized(np.asarray(handle.read_region((round(left * step), round(top * step)), level, extent)), size)


def is_slide(path: Path, among_photographs: bool = False) -> bool:
    """Whether a file is meant as a scan. It may still be broken. Some cameras save a pyramid too, but a small one."""
    if path.suffix.lower() not in TIFF_SUFFIXES:
        return path.suffix.lower() in SUFFIXES
    from coverslip.images.tiff import tiling

    if not (tiled := tiling(path)):
        return False
    try:
        handle = _handle(path)
        from_scanner, pyramid = handle.properties["openslide.vendor"] != "generic-tiff", handle.level_count > 1
    except UnreadableError:
        if not tiled.cut_short:  # it may be a sound photograph, in a form that only OpenSlide cannot read
            return False
        from_scanner = pyramid = False
    return (
        from_scanner or tiled.pixels > _LARGEST_PHOTOGRAPH or ((pyramid or tiled.cut_short) and not among_photographs)
    )


def open_slide(path: Path) -> Slide:
    handle = _handle(path)
    known = {key.removeprefix("openslide."): value for key, value in handle.properties.items()}
    width, height = (
        int(known.get(f"bounds-{name}", whole))
        for name, whole in zip(("width", "height"), handle.dimensions, strict=True)
    )
    if width * height > MAX_GIGAPIXELS * 1e9:
        raise UnreadableError(path, f"it is over the limit of {MAX_GIGAPIXELS} gigapixels.")
    mpp = math.sqrt(float(known.get("mpp-x", 0)) * float(known.get("mpp-y", 0)))
    corner = int(known.get("bounds-x", 0)), int(known.get("bounds-y", 0))
    plausible = _PLAUSIBLE_MPP[0] <= mpp <= _PLAUSIBLE_MPP[1]
    return Slide(path, width, height, mpp if plausible else None, corner, known.get("dicom.SeriesInstanceUID", ""))


def fingerprint(path: Path) -> str:
    """Tells one slide from another without reading all of it."""
    with path.open("rb") as stream:
        digest, size = hashlib.sha256(stream.read(_SAMPLED)), stream.seek(0, 2)
        stream.seek(size // 2)
        digest.update(stream.read(_SAMPLED) + str(size).encode())
    return digest.hexdigest()


def _handle(path: Path) -> Any:
    import openslide

    try:
        status = path.stat()
        if getattr(_last_opened, "key", None) != (key := (path.absolute(), status.st_mtime_ns, status.st_size)):
            _last_opened.handle, _last_opened.key = openslide.OpenSlide(path), key
    except OSError as error:
        raise UnreadableError(path, f"{error.strerror}.") from error
    except openslide.OpenSlideUnsupportedFormatError as error:
        beside = " Its folder of the same name must lie beside it." * (path.suffix.lower() == ".mrxs")
        raise UnreadableError(path, f"OpenSlide does not know it as a whole slide.{beside}") from error
    except openslide.OpenSlideError as error:
        raise _damaged(path, error) from error
    return _last_opened.handle


def _damaged(path: Path, error: Exception) -> UnreadableError:
    return UnreadableError(path, f"it is damaged or cut short ({str(error).replace(str(path), path.name)}).")


def _resized(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_CUBIC)
