"""What recognises a picture after it was saved again, resized, recoloured, flipped or turned."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coverslip.images.hashing import close_patterns
from coverslip.images.illumination import balance_white
from coverslip.images.surround import lit_area

THUMBNAIL_PIXELS = 128 * 128  # enough of a photograph to take its thumbnail from
_ORDER = 16  # the pattern is the signs of this many by this many cosine coefficients
_MOST_BITS_APART = 44  # of 256; unrelated fields are about 128 apart
_LEAST_CONTRAST = 1.0  # grey levels. Empty fields look alike without being the same field.


@dataclass(frozen=True)
class Fingerprint:
    checksum: str  # of the exact content
    pattern: bytes | None  # None for a featureless image. No cell can be made out from it.

    @classmethod
    def of(cls, checksum: str, small: np.ndarray) -> "Fingerprint":
        if detail(small).std() < _LEAST_CONTRAST:
            return cls(checksum, None)
        return cls(checksum, np.packbits(cv2.dct(small.astype(np.float32))[:_ORDER, :_ORDER] > 0).tobytes())


def thumbnail(pixels: np.ndarray) -> np.ndarray:
    """The field in 64 by 64 grey pixels, without its lamp colour or its surround."""
    small = cv2.resize(pixels, (128, 128), interpolation=cv2.INTER_AREA)
    lit = lit_area(pixels)
    if lit is not None:
        lit = cv2.erode(cv2.resize(lit, (128, 128), interpolation=cv2.INTER_NEAREST), np.ones((3, 3), np.uint8))
    grey = cv2.cvtColor(balance_white(small, lit), cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, (64, 64), interpolation=cv2.INTER_AREA)


def detail(small: np.ndarray) -> np.ndarray:
    """What is left without uneven lighting and without the finest detail, which focus changes."""
    levels = small.astype(np.float32)
    return cv2.GaussianBlur(levels, (0, 0), 0.8) - cv2.GaussianBlur(levels, (0, 0), 5)


def shown(small: np.ndarray) -> np.ndarray:
    """Where a thumbnail shows something."""
    strength = np.abs(detail(small))
    return strength > max(1.5 * _LEAST_CONTRAST, 0.1 * strength.max())


def lone_cell(small: np.ndarray, pixels: np.ndarray) -> np.ndarray | None:
    """A thumbnail of the one small thing that `small` shows, if so. The pattern of the whole says only where it is."""
    mask = shown(small).astype(np.uint8)
    _, _, width, height = box = cv2.boundingRect(mask)
    things = cv2.connectedComponents(cv2.dilate(mask, np.ones((3, 3), np.uint8)))[0] - 1
    if things != 1 or max(width, height) > 0.65 * len(small):  # a scale bar beside a cell would outweigh it
        return None
    left, top, width, height = np.rint(np.multiply(box, np.tile(pixels.shape[1::-1], 2)) / len(small)).astype(int)
    grey = cv2.cvtColor(pixels[top : top + height + 1, left : left + width + 1], cv2.COLOR_RGB2GRAY)
    glass = np.median(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]))
    darker = glass - cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1)
    moments = cv2.moments(np.maximum(darker - 0.15 * darker.max(), 0))
    if moments["m00"] <= 0:
        return None
    # Framed by its own weight, and not by whole pixels, a copy of any size gives the same thumbnail.
    middle = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    reach = 1.7 * np.sqrt(np.array([moments["mu20"], moments["mu02"]]) / moments["m00"])
    matrix = np.column_stack([np.diag(2 * reach / 255), middle - reach])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    framed = cv2.warpAffine(grey, matrix, (256, 256), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(framed, small.shape, interpolation=cv2.INTER_AREA)


def identical(prints: Sequence[Fingerprint]) -> list[tuple[int, int]]:
    first: dict[str, int] = {}
    return [(first[p.checksum], i) for i, p in enumerate(prints) if first.setdefault(p.checksum, i) != i]


def alike(prints: Sequence[Fingerprint]) -> set[tuple[int, int]]:
    """Enough pairs of indices to connect the images whose patterns are close."""
    first: dict[bytes, int] = {}
    pairs = {(first[p.pattern], i) for i, p in enumerate(prints) if p.pattern and first.setdefault(p.pattern, i) != i}
    signs = np.unpackbits(np.frombuffer(b"".join(first), np.uint8)).reshape(-1, _ORDER, _ORDER)
    odd = (np.arange(_ORDER) % 2).astype(np.uint8)  # a flip changes the sign of the odd coefficients
    ways = [
        np.packbits((grid ^ (odd * across) ^ (odd[:, None] * down)).reshape(-1, _ORDER**2), axis=1)
        for grid in (signs, signs.swapaxes(1, 2))
        for across in (0, 1)
        for down in (0, 1)
    ]
    indices = list(first.values())
    return pairs | {(indices[a], indices[b]) for a, b in close_patterns(np.stack(ways, axis=1), _MOST_BITS_APART)}
