"""Everything that `evaluate` measures of a detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core.findings import Findings
from coverslip.metrics.matching import pair_up
from coverslip.metrics.ranking import RECALLS, Ranking

RESAMPLES = 500
ANY_CELL = "cell"  # the grouping that says which classes are cells
Measures = dict[str, float]


@dataclass(frozen=True, eq=False)
class Judged:
    """One field: all that the model suspected, what it counted, the labels, and how the last two pair up."""

    found: Findings
    counted: Findings
    truth: Findings
    partner: np.ndarray  # each counted finding's label, or -1

    @classmethod
    def of(cls, found: Findings, counted: Findings, truth: Findings, radius: float) -> "Judged":
        return cls(found, counted, truth, pair_up(counted, truth, radius))

    @property
    def missed(self) -> np.ndarray:
        """The labels that no counted finding is on."""
        return np.setdiff1d(np.arange(len(self.truth)), self.partner)

    @property
    def true_labels(self) -> np.ndarray:
        """The labelled class of each counted finding. Background is one past the last class."""
        return np.append(self.truth.labels, len(self.truth.classes))[self.partner]


class _Scores:
    """The measures of one list of classes, under any weighting of the fields."""

    def __init__(self, fields: Sequence[Judged], radius: float) -> None:
        classes = range(len(fields[0].truth.classes))
        found, truth = [f.found for f in fields], [f.truth for f in fields]
        self.rankings = [Ranking.of(label, found, truth, radius) for label in classes]
        self._labelled = np.array([f.truth.counts() for f in fields])
        self._counted = np.array([f.counted.counts() for f in fields])
        self._right = np.array([f.counted[f.true_labels == f.counted.labels].counts() for f in fields])

    def __call__(self, weights: np.ndarray) -> list[Measures]:
        """The measures of each class, and last those of all together."""
        labelled, counted, right = weights @ self._labelled, weights @ self._counted, weights @ self._right
        without = self._labelled == 0
        invented, clean_fields = weights @ (self._counted * without), weights @ without
        ranked = [ranking.measures(weights) for ranking in self.rankings]
        rows = [
            ranked[c]
            | _at_threshold(labelled[c], counted[c], right[c], weights.sum())
            | {"false_per_50_fields_without": _ratio(50 * invented[c], clean_fields[c])}
            for c in range(len(ranked))
        ]
        present = [row for row, examples in zip(ranked, labelled, strict=True) if examples]
        means = {key: _ratio(sum(row[key] for row in present), len(present)) for key in ranked[0]}
        return [*rows, means | _at_threshold(labelled.sum(), counted.sum(), right.sum(), weights.sum())]

    def with_intervals(self, resamples: int) -> list[dict[str, Any]]:
        count = len(self._labelled)
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), resamples)
        drawn = [self(weights) for weights in draws]
        totals = (np.append(t.sum(axis=0), t.sum()).tolist() for t in (self._labelled, self._counted))
        return [
            {"examples": examples, "counted": counted}
            | {key: _plain(value) for key, value in row.items()}
            | {"intervals": {key: _interval([draw[i][key] for draw in drawn]) for key in row}}
            for i, (row, examples, counted) in enumerate(zip(self(np.ones(count)), *totals, strict=True))
        ]


def measure(fields: Sequence[Judged], assay: Assay, resamples: int = RESAMPLES) -> dict[str, Any]:
    """The figures of `metrics.json`. One that is undefined, such as the recall of an absent class, is None."""
    scores = _Scores(fields, assay.point_radius)
    *by_class, overall = scores.with_intervals(resamples)
    cells = _Scores([_as_cells(field, assay) for field in fields], assay.point_radius)
    whole = np.ones(len(fields))
    return {
        "overall": overall,
        "any_cell": cells.with_intervals(resamples)[0],
        "classes": dict(zip(assay.class_names, by_class, strict=True)),
        "confusion": {"labels": [*assay.class_names, "background"], "matrix": confusion(fields).tolist()},
        "curves": {
            "recall": RECALLS.round(2).tolist(),
            "precision": {
                name: ranking.curve(whole).round(4).tolist()
                for name, ranking in zip(assay.class_names, scores.rankings, strict=True)
                if ranking.examples.any()
            },
        },
    }


def confusion(fields: Sequence[Judged]) -> np.ndarray:
    """Labels in rows and findings in columns. The last of each is the background."""
    background = len(fields[0].truth.classes)
    matrix = np.zeros((background + 1, background + 1), int)
    for field in fields:
        np.add.at(matrix, (field.true_labels, field.counted.labels), 1)
        np.add.at(matrix, (field.truth.labels[field.missed], background), 1)
    return matrix


def as_cells(findings: Findings, assay: Assay) -> Findings:
    """One class for all that the assay calls a cell: by default, everything."""
    groups = assay.groupings.get(ANY_CELL, {ANY_CELL: list(assay.class_names)})
    return findings.renamed([ANY_CELL], {name: ANY_CELL for members in groups.values() for name in members})


def _as_cells(field: Judged, assay: Assay) -> Judged:
    decided = Findings(field.counted.classes, field.counted.boxes, field.counted.labels, field.counted.scores)
    found, counted, truth = (as_cells(findings, assay) for findings in (field.found, decided, field.truth))
    return Judged.of(found, counted, truth, assay.point_radius)


def _at_threshold(labelled: float, counted: float, right: float, images: float) -> Measures:
    return {
        "precision": _ratio(right, counted),
        "recall": _ratio(right, labelled),
        "f1": _ratio(2 * right, labelled + counted),
        "miss_rate": _ratio(labelled - right, labelled),
        "false_positives_per_image": (counted - right) / images,
        "count_error": _ratio(counted - labelled, labelled),
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else np.nan


def _plain(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 4)


def _interval(values: list[float]) -> list[float] | None:
    defined = [value for value in values if not np.isnan(value)]
    return np.percentile(defined, [2.5, 97.5]).round(4).tolist() if defined else None
