"""Pairs findings with labels, by COCO's rule."""

import numpy as np

from coverslip.core import outlines
from coverslip.core.findings import Findings

_BLOCK = 512  # findings per block of the table, which bounds memory in a crowded field


def match(found: Findings, scores: np.ndarray, truth: Findings, radius: float, overlaps: np.ndarray) -> np.ndarray:
    """For each finding (rows) and each least IoU in `overlaps` (columns): its label's index, or -1.

    Findings choose in order of score, each taking the free label that it overlaps most: by outline
    where both have one. A point label matches, at every IoU, a finding whose centre is within `radius`.
    """
    matched = np.full((len(found), len(overlaps)), -1)
    if not len(truth):
        return matched
    taken = np.zeros((len(overlaps), len(truth)), dtype=bool)
    levels = np.arange(len(overlaps))
    order = np.argsort(-scores, kind="stable")
    for start in range(0, len(order), _BLOCK):
        rows = order[start : start + _BLOCK]
        table = _agreement(found[rows], truth, radius)
        close = table.max(axis=1) >= overlaps.min()
        for row, agreement in zip(rows[close], table[close], strict=True):
            free = np.where(taken, -1, agreement)
            best = len(truth) - 1 - free[:, ::-1].argmax(axis=1)  # COCO gives a tie to the last label
            hit = free[levels, best] >= overlaps
            matched[row, hit] = best[hit]
            taken[levels[hit], best[hit]] = True
    return matched


def match_at_half(found: Findings, truth: Findings, radius: float) -> np.ndarray:
    """Each finding's label at IoU 0.5, whatever their classes, or -1."""
    return match(found, found.scores, truth, radius, np.array([0.5]))[:, 0]


def pair_up(found: Findings, truth: Findings, radius: float) -> np.ndarray:
    """Each finding's label at IoU 0.5, or -1: one of its own class if there is one, or else any left over."""
    partner = np.full(len(found), -1)

    def pair(rows: np.ndarray, labels: np.ndarray) -> None:
        chosen = match_at_half(found[rows], truth[labels], radius)
        partner[rows[chosen >= 0]] = labels[chosen[chosen >= 0]]

    for label in np.unique(truth.labels):
        pair(np.flatnonzero(found.labels == label), np.flatnonzero(truth.labels == label))
    pair(np.flatnonzero(partner < 0), np.setdiff1d(np.arange(len(truth)), partner))
    return partner


def _agreement(found: Findings, truth: Findings, radius: float) -> np.ndarray:
    table = outlines.overlaps(found, truth)
    if (points := truth.is_point).any():
        distance = np.linalg.norm(found.centers[:, None] - truth.centers[points], axis=2) / radius
        table[:, points] = np.where(distance <= 1, 2 - distance, 0)
    return table
