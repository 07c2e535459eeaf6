"""Everything that `evaluate` measures of a detector."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core.findings import Findings
from coverslip.metrics.bootstrap import RESAMPLES, Measures, draws, ratio, with_intervals
from coverslip.metrics.ignoring import NO_PLACES, are_excused, renamed_places
from coverslip.metrics.matching import pair_up
from coverslip.metrics.ranking import RECALLS, Ranking

ANY_CELL = "cell"  # the grouping that says which classes are cells


@dataclass(frozen=True, eq=False)
class Judged:
    """One field: all that the model suspected, what it counted, the labels, and how the last two pair up."""

    found: Findings
    counted: Findings  # without those that an ignored place excuses
    truth: Findings
    partner: np.ndarray  # each counted finding's label, or -1
    ignored: Findings
    group: str | None  # its patient or slide

    @classmethod
    def of(
        cls,
        found: Findings,
        counted: Findings,
        truth: Findings,
        radius: float,
        ignored: Findings = NO_PLACES,
        group: str | None = None,
    ) -> Judged:
        partner = pair_up(counted, truth, radius)
        scored = ~are_excused(counted, partner < 0, ignored, radius)
        return cls(found, counted[scored], truth, partner[scored], ignored, group)

    def renamed(self, classes: Sequence[str], names: Mapping[str, str], radius: float) -> Judged:
        """Under other classes. What was counted keeps the class that it was given, whatever its other scores."""
        return Judged.of(
            self.found.renamed(classes, names),
            replace(self.counted, class_scores=None).renamed(classes, names),
            self.truth.renamed(classes, names),
            radius,
            renamed_places(self.ignored, classes, names),
            self.group,
        )

    def merged(self, names: Sequence[str], radius: float) -> Judged:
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


def ranking_of(label: int, fields: Sequence[Judged], radius: float) -> Ranking:
    found = [field.found for field in fields]
    truth = [field.truth for field in fields]
    return Ranking.of(label, found, truth, radius, [field.ignored for field in fields])


def draws_of(fields: Sequence[Judged], resamples: int) -> np.ndarray:
    return draws([field.group for field in fields], resamples)


class _ClassMeasures:
    """The measures of one list of classes, under any weighting of the fields."""

    def __init__(self, fields: Sequence[Judged], radius: float) -> None:
        self.rankings = [ranking_of(label, fields, radius) for label in range(len(fields[0].truth.classes))]
        self._labelled = np.array([field.truth.counts() for field in fields])
        self._counted = np.array([field.counted.counts() for field in fields])
        self._right = np.array([field.counted[field.true_labels == field.counted.labels].counts() for field in fields])

    def __call__(self, weights: np.ndarray) -> list[Measures]:
        """The measures of each class, and last those of all together."""
        labelled = weights @ self._labelled
        counted = weights @ self._counted
        right = weights @ self._right
        without = self._labelled == 0
        invented = weights @ (self._counted * without)
        clean_fields = weights @ without
        images = weights.sum()

        ranked = [ranking.measures(weights) for ranking in self.rankings]
        rows = [
            ranked[label]
            | _at_threshold(labelled[label], counted[label], right[label], images)
            | {"false_per_50_fields_without": ratio(50 * invented[label], clean_fields[label])}
            for label in range(len(ranked))
        ]
        present = [row for row, examples in zip(ranked, labelled, strict=True) if examples]
        means = {key: ratio(sum(row[key] for row in present), len(present)) for key in ranked[0]}
        return [*rows, means | _at_threshold(labelled.sum(), counted.sum(), right.sum(), images)]

    def with_intervals(self, weights: np.ndarray) -> list[dict[str, Any]]:
        examples = [*self._labelled.sum(axis=0), self._labelled.sum()]
        counted = [*self._counted.sum(axis=0), self._counted.sum()]
        return [
            {"examples": int(examples[index]), "counted": int(counted[index]), **row}
            for index, row in enumerate(with_intervals(self, weights))
        ]


def measure(fields: Sequence[Judged], assay: Assay, resamples: int = RESAMPLES) -> dict[str, Any]:
    """The figures of `metrics.json`. One that is undefined, such as the recall of an absent class, is None."""
    weights = draws_of(fields, resamples)
    classes = _ClassMeasures(fields, assay.point_radius)
    cells = _ClassMeasures(_as_any_cell(fields, assay), assay.point_radius)
    *by_class, overall = classes.with_intervals(weights)
    return {
        "overall": overall,
        "any_cell": cells.with_intervals(weights)[0],
        "classes": dict(zip(assay.class_names, by_class, strict=True)),
        "negatives": _on_negatives(fields, resamples),
        "confusion": {"labels": [*assay.class_names, "background"], "matrix": confusion(fields).tolist()},
        "curves": {
            "recall": RECALLS.round(2).tolist(),
            "precision": {
                name: ranking.curve(np.ones(len(fields))).round(4).tolist()
                for name, ranking in zip(assay.class_names, classes.rankings, strict=True)
                if ranking.examples.any()
            },
        },
    }


def headline(fields: Sequence[Judged], assay: Assay) -> Callable[[np.ndarray], Measures]:
    """mAP50 and any-cell AP50, under any weighting of the fields."""
    by_class = [ranking_of(label, fields, assay.point_radius) for label in range(len(assay.classes))]
    cells = ranking_of(0, _as_any_cell(fields, assay), assay.point_radius)

    def measures(weights: np.ndarray) -> Measures:
        present = [ranking.curve(weights).mean() for ranking in by_class if ranking.examples @ weights]
        figures = {"mAP50": ratio(sum(present), len(present))}
        if len(by_class) > 1:
            figures["any cell AP50"] = cells.curve(weights).mean()
        return figures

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


def _as_any_cell(fields: Sequence[Judged], assay: Assay) -> list[Judged]:
    return [field.merged(_cells(assay), assay.point_radius) for field in fields]


def _cells(assay: Assay) -> list[str]:
    groups = assay.groupings.get(ANY_CELL, {ANY_CELL: list(assay.class_names)})
    return [name for members in groups.values() for name in members]


def _on_negatives(fields: Sequence[Judged], resamples: int) -> dict[str, Any] | None:
    """What is counted in the images that have no label at all."""
    negatives = [field for field in fields if not len(field.truth)]
    if not negatives:
        return None
    false = np.array([len(field.counted) for field in negatives])

    def measures(weights: np.ndarray) -> list[Measures]:
        per_image = np.average(false, weights=weights)
        with_any = np.average(false > 0, weights=weights)
        return [{"false_positives_per_image": per_image, "share_with_false": with_any}]

    [figures] = with_intervals(measures, draws_of(negatives, resamples))
    return {"images": len(negatives), **figures}


def _at_threshold(labelled: float, counted: float, right: float, images: float) -> Measures:
    return {
        "precision": ratio(right, counted),
        "recall": ratio(right, labelled),
        "f1": ratio(2 * right, labelled + counted),
        "miss_rate": ratio(labelled - right, labelled),
        "false_positives_per_image": (counted - right) / images,
        "count_error": ratio(counted - labelled, labelled),
    }
