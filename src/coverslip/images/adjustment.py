"""Spreads the errors of a mosaic's links over it, so that a sweep which comes back meets itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from coverslip.images.moves import Move


@dataclass(frozen=True, eq=False)
class Link:
    """Two photographs that were found to overlap."""

    new: int
    earlier: int
    move: Move  # from the new one's sketch to the earlier one's
    points: np.ndarray  # of the new one, at which that was measured


def adjusted(places: Mapping[int, Move], links: Sequence[Link]) -> dict[int, Move]:
    """By least squares: first the turns and zooms, and then the shifts. The first photograph stays as it is."""
    origin = next(iter(places.values())).inverse
    moves = [origin.after(place) for place in places.values()]
    if len(links) < len(places):  # no loop
        return dict(zip(places, moves, strict=True))
    rows = {number: row for row, number in enumerate(places)}
    new = np.array([rows[link.new] for link in links])
    earlier = np.array([rows[link.earlier] for link in links])
    counts = np.array([len(link.points) for link in links], float)

    turns = np.array([move.turn for move in moves], complex)
    errors = np.log(turns[earlier] * [link.move.turn for link in links] / turns[new])
    turns *= np.exp(_solved(new, earlier, errors, counts * [link.points.var() + 1 for link in links]))

    starts = np.array([link.points.mean() for link in links], complex)
    ends = np.array([link.move(link.points).mean() for link in links], complex)
    shifts = _solved(new, earlier, turns[earlier] * ends - turns[new] * starts, counts)
    return {number: Move(complex(turns[row]), complex(shifts[row])) for number, row in rows.items()}


def _solved(first: np.ndarray, second: np.ndarray, differences: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The values for which `values[first] - values[second]` comes nearest to `differences`. The first is 0."""
    from scipy import sparse  # slow to load, and most cases have no loop
    from scipy.sparse.linalg import spsolve

    scales = np.sqrt(weights)
    places = np.tile(np.arange(len(first)), 2), np.concatenate([first, second])
    equations = sparse.csc_array((np.concatenate([scales, -scales]).astype(complex), places))[:, 1:]
    return np.append(0, spsolve((equations.T @ equations).tocsc(), equations.T @ (scales * differences)))
