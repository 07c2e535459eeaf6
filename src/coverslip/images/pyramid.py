"""What a slide's reader offers, and the reader for all the formats that OpenSlide knows."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import numpy as np

from coverslip.core.errors import UnreadableError

GENERIC = "generic-tiff"  # OpenSlide's name for a tiled TIFF of no known scanner


class Pyramid(Protocol):
    size: tuple[int, int]  # of the scanned area
    corner: tuple[int, int]  # of the scanned area, in the file's own coordinates
    mpp: float | None
    series: str  # the same for all the files of one DICOM slide
    profile: bytes | None

    @property
    def downsamples(self) -> Sequence[float]:
        """Of each level, from the largest down."""

    def read(self, level: int, left: int, top: int, width: int, height: int) -> np.ndarray:
        """RGBA, clear where nothing was scanned. The place is in the level's pixels. Raises UnreadableError."""


def vendor_of(path: Path) -> str | None:
    """OpenSlide's name for the format, which it tells by content."""
    import openslide

    return openslide.OpenSlide.detect_format(path)


class OpenSlidePyramid:
    def __init__(self, path: Path) -> None:
        import openslide

        self._path = path
        try:
            self._handle = openslide.OpenSlide(path)
        except openslide.OpenSlideUnsupportedFormatError as error:
            beside = " Its folder of the same name must lie beside it." if path.suffix.lower() == ".mrxs" else ""
            raise UnreadableError(path, f"OpenSlide does not know it as a whole slide.{beside}") from error
        except openslide.OpenSlideError as error:
            raise damaged(path, error) from error
        known = {key.removeprefix("openslide."): value for key, value in self._handle.properties.items()}
        width, height = self._handle.dimensions
        self.size = int(known.get("bounds-width", width)), int(known.get("bounds-height", height))
        self.corner = int(known.get("bounds-x", 0)), int(known.get("bounds-y", 0))
        self.mpp = math.sqrt(float(known.get("mpp-x", 0)) * float(known.get("mpp-y", 0))) or None
        self.series = known.get("dicom.SeriesInstanceUID", "")
        self.downsamples = self._handle.level_downsamples
        self.profile: bytes | None = None
        with suppress(OSError, openslide.OpenSlideError):  # a broken profile beside good pixels
            profile = self._handle.color_profile
            self.profile = profile.tobytes() if profile else None

    def read(self, level: int, left: int, top: int, width: int, height: int) -> np.ndarray:
        from openslide import OpenSlideError

        step = self.downsamples[level]
        try:
            return np.asarray(self._handle.read_region((round(left * step), round(top * step)), level, (width, height)))
        except OpenSlideError as error:
            raise damaged(self._path, error) from error


def damaged(path: Path, error: Exception) -> UnreadableError:
    return UnreadableError(path, f"it is damaged or cut short ({str(error).replace(str(path), path.name)}).")
