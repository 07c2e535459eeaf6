"""The scores of a model that gives each image or region a class."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from coverslip.assays.assay import UNCERTAIN, Assay
from coverslip.core.field import Field
from coverslip.datasets.dataset import Sample
from coverslip.metrics.bootstrap import RESAMPLES, Measures
from coverslip.metrics.classification import Classified
from coverslip.metrics.mistakes import Mistake, worst_labels
from coverslip.metrics.tasks.base import Recall, Recalls, Scores

_HEADLINE = {"auc": "AUC", "macro_f1": "macro F1", "accuracy": "accuracy", "balanced_accuracy": "balanced accuracy"}


@dataclass(frozen=True, eq=False)
class ClassAnswer:
    chances: dict[str, float]
    label: str  # what a report would say, which may be `UNCERTAIN`


@dataclass(frozen=True, eq=False, repr=False)
class ClassScores(Scores):
    answers: list[ClassAnswer]

    @staticmethod
    def answer(field: Field, sample: Sample, assay: Assay) -> ClassAnswer:
        assert field.probabilities and field.label
        return ClassAnswer(field.probabilities, field.label)

    def metrics(self, resamples: int = RESAMPLES) -> dict[str, Any]:
        return self._classified.report(self.groups, resamples)

    def headline(self, weights: np.ndarray) -> Measures:
        measured = self._classified.measures(weights)
        return {name: measured[key] for key, name in _HEADLINE.items()}

    def recalls(self) -> Recalls:
        rows = self.metrics(resamples=0)["classes"]
        pairs = zip(self.answers, self.samples, strict=True)
        wrong = Counter(answer.label for answer, sample in pairs if answer.label != sample.label)
        return Recalls({name: Recall(row["examples"], row["sensitivity"], wrong[name]) for name, row in rows.items()})

    def mistakes(self) -> list[Mistake]:
        return worst_labels(self.samples, [answer.chances for answer in self.answers])

    def amounts(self) -> np.ndarray:
        return np.array([list(answer.chances.values()) for answer in self.answers])

    @cached_property
    def _classified(self) -> Classified:
        names = [*self.assay.class_names, UNCERTAIN]
        truth = np.array([self.assay.class_names.index(sample.label or "") for sample in self.samples])
        decided = np.array([names.index(answer.label) for answer in self.answers])
        return Classified(self.assay, self.amounts(), truth, decided)
