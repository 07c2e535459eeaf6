"""Which of a dataset's images show the same field: copies, and shots taken again after a small move or a refocus.

Most are told by their thumbnails, which is quick. Those that show little all look alike that small. So one cell on
clean glass gets a thumbnail of its own, and the rest are registered as a case's photographs are.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coverslip.core.linking import connected
from coverslip.images.fingerprint import Fingerprint, alike, detail, identical, lone_cell, shown, thumbnail
from coverslip.images.hashing import close_patterns
from coverslip.images.mosaics import Mosaics
from coverslip.images.orientation import ORIENTATIONS, turn_pixels
from coverslip.images.photo import Photo
from coverslip.images.prepare import prepare
from coverslip.images.sketch import SKETCH, Sketch

_MOST_SHIFT = 1 / 8  # of the field's side
_SHIFT = 8  # that, in a thumbnail's pixels
_BLOCK = 8
_MOST_BITS_APART = 78
# Shares of a thumbnail that show something. Between the two, both ways are tried, so that no copy falls between them.
_ENOUGH_SHOWN = 0.25
_LITTLE_SHOWN = 0.3
_LEAST_FOR_A_PATTERN = 0.2  # with less, the dust on the camera would decide it
_SQUARE = 332  # a sketch's area. Squares hide that a copy was stretched.
_WINDOW = np.outer(np.hanning(64), np.hanning(64))
_FREQUENCIES = np.arange(-23, 24, 2)
# A spectrum is symmetric, so its bits come from one half: the 256 lowest frequencies, in each orientation.
_LOWEST = np.argsort(np.hypot(_FREQUENCIES[:12, None], _FREQUENCIES).ravel(), kind="stable")[:256]
_WAYS = np.array([turn_pixels(np.arange(24 * 24).reshape(24, 24), way).ravel()[_LOWEST] for way in ORIENTATIONS])


@dataclass(frozen=True, eq=False)
class Likeness:
    """What an image is compared by."""

    fingerprint: Fingerprint
    thumbnail: np.ndarray | None  # None if it shows too little
    sketch: Sketch | None  # None if the thumbnail will do

    @classmethod
    def of(cls, checksum: str, reduced: np.ndarray, read: Callable[[float], np.ndarray]) -> "Likeness":
        """`reduced` is a small copy of the image. `read` gives a copy with at least as many pixels as it is asked."""
        small = thumbnail(reduced)
        fingerprint = Fingerprint.of(checksum, small)
        share = shown(small).mean()
        if share > _LITTLE_SHOWN or not share:
            return cls(fingerprint, small if fingerprint.pattern else None, None)
        pixels = read(4 * SKETCH.network_pixels)
        if (cell := lone_cell(small, pixels)) is not None:
            fingerprint = Fingerprint.of(checksum, cell)
            return cls(fingerprint, cell if fingerprint.pattern else None, None)
        if share < _LEAST_FOR_A_PATTERN:
            fingerprint = Fingerprint(checksum, None)
        square = cv2.resize(pixels, (_SQUARE, _SQUARE), interpolation=cv2.INTER_AREA)
        sketch = Sketch.of(prepare(Photo(square, _SQUARE, _SQUARE), SKETCH))
        return cls(fingerprint, small if fingerprint.pattern and share >= _ENOUGH_SHOWN else None, sketch)


def same_fields(images: Sequence[Likeness]) -> list[int]:
    """For each image, the first that shows its field."""
    pairs = identical([image.fingerprint for image in images])
    copies = {copy for _, copy in pairs}
    distinct = {index: image for index, image in enumerate(images) if index not in copies}
    return connected(len(images), [*pairs, *_by_thumbnail(distinct), *_by_registration(distinct)])


def _by_thumbnail(images: dict[int, Likeness]) -> Iterator[tuple[int, int]]:
    thumbnails = {index: image.thumbnail for index, image in images.items() if image.thumbnail is not None}
    indices = list(thumbnails)
    spectra = np.array([_spectrum(small) for small in thumbnails.values()], np.uint8)
    for a, b in close_patterns(spectra, _MOST_BITS_APART) | alike([images[index].fingerprint for index in indices]):
        first = detail(thumbnails[indices[a]])
        second = detail(thumbnails[indices[b]])
        if any(_coincide(first, turn_pixels(second, way)) for way in ORIENTATIONS):
            yield indices[a], indices[b]


def _by_registration(images: dict[int, Likeness]) -> Iterator[tuple[int, int]]:
    sketches = {index: image.sketch for index, image in images.items() if image.sketch}
    indices = list(sketches)
    mosaics = Mosaics()
    for sketch in sketches.values():
        mosaics.add(sketch)
    middle = np.array([complex(_SQUARE, _SQUARE) / 2])
    for link in mosaics.links:
        shift = (link.move(middle) - middle).item()
        if max(abs(shift.real), abs(shift.imag)) <= _MOST_SHIFT * _SQUARE:
            yield indices[link.earlier], indices[link.new]


def _spectrum(small: np.ndarray) -> np.ndarray:
    """The peaks and troughs of the Fourier magnitude, which a shift leaves in place."""
    magnitude = np.abs(np.fft.fft2(detail(small) * _WINDOW))[np.ix_(_FREQUENCIES, _FREQUENCIES)]
    level = np.log(magnitude + 1e-3).astype(np.float32)
    return np.packbits((level > cv2.medianBlur(level, 5)).ravel()[_WAYS], axis=1)


def _coincide(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether two thumbnails' details agree, once aligned, wherever either shows something."""
    inner = b[_SHIFT:-_SHIFT, _SHIFT:-_SHIFT]
    _, likeness, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(a, inner, cv2.TM_CCOEFF_NORMED))
    if likeness < 0.85:
        return False
    first = _blocks(a[y : y + len(inner), x : x + len(inner)])
    second = _blocks(inner)
    spreads = np.array([first.std(axis=1), second.std(axis=1)])
    showing = spreads.max(axis=0) > max(2, 0.15 * spreads.max())
    agreeing = (first * second).mean(axis=1) > 0.7 * spreads.prod(axis=0)
    return bool(showing.any() and agreeing[showing].mean() > 0.85)


def _blocks(square: np.ndarray) -> np.ndarray:
    """A row for each block, less its mean."""
    count = len(square) // _BLOCK
    rows = square.reshape(count, _BLOCK, count, _BLOCK).swapaxes(1, 2).reshape(count**2, -1)
    return rows - rows.mean(axis=1, keepdims=True)
