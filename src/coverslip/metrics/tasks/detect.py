"""The scores of a model that finds objects."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.assays.rules import ALL_FLAGS
from coverslip.core.field import Field
from coverslip.datasets.dataset import Sample
from coverslip.metrics.bootstrap import RESAMPLES, Measures
from coverslip.metrics.detection import Judged, headline, measure
from coverslip.metrics.mistakes import Mistake, worst_findings
from coverslip.metrics.screening import measure_screening
from coverslip.metrics.tasks.base import Recall, Recalls, Scores


@dataclass(frozen=True, eq=False, repr=False)
class ObjectScores(Scores):
    answers: list[Judged]

    @staticmethod
    def answer(field: Field, sample: Sample, assay: Assay) -> Judged:
        found = field.objects
        return Judged.of(found, found[found.counted], sample.findings, assay.point_radius, sample.ignored, sample.group)

    @classmethod
    def assay_for_grouping(cls, assay: Assay, grouping: str) -> Assay:
        assay.grouped(grouping)  # which refuses an unknown one
        if assay.screening and grouping in assay.screening.flag:
            return assay.screened_by(grouping)
        return assay

    def regrouped(self, grouping: str) -> Self:
        assay = self.assay.grouped(grouping)
        names = {name: group for group, members in self.assay.groupings[grouping].items() for name in members}
        answers = [answer.renamed(assay.class_names, names, assay.point_radius) for answer in self.answers]
        return replace(self, assay=assay, answers=answers)

    def metrics(self, resamples: int = RESAMPLES) -> dict[str, Any]:
        metrics = measure(self.answers, self.assay, resamples)
        metrics["ignored_places"] = sum(len(answer.ignored) for answer in self.answers)
        if self.assay.screening:
            metrics["screening"] = measure_screening(self.answers, self.assay, resamples)
        return metrics

    def headline(self, weights: np.ndarray) -> Measures:
        return self._headline(weights)

    def recalls(self) -> Recalls:
        metrics = self.metrics(resamples=0)
        images = len(self.answers)
        classes = {
            name: Recall(row["examples"], row["recall"], round(images * row["false_positives_per_image"]))
            for name, row in metrics["classes"].items()
        }
        if not self.assay.screening:
            return Recalls(classes)
        rows = {ALL_FLAGS: metrics["screening"]["overall"], **metrics["screening"]["groups"]}
        flags = {
            name: Recall(row["examples"], row["recall_in_group"], round(images * row["false_flags_per_field"]))
            for name, row in rows.items()
        }
        return Recalls(classes, flags)

    def mistakes(self) -> list[Mistake]:
        return worst_findings(self.answers)

    def amounts(self) -> np.ndarray:
        """Square roots of the counts, so that a crowded field does not differ most by chance alone."""
        return np.sqrt([answer.counted.counts() for answer in self.answers])

    @cached_property
    def _headline(self) -> Callable[[np.ndarray], Measures]:
        return headline(self.answers, self.assay)
