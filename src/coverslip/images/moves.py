"""Moves of the plane, and the ones that resembling keypoints propose for laying a photograph over another."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from coverslip.images.keypoint_index import Matches

STILL = 4  # pixels. What moved less may be on the camera, and not on the slide.
_PARTNERS = 8  # each match is compared with this many others
MOST_ZOOM = 0.2  # between two photographs, as with a phone held by hand
_MOST_TWIST = 0.4  # radians, between a keypoint's own turn and the photograph's
_UPRIGHT = 0.08  # the most that the turn differs from 1 with a camera that is fixed to the microscope
_SHORTEST_SPAN = 5  # pixels
_FAR = 190  # pixels: a shift that leaves only a strip in common
_MOST_LONE = 8


@dataclass(frozen=True)
class Move:
    """A turn and zoom, then a shift, of points that are complex numbers."""

    turn: complex = 1
    shift: complex = 0

    @classmethod
    def fitted(cls, start: np.ndarray, end: np.ndarray) -> Move:
        """By least squares."""
        spokes = start - start.mean()
        turn = complex(np.vdot(spokes, end - end.mean()) / (np.vdot(spokes, spokes) + 1e-9))
        return cls(turn, complex(end.mean() - turn * start.mean()))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self.turn * points + self.shift

    def plainest(self, points: np.ndarray, within: float) -> Move:
        """A mere shift, if one takes `points` to `within` pixels of the same places."""
        middle = complex(points.mean())
        if abs(self.turn - 1) * np.abs(points - middle).max() >= within:
            return self
        return Move(1, (self.turn - 1) * middle + self.shift)

    def after(self, other: Move) -> Move:
        return Move(self.turn * other.turn, self.turn * other.shift + self.shift)

    @property
    def inverse(self) -> Move:
        return Move(1 / self.turn, -self.shift / self.turn)

    @property
    def matrix(self) -> np.ndarray:
        """2 by 3, for columns of x, y, 1."""
        turn = self.turn
        return np.array([[turn.real, -turn.imag, self.shift.real], [turn.imag, turn.real, self.shift.imag]], float)


@dataclass(frozen=True, eq=False)
class Proposal:
    photograph: int  # the earlier one
    move: Move  # from the new one to it
    points: np.ndarray  # the new one's keypoints that speak for it
    still: bool


def proposals(matches: Matches) -> Iterator[Proposal]:
    """The best supported first. Matches that stand still are kept apart, so that dust cannot outvote the cells."""
    start = matches.new.points
    end = matches.earlier.points
    twists = matches.earlier.directions * matches.new.directions.conj()
    sets = 2 * matches.photographs + (np.abs(end - start) < STILL)
    first, second, votes = _agreeing_pairs(start, end, twists, sets, matches.bits_apart)
    support = np.bincount(np.concatenate([first, second]), np.tile(votes, 2), len(sets))
    leaders = np.flatnonzero(support >= 1)
    weights = support[leaders] + np.bincount(sets)[sets[leaders]] / 10  # support alone ends at twice the partners
    leaders = leaders[np.argsort(-weights, kind="stable")]
    leaders = leaders[np.sort(np.unique(sets[leaders], return_index=True)[1])]
    for row in leaders.tolist():
        rows = np.concatenate([[row], second[first == row], first[second == row]])
        move = Move.fitted(start[rows], end[rows]).plainest(start[rows], 1)
        yield Proposal(int(sets[row]) // 2, move, start[rows], bool(sets[row] % 2))

    # A thin overlap may hold one match and no more.
    lone = np.flatnonzero((np.abs(end - start) > _FAR) & (np.abs(np.angle(twists)) < _MOST_TWIST) & (support < 1))
    for row in lone[np.argsort(matches.bits_apart[lone], kind="stable")][:_MOST_LONE].tolist():
        yield Proposal(int(sets[row]) // 2, Move(1, complex(end[row] - start[row])), start[[row]], False)


def _agreeing_pairs(
    start: np.ndarray, end: np.ndarray, twists: np.ndarray, sets: np.ndarray, bits_apart: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two rows of one set that a single move explains, for each such pair; and what its vote weighs."""
    order = np.argsort(256 * sets + bits_apart)
    following = np.arange(len(sets))[:, None] + np.arange(1, _PARTNERS + 1)
    place, step = np.nonzero(np.append(sets[order], np.full(_PARTNERS, -1))[following] == sets[order, None])
    first = order[place]
    second = order[place + step + 1]
    span = start[first] - start[second]
    turn = (end[first] - end[second]) / np.where(span == 0, 1e-6, span)
    agreeing = (np.abs(span) > _SHORTEST_SPAN) & (np.abs(np.abs(turn) - 1) < MOST_ZOOM)
    first = first[agreeing]
    second = second[agreeing]
    turn = turn[agreeing]
    agreeing = np.abs(np.angle(turn * twists[[first, second]].conj())).max(axis=0) < _MOST_TWIST
    # Most cameras stay upright. For one that did not, it takes four matches to be worth a look.
    votes = np.where(np.abs(turn - 1) < _UPRIGHT, 1, 0.34)
    return first[agreeing], second[agreeing], votes[agreeing]
