"""Finds the nearly equal ones among many 256-bit patterns, in linear time."""

import math

import numpy as np

_TABLES = 64
_BUCKET = 8


def close_patterns(ways: np.ndarray, most_apart: int) -> set[tuple[int, int]]:
    """Pairs of rows of `ways` (images, 8, 32 bytes) where some way of one is close to the first of the other.

    By locality-sensitive hashing: only patterns that agree on some random set of bits are compared.
    """
    if len(ways) < 2:
        return set()
    words = np.ascontiguousarray(ways).reshape(-1, 32).view(np.uint64)
    width = min(math.ceil(math.log2(len(ways))) + 4, 24)  # keeps chance meetings per image constant
    rng = np.random.default_rng(0)
    pairs: set[tuple[int, int]] = set()
    for _ in range(_TABLES):
        chosen = np.packbits(rng.permutation(256) < width).view(np.uint64)
        # Shifted, so that no chosen bit is only ever at the top of a word, where products lose it.
        mixed = (words & chosen) ^ ((words & chosen) >> np.uint64(31))
        keys = mixed @ rng.integers(0, 2**63, 4, dtype=np.uint64)
        order = np.argsort(keys[::8], kind="stable")
        stored = keys[::8][order]
        asking, place = np.arange(len(keys)), np.searchsorted(stored, keys)
        for _ in range(_BUCKET):
            met = (place < len(stored)) & (stored[np.minimum(place, len(stored) - 1)] == keys[asking])
            asking, place = asking[met], place[met]
            other = order[place]
            close = np.bitwise_count(words[asking] ^ words[8 * other]).sum(axis=1) <= most_apart
            close &= asking // 8 != other
            first, second = np.sort([asking[close] // 8, other[close]], axis=0).tolist()
            pairs.update(zip(first, second, strict=True))
            place = place + 1
    return pairs
