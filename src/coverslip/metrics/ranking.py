"""Average precision and recall as COCO defines them, with no cap on the objects in a field."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coverslip.core.findings import Findings
from coverslip.metrics.matching import match

OVERLAPS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
LOWEST_SCORE = 0.001


@dataclass(frozen=True, eq=False)
class Ranking:
    """One class's findings over all fields, best first, matched once.

    `weights` says how often each field counts, which is all that a bootstrap changes.
    """

    fields: np.ndarray  # (n,): the field of each finding
    hits: np.ndarray  # (overlaps, n)
    examples: np.ndarray  # (fields,): labels in each

    @classmethod
    def of(cls, label: int, found: Sequence[Findings], truth: Sequence[Findings], radius: float) -> Ranking:
        """Every finding takes part with its score for this class, whichever class it was given."""
        fields, scores, hits = [], [], []
        for field, (findings, labels) in enumerate(zip(found, truth, strict=True)):
            score = findings.chance_of([findings.classes[label]])
            kept = score >= LOWEST_SCORE
            wanted = labels[labels.labels == label]
            hits.append(match(findings[kept], score[kept], wanted, radius, OVERLAPS) >= 0)
            scores.append(score[kept])
            fields.append(np.full(kept.sum(), field))
        order = np.argsort(-np.concatenate(scores), kind="stable")
        examples = np.array([(labels.labels == label).sum() for labels in truth])
        return cls(np.concatenate(fields)[order], np.concatenate(hits)[order].T.copy(), examples)

    def curve(self, weights: np.ndarray, level: int = 0) -> np.ndarray:
        """The best precision at or beyond each of `RECALLS`, at `OVERLAPS[level]`. NaN with no label."""
        if not (total := self.examples @ weights):
            return np.full(len(RECALLS), np.nan)
        counted, hits = weights[self.fields], self.hits[level]
        right = np.cumsum(counted[hits])
        precision = right / np.maximum(np.cumsum(counted)[hits], 1)
        envelope = np.append(np.maximum.accumulate(precision[::-1])[::-1], 0)
        return envelope[np.searchsorted(right / total, RECALLS)]

    def measures(self, weights: np.ndarray) -> dict[str, float]:
        by_overlap = [self.curve(weights, level).mean() for level in range(len(OVERLAPS))]
        total = self.examples @ weights
        recall = (self.hits.mean(axis=0) @ weights[self.fields]) / total if total else np.nan
        return {"ap50": by_overlap[0], "ap50_95": np.mean(by_overlap), "ar": recall}

    def ap50(self) -> float:
        return float(self.curve(np.ones(len(self.examples))).mean())
