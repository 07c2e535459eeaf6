"""Which photographs show the same field: copies, and shots taken again after a small move or a refocus."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from coverslip.core.linking import connected
from coverslip.images.fingerprint import Fingerprint, alike, detail, identical
from coverslip.images.hashing import close_patterns
from coverslip.images.orientation import ORIENTATIONS, turn_pixels

_SHIFT = 8  # thumbnail pixels: an eighth of the field
_BLOCK = 8
_MOST_BITS_APART = 78
_WINDOW = np.outer(np.hanning(64), np.hanning(64))
_FREQUENCIES = np.arange(-23, 24, 2)
# A spectrum is symmetric, so its bits come from one half: the 256 lowest frequencies, in each orientation.
_LOWEST = np.argsort(np.hypot(_FREQUENCIES[:12, None], _FREQUENCIES).ravel(), kind="stable")[:256]
_WAYS = np.array([turn_pixels(np.arange(24 * 24).reshape(24, 24), way).ravel()[_LOWEST] for way in ORIENTATIONS])


def same_fields(
    prints: Sequence[Fingerprint],
    thumbnails: Sequence[np.ndarray],
    most_shift: float,
    suspects: Iterable[tuple[int, int]] = (),
) -> list[int]:
    """For each image, the first that shows its field, moved by at most `most_shift` of its side (up to 1/8).

    `suspects` are pairs to compare in any case.
    """
    pairs = identical(prints)
    copies = {copy for _, copy in pairs}
    distinct = [i for i, entry in enumerate(prints) if entry.pattern and i not in copies]
    spectra = np.array([_spectrum(thumbnails[i]) for i in distinct], np.uint8)
    candidates = close_patterns(spectra, _MOST_BITS_APART) | alike([prints[i] for i in distinct])
    for a, b in ((distinct[a], distinct[b]) for a, b in candidates):
        first, second = detail(thumbnails[a]), detail(thumbnails[b])
        if any(_coincide(first, turn_pixels(second, way), most_shift) for way in ORIENTATIONS):
            pairs.append((a, b))
    pairs += [(a, b) for a, b in suspects if _coincide(detail(thumbnails[a]), detail(thumbnails[b]), most_shift)]
    return connected(len(prints), pairs)


def _spectrum(small: np.ndarray) -> np.ndarray:
    """The peaks and troughs of the Fourier magnitude, which a shift leaves in place."""
    magnitude = np.abs(np.fft.fft2(detail(small) * _WINDOW))[np.ix_(_FREQUENCIES, _FREQUENCIES)]
    level = np.log(magnitude + 1e-3).astype(np.float32)
    return np.packbits((level > cv2.medianBlur(level, 5)).ravel()[_WAYS], axis=1)


def _coincide(a: np.ndarray, b: np.ndarray, most_shift: float) -> bool:
    """Whether two thumbnails' details agree, once aligned, wherever either shows something.

    Agreement at the edges alone does not count: a scale bar or a caption is the same in every field.
    """
    inner = b[_SHIFT:-_SHIFT, _SHIFT:-_SHIFT]
    _, likeness, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(a, inner, cv2.TM_CCOEFF_NORMED))
    if likeness < 0.85 or max(abs(x - _SHIFT), abs(y - _SHIFT)) > most_shift * len(a):
        return False
    blocks = len(inner) // _BLOCK
    first, second = (
        part.reshape(blocks, _BLOCK, blocks, _BLOCK).swapaxes(1, 2).reshape(blocks, blocks, -1)
        for part in (a[y : y + len(inner), x : x + len(inner)], inner)
    )
    first, second = first - first.mean(axis=2, keepdims=True), second - second.mean(axis=2, keepdims=True)
    spreads = first.std(axis=2), second.std(axis=2)
    showing = np.maximum(*spreads) > max(2, 0.15 * np.max(spreads))
    agreeing = (first * second).mean(axis=2) > 0.7 * spreads[0] * spreads[1]
    spread_out = showing[1:-1, 1:-1].any() or showing.sum() > blocks
    return bool(spread_out and agreeing[showing].mean() > 0.85)
