"""Everything that `evaluate` measures of a detector."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core.findings import Findings
from coverslip.metrics.bootstrap import RESAMPLES, Measures, draws, ratio, with_intervals
from coverslip.metrics.matching import pair_up
from coverslip.metrics.ranking import RECALLS, Ranking

ANY_CELL = "cell"  # the grouping that says which classes are cells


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

    def renamed(self, classes: Sequence[str], names: Mapping[str, str], radius: float) -> "Judged":
        """Under other classes. What was counted keeps the class that it was given, whatever its other scores."""
        sides = self.found, replace(self.counted, class_scores=None), self.truth
        found, counted, truth = (findings.renamed(classes, names) for findings in sides)
        return Judged.of(found, counted, truth, radius)

    def merged(self, names: Sequence[str], radius: float) -> "Judged":
        """With the classes `names` as one, and without the others."""
        return self.renamed([ANY_CELL], dict.fromkeys(names, ANY_CELL), radius)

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
            | {"false_per_50_fields_without": ratio(50 * invented[c], clean_fields[c])}
            for c in range(len(ranked))
        ]
        present = [row for row, examples in zip(ranked, labelled, strict=True) if examples]
        means = {key: ratio(sum(row[key] for row in present), len(present)) for key in ranked[0]}
        return [*rows, means | _at_threshold(labelled.sum(), counted.sum(), right.sum(), weights.sum())]

    def with_intervals(self, resamples: int) -> list[dict[str, Any]]:
        rows = with_intervals(self, draws([None] * len(self._labelled), resamples))
        totals = (np.append(t.sum(axis=0), t.sum()).tolist() for t in (self._labelled, self._counted))
        return [{"examples": n, "counted": counted} | row for row, n, counted in zip(rows, *totals, strict=True)]


def measure(fields: Sequence[Judged], assay: Assay, resamples: int = RESAMPLES) -> dict[str, Any]:
    """The figures of `metrics.json`. One that is undefined, such as the recall of an absent class, is None."""
    scores = _Scores(fields, assay.point_radius)
    *by_class, overall = scores.with_intervals(resamples)
    cells = _Scores([field.merged(_cells(assay), assay.point_radius) for field in fields], assay.point_radius)
    whole = np.ones(len(fields))
    return {
        "overall": overall,
        "any_cell": cells.with_intervals(resamples)[0],
        "classes": dict(zip(assay.class_names, by_class, strict=True)),
        "negatives": _on_negatives(fields, resamples),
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


def headline(fields: Sequence[Judged], assay: Assay) -> Callable[[np.ndarray], Measures]:
    """mAP50 and any-cell AP50, under any weighting of the fields."""
    found, truth, radius = [f.found for f in fields], [f.truth for f in fields], assay.point_radius
    by_class = [Ranking.of(label, found, truth, radius) for label in range(len(assay.classes))]
    cells = Ranking.of(0, [as_cells(f, assay) for f in found], [as_cells(t, assay) for t in truth], radius)

    def measures(weights: np.ndarray) -> Measures:
        present = [ranking.curve(weights).mean() for ranking in by_class if ranking.examples @ weights]
        any_cell = {"any cell AP50": cells.curve(weights).mean()} if len(by_class) > 1 else {}
        return {"mAP50": ratio(sum(present), len(present))} | any_cell

    return measures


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
    return as_one(findings, _cells(assay))


def as_one(findings: Findings, names: Sequence[str]) -> Findings:
    return findings.renamed([ANY_CELL], dict.fromkeys(names, ANY_CELL))


def _cells(assay: Assay) -> list[str]:
    groups = assay.groupings.get(ANY_CELL, {ANY_CELL: list(assay.class_names)})
    return [name for members in groups.values() for name in members]


def _on_negatives(fields: Sequence[Judged], resamples: int) -> dict[str, Any] | None:
    """What is counted in the images that have no label at all."""
    if not len(false := np.array([len(field.counted) for field in fields if not len(field.truth)])):
        return None

    def measures(weights: np.ndarray) -> list[Measures]:
        per_image, with_any = (np.average(values, weights=weights) for values in (false, false > 0))
        return [{"false_positives_per_image": per_image, "share_with_false": with_any}]

    return {"images": len(false)} | with_intervals(measures, draws([None] * len(false), resamples))[0]


def _at_threshold(labelled: float, counted: float, right: float, images: float) -> Measures:
    return {
        "precision": ratio(right, counted),
        "recall": ratio(right, labelled),
        "f1": ratio(2 * right, labelled + counted),
        "miss_rate": ratio(labelled - right, labelled),
        "false_positives_per_image": (counted - right) / images,
        "count_error": ratio(counted - labelled, labelled),
    }
