"""Tries a proposed move on two photographs, and makes it exact."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from coverslip.images.moves import MOST_ZOOM, STILL, Move, Proposal
from coverslip.images.sketch import COARSER, Sketch, as_rows, filled

_AROUND = 14  # coarse pixels about a proposal's keypoints, where a slight turn does not yet tell
_RIM = 3  # pixels along an edge, where the filters see past it
_MOST_TRACKED = 60
_FEWEST_TRACKED = 3


@dataclass(frozen=True, eq=False)
class Registration:
    move: Move  # from the new photograph to the earlier one
    points: np.ndarray  # of the new one, that it was fitted to
    share: float  # which they are of those that were tried

    @property
    def moved(self) -> bool:
        return bool(np.abs(self.move(self.points) - self.points).mean() > STILL)


def rough_likeness(proposal: Proposal, new: Sketch, earlier: Sketch) -> float:
    """The correlation of their larger features. It is quick, and rules out most proposals."""
    points = (new.outline if proposal.still else proposal.points) / COARSER
    xs = points.real.tolist()
    ys = points.imag.tolist()
    left = max(int(min(xs)) - _AROUND, 0)
    top = max(int(min(ys)) - _AROUND, 0)
    first = new.coarse[top : int(max(ys)) + _AROUND, left : int(max(xs)) + _AROUND].astype(np.float32)
    move = Move(proposal.move.turn, proposal.move.shift / COARSER).after(Move(1, complex(left, top)))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    second = cv2.warpAffine(earlier.coarse.astype(np.float32), move.matrix, first.shape[::-1], flags=flags)
    first *= second != 0
    second *= first != 0
    return float(np.vdot(first, second) / np.sqrt(np.vdot(first, first) * np.vdot(second, second) + 1))


def registered(move: Move, new: Sketch, earlier: Sketch) -> Registration | None:
    """`move`, refined by following the new photograph's keypoints into the earlier one (Lucas-Kanade)."""
    first = _as_bytes(detail(new)[0])
    second = _as_bytes(detail(earlier)[0])
    registration = None
    for _ in range(2):
        points = new.keypoints.points
        points = points[_depths(move(points), earlier.outline) > _RIM][:_MOST_TRACKED]
        if len(points) < _FEWEST_TRACKED:
            return None
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        laid_over = cv2.warpAffine(second, move.matrix, first.shape[::-1], flags=flags, borderValue=(128,))
        start = as_rows(points)
        end, status, _ = cv2.calcOpticalFlowPyrLK(first, laid_over, start, start.copy(), winSize=(11, 11), maxLevel=1)
        found = status.ravel() > 0
        if found.sum() < _FEWEST_TRACKED:
            return None
        matrix, fitting = cv2.estimateAffinePartial2D(start[found], end[found], ransacReprojThreshold=0.8, maxIters=100)
        if matrix is None or not np.isfinite(matrix).all() or fitting.sum() < _FEWEST_TRACKED:
            return None
        correction = Move(complex(*matrix[:, 0]), complex(*matrix[:, 2]))
        move = move.after(correction)
        if abs(abs(move.turn) - 1) > MOST_ZOOM:
            return None
        fitted = points[found][fitting.ravel() > 0]
        registration = Registration(move.plainest(fitted, 0.2), fitted, len(fitted) / len(points))
        if np.abs(correction(points) - points).max() < 1:
            break
    return registration


@functools.lru_cache(maxsize=8)
def detail(sketch: Sketch) -> tuple[np.ndarray, np.ndarray]:
    """What is left without the exposure, uneven lighting and noise; and the mask of where that holds."""
    levels = cv2.log(sketch.grey.astype(np.float32) + 16)
    lit = cv2.erode(filled(sketch.outline, levels.shape), np.ones((2 * _RIM + 1,) * 2, np.uint8), borderValue=0)
    return (cv2.GaussianBlur(levels, (5, 5), 0.8) - cv2.GaussianBlur(levels, (13, 13), 2.5)) * lit, lit


def _as_bytes(features: np.ndarray) -> np.ndarray:
    return (features * 600 + 128).clip(0, 255).astype(np.uint8)


def _depths(points: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """How far each point lies inside a convex outline."""
    sides = np.roll(outline, -1) - outline
    return ((points[:, None] - outline) * (np.abs(sides) / sides)).imag.min(axis=1)
