"""Everything that `evaluate` measures of a classifier."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from coverslip.assays.assay import UNCERTAIN, Assay
from coverslip.assays.decisions import label_for
from coverslip.metrics.bootstrap import RESAMPLES, Groups, Measures, count_patients, draws, ratio, with_intervals

_CALIBRATION_BINS = 5
_FEWEST_GROUPS = 3  # of a class. With fewer, a bootstrap cannot show how its patients differ.


@dataclass(frozen=True, eq=False)
class Classified:
    """Fields with their labels and a model's answers.

    The usual measures take each field's most probable class. `decided` is what a report would say.
    """

    assay: Assay
    chances: np.ndarray  # (fields, classes)
    truth: np.ndarray
    decided: np.ndarray  # one past the last class where it is uncertain

    @classmethod
    def of(
        cls, assay: Assay, chances: np.ndarray, truth: np.ndarray, thresholds: Mapping[str, float] | None = None
    ) -> Classified:
        names = [*assay.class_names, UNCERTAIN]
        thresholds = thresholds or dict.fromkeys(assay.class_names, 0)
        decided = [
            names.index(label_for(dict(zip(assay.class_names, row, strict=True)), thresholds)) for row in chances
        ]
        return cls(assay, chances, truth, np.array(decided))

    def measures(self, weights: np.ndarray | None = None) -> Measures:
        return self._rows(np.ones(len(self.truth)) if weights is None else weights)[-1]

    def report(self, groups: Groups | None = None, resamples: int = RESAMPLES) -> dict[str, Any]:
        """The figures of `metrics.json`, with intervals by bootstrap over `groups`."""
        names = self.assay.class_names
        whole = np.ones(len(self.truth))
        groups = groups or [None] * len(whole)
        *by_class, overall = with_intervals(self._rows, draws(groups, resamples))
        patients = {
            name: count_patients([groups[row] for row in np.flatnonzero(self.truth == label).tolist()])
            for label, name in enumerate(names)
        }
        examples = np.bincount(self.truth, minlength=len(names)).tolist()
        scored = [(name, label) for label, name in enumerate(names) if 0 < examples[label] < len(whole)]
        return {
            "overall": {"examples": len(whole)} | overall,
            "classes": {name: {"examples": n} | row for name, n, row in zip(names, examples, by_class, strict=True)},
            "in_few_groups": {name: count for name, count in patients.items() if 0 < count < _FEWEST_GROUPS},
            "confusion": {
                "labels": list(names),
                "matrix": self._table(self.chances.argmax(axis=1), whole)[:, :-1].astype(int).tolist(),
            },
            "decisions": {
                "labels": [*names, UNCERTAIN],
                "matrix": self._table(self.decided, whole).astype(int).tolist(),
            },
            "curves": {
                "roc": {name: self._roc(label, whole).round(4).tolist() for name, label in scored},
                "calibration": {name: self._calibration(label) for name, label in scored},
            },
        }

    def _rows(self, weights: np.ndarray) -> list[Measures]:
        """The measures of each class against the rest, and last those of all together."""
        table = self._table(self.chances.argmax(axis=1), weights)[:, :-1]
        total = weights.sum()
        labelled = table.sum(axis=1)
        rows = [
            _against_the_rest(table, np.arange(len(table)) == label) | {"auc": self._auc(label, weights)}
            for label in range(len(table))
        ]
        present = [row for row, examples in zip(rows, labelled, strict=True) if examples]
        macro = {key: float(np.mean([row[key] for row in present])) for key in rows[0]}
        macro["precision"] = float(np.mean([np.nan_to_num(row["precision"]) for row in present]))
        decided = self._table(self.decided, weights)
        complete = len(present) == len(set(self.truth)) > 1  # a resample may lack a class
        overall = macro | {
            "accuracy": np.trace(table) / total,
            "balanced_accuracy": macro["sensitivity"] if complete else np.nan,
            "macro_f1": macro["f1"] if complete else np.nan,
            "largest_class_accuracy": labelled.max() / total,
            "uncertain": decided[:, -1].sum() / total,
            "accuracy_when_sure": ratio(np.trace(decided), decided[:, :-1].sum()),
        }
        if negative := self.assay.decision and self.assay.decision.negative:
            positive = np.array(self.assay.class_names) != negative
            missed = decided[positive, self.assay.class_names.index(negative)].sum()
            overall |= _against_the_rest(table, positive) | {"called_negative": ratio(missed, labelled[positive].sum())}
        return [*rows, overall]

    def _table(self, answers: np.ndarray, weights: np.ndarray) -> np.ndarray:
        table = np.zeros((len(self.assay.classes), len(self.assay.classes) + 1))
        np.add.at(table, (self.truth, answers), weights)
        return table

    def _roc(self, label: int, weights: np.ndarray) -> np.ndarray:
        """Rows of the false and the true positive rate, from the strictest threshold down."""
        _, rank = np.unique(-self.chances[:, label], return_inverse=True)
        is_it = self.truth == label
        counts = np.array([np.append(0, np.bincount(rank, weights * side).cumsum()) for side in (~is_it, is_it)]).T
        return counts / counts[-1] if counts[-1].all() else np.full((2, 2), np.nan)

    def _auc(self, label: int, weights: np.ndarray) -> float:
        false, true = self._roc(label, weights).T
        return float(np.trapezoid(true, false))

    def _calibration(self, label: int) -> list[dict[str, float]]:
        chances = self.chances[:, label]
        bins = np.searchsorted(np.linspace(0, 1, _CALIBRATION_BINS + 1)[1:-1], chances)
        return [
            {
                "probability": round(float(chances[bins == b].mean()), 4),
                "share": round(float((self.truth[bins == b] == label).mean()), 4),
                "fields": int((bins == b).sum()),
            }
            for b in np.unique(bins)
        ]


def _against_the_rest(table: np.ndarray, chosen: np.ndarray) -> Measures:
    right = table[np.ix_(chosen, chosen)].sum()
    labelled = table[chosen].sum()
    named = table[:, chosen].sum()
    return {
        "sensitivity": ratio(right, labelled),
        "specificity": ratio(table[np.ix_(~chosen, ~chosen)].sum(), table[~chosen].sum()),
        "precision": ratio(right, named),
        "f1": ratio(2 * right, labelled + named),
    }
