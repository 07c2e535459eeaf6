"""Finds the keypoints of earlier photographs that resemble a new one's, in a time that does not grow with them."""

import functools
from dataclasses import dataclass

import numpy as np

from coverslip.images.keypoints import BITS, Keypoints, bits_apart

_TABLES = 8
_SLOTS = 3  # of a bucket, which keeps its latest keypoints
_FIRST_KEY_BITS = 14
_LONGEST_KEY = 24
_MOST_BITS_APART = 22


@dataclass(frozen=True, eq=False)
class Matches:
    """Row by row, a keypoint of the new photograph and one that it resembles."""

    photographs: np.ndarray  # the earlier one's number
    new: Keypoints
    earlier: Keypoints
    bits_apart: np.ndarray


class KeypointIndex:
    """Locality-sensitive hashing: only descriptors that agree on some random set of bits are compared."""

    def __init__(self) -> None:
        self._count = 1  # row 0 stands for an empty slot
        self._key_bits = _FIRST_KEY_BITS
        self._rows = np.zeros(2**_FIRST_KEY_BITS, [("photograph", "i4"), ("point", "c8"), ("direction", "c8")])
        self._descriptors = np.zeros((2**_FIRST_KEY_BITS, 2), np.uint64)
        self._buckets = np.zeros((_TABLES << _FIRST_KEY_BITS, _SLOTS), np.int32)

    def add(self, photograph: int, keypoints: Keypoints) -> None:
        if self._count + len(keypoints) > len(self._rows):
            self._grow()
        added = slice(self._count, self._count + len(keypoints))
        self._rows["photograph"][added] = photograph
        self._rows["point"][added] = keypoints.points
        self._rows["direction"][added] = keypoints.directions
        self._descriptors[added] = keypoints.descriptors
        self._count = added.stop
        self._file(added)

    def matches(self, keypoints: Keypoints) -> Matches:
        found = self._buckets.take(self._keys(keypoints.descriptors), axis=0).ravel()
        filled = np.flatnonzero(found)
        new = filled // (_TABLES * _SLOTS)
        earlier = found[filled]
        apart = bits_apart(keypoints.descriptors.take(new, axis=0), self._descriptors.take(earlier, axis=0))
        close = np.flatnonzero(apart <= _MOST_BITS_APART)
        close = close[np.unique(new[close] * self._count + earlier[close], return_index=True)[1]]
        rows = self._rows[earlier[close]]
        resembled = Keypoints(rows["point"], rows["direction"], self._descriptors[earlier[close]])
        return Matches(rows["photograph"], keypoints[new[close]], resembled, apart[close])

    def _keys(self, descriptors: np.ndarray) -> np.ndarray:
        """Each descriptor's bucket in each table."""
        bits = np.unpackbits(descriptors.view(np.uint8), axis=1).astype(np.float32)
        return (bits @ _place_values(self._key_bits)).astype(np.intp) + (np.arange(_TABLES) << self._key_bits)

    def _file(self, rows: slice) -> None:
        keys = self._keys(self._descriptors[rows]).ravel()
        self._buckets[keys, 1:] = self._buckets.take(keys, axis=0)[:, :-1]
        self._buckets[keys, 0] = np.arange(rows.start, rows.stop).repeat(_TABLES)

    def _grow(self) -> None:
        """Twice the room, and a key one bit longer, so that buckets stay as empty."""
        self._rows = np.concatenate([self._rows, np.zeros_like(self._rows)])
        self._descriptors = np.concatenate([self._descriptors, np.zeros_like(self._descriptors)])
        self._key_bits = min(self._key_bits + 1, _LONGEST_KEY)
        self._buckets = np.zeros((_TABLES << self._key_bits, _SLOTS), np.int32)
        for start in range(1, self._count, 1024):
            self._file(slice(start, min(start + 1024, self._count)))


@functools.cache
def _place_values(key_bits: int) -> np.ndarray:
    """What each bit of a descriptor adds to its key in each table."""
    rng = np.random.default_rng(0)
    values = np.zeros((BITS, _TABLES), np.float32)
    for table in range(_TABLES):
        values[rng.permutation(BITS)[:key_bits], table] = 2.0 ** np.arange(key_bits)
    return values
