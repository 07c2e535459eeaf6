"""Average precision and recall as COCO defines them, with no cap on the objects in a field."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coverslip.core.findings import Findings
from coverslip.metrics.ignoring import NO_PLACES, share_ignored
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
    excused: np.ndarray  # (overlaps, n): no hit, but in an ignored place
    examples: np.ndarray  # (fields,): labels in each

    @classmethod
    def of(
        cls,
        label: int,
        found: Sequence[Findings],
        truth: Sequence[Findings],
        radius: float,
        ignored: Sequence[Findings] = (),
    ) -> Ranking:
        """Every finding takes part with its score for this class, whichever class it was given."""
        fields = []
        scores = []
        hits = []
        shares = []
        for field, (findings, labels) in enumerate(zip(found, truth, strict=True)):
            name = findings.classes[label]
            score = findings.chance_of([name])
            kept = score >= LOWEST_SCORE
            ranked = findings[kept]
            hits.append(match(ranked, score[kept], labels[labels.labels == label], radius, OVERLAPS) >= 0)
            shares.append(share_ignored(ranked, name, ignored[field] if ignored else NO_PLACES, radius))
            scores.append(score[kept])
            fields.append(np.full(len(ranked), field))
        order = np.argsort(-np.concatenate(scores), kind="stable")
        hit = np.concatenate(hits)[order].T
        excused = ~hit & (np.concatenate(shares)[order] >= OVERLAPS[:, None])
        examples = np.array([(labels.labels == label).sum() for labels in truth])
        return cls(np.concatenate(fields)[order], hit, excused, examples)

    def curve(self, weights: np.ndarray, level: int = 0) -> np.ndarray:
        """The best precision at or beyond each of `RECALLS`, at `OVERLAPS[level]`. NaN with no label."""
        total = self.examples @ weights
        if not total:
            return np.full(len(RECALLS), np.nan)
        fields, hits = self._up_to_last_hit[level]
        counted = weights[fields]
        right = counted[hits].cumsum()
        precision = right / np.maximum(counted.cumsum()[hits], 1)
        envelope = np.zeros(len(hits) + 1)
        envelope[:-1] = np.maximum.accumulate(precision[::-1])[::-1]
        return envelope[(right / total).searchsorted(RECALLS)]

    def measures(self, weights: np.ndarray) -> dict[str, float]:
        total = self.examples @ weights
        if not total:
            return dict.fromkeys(["ap50", "ap50_95", "ar"], np.nan)
        by_overlap = np.mean([self.curve(weights, level) for level in range(len(OVERLAPS))], axis=1)
        return {"ap50": by_overlap[0], "ap50_95": by_overlap.mean(), "ar": self._mean_hits @ weights / total}

    def ap50(self) -> float:
        return float(self.curve(np.ones(len(self.examples))).mean())

    @cached_property
    def _up_to_last_hit(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each overlap: the fields of the findings that bear on precision, and where the hits are among them."""
        levels = []
        for hit, excused in zip(self.hits, self.excused, strict=True):
            hits = np.flatnonzero(hit[~excused])
            levels.append((self.fields[~excused][: hits.max(initial=-1) + 1], hits))
        return levels

    @cached_property
    def _mean_hits(self) -> np.ndarray:
        """In each field, over the overlaps."""
        return np.bincount(self.fields, self.hits.mean(axis=0), len(self.examples))
