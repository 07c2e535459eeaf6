"""Anchors that suit a dataset's objects: three scales and three ratios, the same on every pyramid level."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans
from scipy.optimize import differential_evolution

LEVEL_SIDES = np.array([32, 64, 128, 256, 512])  # of a plain anchor on P3 to P7, in network pixels
_MOST_BOXES = 2000
_SAME_FIT = 0.002  # in mean best overlap


@dataclass(frozen=True)
class Anchors:
    scales: Sequence[float]
    ratios: Sequence[float]  # height to width

    def sizes(self) -> np.ndarray:
        """Width and height, by level and anchor."""
        shapes = np.sqrt(self.ratios)[:, None] ** np.array([-1, 1])
        return LEVEL_SIDES[:, None, None] * (np.array(self.scales)[:, None, None] * shapes).reshape(-1, 2)

    def mean_best_overlap(self, sizes: np.ndarray) -> float:
        """Over boxes of these widths and heights: the IoU with the best anchor, when that is centred on the box."""
        anchors = self.sizes().reshape(-1, 2)
        shared = np.minimum(sizes[:, :1], anchors[:, 0]) * np.minimum(sizes[:, 1:], anchors[:, 1])
        return float((shared / (sizes.prod(axis=1)[:, None] + anchors.prod(axis=1) - shared)).max(axis=1).mean())


DEFAULT = Anchors((1, 1.26, 1.587), (0.5, 1, 2))
PUBLISHED = Anchors((1.093, 1.382, 1.73), (0.662, 1, 1.509))


def by_evolution(sizes: np.ndarray) -> Anchors:
    """The ratios are r, 1 and 1/r, as published: a specimen has no up."""
    some = sizes[:: -(-len(sizes) // _MOST_BOXES)]

    def anchors(genes: np.ndarray) -> Anchors:
        return _rounded(genes[:3], np.array([1 / genes[3], 1, genes[3]]))

    def misfit(genes: np.ndarray) -> float:
        return -anchors(genes).mean_best_overlap(some)

    start, bounds = [*DEFAULT.scales, DEFAULT.ratios[2]], [(0.25, 2)] * 3 + [(1, 4)]
    best = differential_evolution(misfit, bounds, x0=start, tol=1e-3, maxiter=100, polish=False, seed=0).x
    # Levels double, so twice a scale gives the same sizes on a finer grid, where more anchors meet each box.
    for scale in (0, 1, 2) * 2:
        finer = best * np.where(np.arange(4) == scale, 2, 1)
        if best[scale] <= 1 and misfit(finer) < misfit(best) + _SAME_FIT:
            best = finer
    return anchors(best)


def by_kmeans(sizes: np.ndarray) -> Anchors:
    """Clusters each box's side, relative to the level that it belongs on, and apart from that its ratio."""
    sides = np.sqrt(sizes.prod(axis=1))
    levels = LEVEL_SIDES[(np.searchsorted(LEVEL_SIDES, sides, side="right") - 1).clip(0)]
    scales, ratios = (
        np.resize(np.exp(kmeans(np.log(values), min(3, len(values)), seed=0)[0]), 3)
        for values in (sides / levels, sizes[:, 1] / sizes[:, 0])
    )
    return _rounded(scales, ratios)


def _rounded(scales: np.ndarray, ratios: np.ndarray) -> Anchors:
    return Anchors(np.sort(scales).round(3).tolist(), np.sort(ratios).round(3).tolist())
