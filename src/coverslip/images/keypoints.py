"""Spots that can be found again in another photograph of the same place, each with a binary descriptor.

A point is the complex number x + iy, so that turning, scaling and shifting it is `a * point + b`.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass

import cv2
import numpy as np

BITS = 128
_MOST = 256
_MARGIN = 4  # pixels of the halved image in which no spot is sought
_FAINTEST = 0.002  # curvature of the log brightness. A camera's noise stays under it.
_SQUARE = 16  # each square of this side gives its strongest spot before any gives its second
_RADII = np.array([2, 4, 6, 8])
_ANGLES = 16
_HARMONICS = np.arange(1, 6)
_RINGS = (_RADII[:, None] * np.exp(2j * np.pi * np.arange(_ANGLES) / _ANGLES)).astype(np.complex64)
_FOURIER = np.exp(-2j * np.pi * np.outer(np.arange(_ANGLES), _HARMONICS) / _ANGLES).astype(np.complex64)
# Fine harmonics are faint, so they are raised. A small ring is too short to hold them.
_WEIGHTS = (_HARMONICS * (_RADII[:, None] / 2 + 1 >= _HARMONICS)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Keypoints:
    points: np.ndarray  # (n,), complex
    directions: np.ndarray  # (n,), complex of length 1: the side on which the surroundings are brighter
    descriptors: np.ndarray  # (n, 2) of 64 bits. A mirror keeps the first word, and inverts the second.

    @classmethod
    def of(cls, grey: np.ndarray, lit: np.ndarray | None) -> Keypoints:
        """They are sought at half size, which focus and noise change little."""
        levels = cv2.GaussianBlur(cv2.log(cv2.pyrDown(grey).astype(np.float32) + 16), (5, 5), 0.9)
        points = _spots(levels, None if lit is None else lit[::2, ::2])
        if not len(points):
            return cls(points, points, np.empty((0, 2), np.uint64))
        around = points[:, None] + _RINGS.ravel()
        samples = cv2.remap(levels, around.real, around.imag, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        harmonics = (samples.reshape(-1, _ANGLES) @ _FOURIER).reshape(len(points), len(_RADII), -1)
        directions = np.exp(-1j * np.angle(harmonics[:, :, 0].sum(axis=1)))
        upright = harmonics * directions[:, None, None] ** _HARMONICS * _WEIGHTS
        upright[:, :, 0] -= upright[:, :, 0].mean(axis=1, keepdims=True)  # what all spots share, once upright
        upright = upright.reshape(len(points), -1)
        signs = np.hstack([upright.real @ _projection(), upright.imag @ _projection()]) > 0
        return cls(2 * points, directions.astype(np.complex64), np.packbits(signs, axis=1).view(np.uint64))

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, which: np.ndarray | slice) -> Keypoints:
        return Keypoints(self.points[which], self.directions[which], self.descriptors[which])

    def mirrored(self, width: int) -> Keypoints:
        """As in the image flipped from left to right."""
        descriptors = np.column_stack([self.descriptors[:, 0], ~self.descriptors[:, 1]])
        return Keypoints(width - 1 - self.points.conj(), -self.directions.conj(), descriptors)


def bits_apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The Hamming distance of descriptors, row by row."""
    counts = np.bitwise_count(first ^ second)
    return counts[..., 0] + counts[..., 1]


def _spots(levels: np.ndarray, lit: np.ndarray | None) -> np.ndarray:
    """Peaks of the Hessian's determinant, spread over the image so that a thin overlap has its share."""
    across = cv2.Sobel(levels, -1, 2, 0, scale=1 / 4)
    down = cv2.Sobel(levels, -1, 0, 2, scale=1 / 4)
    mixed = cv2.Sobel(levels, -1, 1, 1, scale=1 / 4)
    strength = np.abs(across * down - mixed * mixed)
    peaks = (strength >= cv2.dilate(strength, np.ones((3, 3), np.uint8))) & (strength > _FAINTEST**2)
    if lit is not None:
        peaks &= cv2.erode(lit, np.ones((2 * _MARGIN + 1,) * 2, np.uint8)) > 0
    inner = peaks[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    y, x = np.add(np.divmod(np.flatnonzero(inner), max(inner.shape[1], 1)), _MARGIN)

    # Photographs overlap at their edges, so a square there gives twice as many.
    height, width = levels.shape
    at_edge = np.minimum(np.minimum(x, width - x), np.minimum(y, height - y)) < _MARGIN + _SQUARE
    squares = (y - _MARGIN) // _SQUARE * width + (x - _MARGIN) // _SQUARE
    order = np.argsort(squares - np.tanh(strength[y, x].astype(float)))
    rank = np.arange(len(order)) - np.searchsorted(squares[order], squares[order])
    turn = (rank + 0.5) / (1 + at_edge[order])
    chosen = order[np.argsort(turn - strength[y, x][order].astype(float))[:_MOST]]
    x = x[chosen]
    y = y[chosen]
    right = _vertex(strength[y, x - 1], strength[y, x], strength[y, x + 1])
    below = _vertex(strength[y - 1, x], strength[y, x], strength[y + 1, x])
    return (x + right + 1j * (y + below)).astype(np.complex64)


def _vertex(before: np.ndarray, at: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Where the parabola through three values peaks."""
    return (after - before) / (2 * (2 * at - before - after) + 1e-12)


@functools.cache
def _projection() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((_WEIGHTS.size, BITS // 2))
