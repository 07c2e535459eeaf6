"""Recognises one picture in two files: saved again, resized, recoloured, refocused, flipped or turned."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coverslip.images.illumination import balance_white, lit_area

THUMBNAIL_PIXELS = 128 * 128  # enough of a photograph to take its fingerprint from
_ORDER = 16  # the pattern is the signs of this many by this many cosine coefficients
_MOST_BITS_APART = 44  # of 256; unrelated fields are about 128 apart
_LEAST_CONTRAST = 1.0  # grey levels. Empty fields look alike without being the same field.
_TABLES = 64
_BUCKET = 8
_SHIFT = 6  # thumbnail pixels, a tenth of the field


@dataclass(frozen=True)
class Fingerprint:
    checksum: str  # of the exact content
    pattern: bytes | None  # None for a featureless image. It cannot be turned back into the picture.


def thumbnail(pixels: np.ndarray) -> np.ndarray:
    """The field in 64 by 64 grey pixels, without its lamp colour or a black surround."""
    small = cv2.resize(pixels, (128, 128), interpolation=cv2.INTER_AREA)
    grey = cv2.cvtColor(balance_white(small, lit_area(small)), cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey.astype(np.float32), (64, 64), interpolation=cv2.INTER_AREA)


def pattern_of(small: np.ndarray) -> bytes | None:
    if _detail(small).std() < _LEAST_CONTRAST:
        return None
    return np.packbits(cv2.dct(small)[:_ORDER, :_ORDER] > 0).tobytes()


def same_field_shifted(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether two thumbnails show one field, with the stage or the phone slightly moved."""
    a, b = _detail(a), _detail(b)[_SHIFT:-_SHIFT, _SHIFT:-_SHIFT]
    if min(a.std(), b.std()) < 3 * _LEAST_CONTRAST:
        return False
    likeness = cv2.matchTemplate(a, b, cv2.TM_CCOEFF_NORMED)
    return bool(likeness.max() > 0.92)


def copies(prints: Sequence[Fingerprint]) -> list[tuple[int, int]]:
    """Enough pairs of indices to connect all copies of each picture. Time grows linearly."""
    pairs = []
    first: dict[str | bytes, int] = {}
    for index, entry in enumerate(prints):
        for key in entry.checksum, entry.pattern:
            if key is not None and first.setdefault(key, index) != index:
                pairs.append((first[key], index))
    patterns = {key: index for key, index in first.items() if isinstance(key, bytes)}
    indices = list(patterns.values())
    return pairs + [(indices[a], indices[b]) for a, b in _close_patterns(list(patterns))]


def connected(count: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
    """For each of `count` items, the first item that a chain of `pairs` joins it to."""
    leader = list(range(count))

    def root(item: int) -> int:
        while leader[item] != item:
            leader[item] = leader[leader[item]]
            item = leader[item]
        return item

    for pair in pairs:
        low, high = sorted(map(root, pair))
        leader[high] = low
    return [root(item) for item in range(count)]


def _detail(small: np.ndarray) -> np.ndarray:
    """What is left without uneven lighting and without the finest detail, which focus changes."""
    return cv2.GaussianBlur(small, (0, 0), 0.8) - cv2.GaussianBlur(small, (0, 0), 5)


def _close_patterns(patterns: list[bytes]) -> set[tuple[int, int]]:
    """Locality-sensitive hashing: only patterns that agree on some random set of bits are compared."""
    if len(patterns) < 2:
        return set()
    words = _eight_ways(np.frombuffer(b"".join(patterns), np.uint8).reshape(len(patterns), -1))
    width = min(math.ceil(math.log2(len(patterns))) + 4, 24)  # keeps chance meetings per image constant
    rng = np.random.default_rng(0)
    pairs: set[tuple[int, int]] = set()
    for _ in range(_TABLES):
        chosen = np.packbits(rng.permutation(_ORDER**2) < width).view(np.uint64)
        keys = (words & chosen) @ rng.integers(0, 2**63, 4, dtype=np.uint64)
        order = np.argsort(keys[::8], kind="stable")
        stored = keys[::8][order]
        asking, place = np.arange(len(keys)), np.searchsorted(stored, keys)
        for _ in range(_BUCKET):
            met = (place < len(stored)) & (stored[np.minimum(place, len(stored) - 1)] == keys[asking])
            asking, place = asking[met], place[met]
            other = order[place]
            close = np.bitwise_count(words[asking] ^ words[8 * other]).sum(axis=1) <= _MOST_BITS_APART
            close &= asking // 8 != other
            pairs.update(zip((asking[close] // 8).tolist(), other[close].tolist(), strict=True))
            place = place + 1
    return pairs


def _eight_ways(packed: np.ndarray) -> np.ndarray:
    """Each pattern as it is, then flipped and turned. A flip changes the sign of the odd coefficients."""
    signs = np.unpackbits(packed, axis=1).reshape(-1, _ORDER, _ORDER)
    odd = (np.arange(_ORDER) % 2).astype(np.uint8)
    ways = [
        np.packbits((grid ^ (odd * across) ^ (odd[:, None] * down)).reshape(len(packed), -1), axis=1)
        for grid in (signs, signs.swapaxes(1, 2))
        for across in (0, 1)
        for down in (0, 1)
    ]
    return np.stack(ways, axis=1).reshape(8 * len(packed), -1).view(np.uint64)
