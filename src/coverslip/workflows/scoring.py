"""A model's answers on labelled images, and the figures that follow. `evaluate` and `compare` share them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.assays.decisions import label_for
from coverslip.core.progress import Progress
from coverslip.datasets.dataset import Sample
from coverslip.datasets.regions import scale_of
from coverslip.files.parallel import each
from coverslip.images.photo import Photo, read_photo
from coverslip.inference.field_model import FieldModel
from coverslip.inference.model import Model
from coverslip.inference.object_model import ObjectModel
from coverslip.metrics.bootstrap import Measures
from coverslip.metrics.classification import Classified
from coverslip.metrics.detection import Judged, headline, measure
from coverslip.metrics.screening import measure_screening


@dataclass(frozen=True, eq=False)
class Decided:
    """A classifier's answer for one image or region."""

    chances: dict[str, float]
    label: str


@dataclass(frozen=True, eq=False)
class Scores:
    assay: Assay
    samples: list[Sample]
    answers: list[Any]  # a `Judged` for each sample, or a `Decided`

    def of_only(self, rows: Sequence[int]) -> Self:
        return replace(self, samples=[self.samples[i] for i in rows], answers=[self.answers[i] for i in rows])

    def metrics(self) -> dict[str, Any]:
        if self.assay.task == "classify":
            return self._classified.report([sample.group for sample in self.samples])
        screening = {"screening": measure_screening(self.answers, self.assay)} if self.assay.screening else {}
        return measure(self.answers, self.assay) | screening

    def headline(self, weights: np.ndarray) -> Measures:
        """The few figures that a comparison goes by, under any weighting of the samples. The first ranks."""
        if self.assay.task != "classify":
            return self._object_headline(weights)
        measured = self._classified.measures(weights)
        names = {"auc": "AUC", "macro_f1": "macro F1", "accuracy": "accuracy", "balanced_accuracy": "balanced accuracy"}
        return {name: measured[key] for key, name in names.items()}

    @cached_property
    def _object_headline(self) -> Any:
        return headline(self.answers, self.assay)

    @cached_property
    def _classified(self) -> Classified:
        names = self.assay.class_names
        truth = np.array([names.index(sample.label or "") for sample in self.samples])
        decided = [names.index(answer.label) if answer.label in names else len(names) for answer in self.answers]
        return Classified(
            self.assay, np.array([list(a.chances.values()) for a in self.answers]), truth, np.array(decided)
        )


def score(model: Model, samples: Sequence[Sample], assay: Assay, scale: float | None, progress: Progress) -> Scores:
    """`assay` is the model's, or the same screened by another grouping."""

    def judge(sample: Sample) -> Judged | Decided:
        return answer(model, sample, photo_of(model, sample, scale), assay, scale)

    return Scores(assay, list(samples), list(each(judge, samples, "Evaluating", progress)))


def photo_of(model: Model, sample: Sample, scale: float | None = None) -> Photo:
    return read_photo(sample.path, sample.header, model.pixels_needed(sample.header, _scale(model, sample, scale)))


def answer(model: Model, sample: Sample, photo: Photo, assay: Assay, scale: float | None = None) -> Judged | Decided:
    scale = _scale(model, sample, scale)
    if isinstance(model, FieldModel):
        chances = model.probabilities(model.answer(photo, scale, sample.findings))
        return Decided(chances, label_for(chances, model.card.thresholds))
    assert isinstance(model, ObjectModel)
    found = model.decide(model.find(photo, scale), assay)
    return Judged.of(found, found[found.counted], sample.findings, assay.point_radius)


def _scale(model: Model, sample: Sample, scale: float | None) -> float | None:
    """A window of a slide goes by its pixel size, or else pixel for pixel."""
    if sample.header.window and not scale:
        own = model.card.preprocessing.mpp
        return own / sample.header.mpp if own and sample.header.mpp else 1
    return scale_of(sample, scale) if isinstance(model, FieldModel) else scale


def regrouped(scores: Scores, grouping: str) -> Scores:
    """The same answers, with the classes of each group taken as one."""
    assay = scores.assay.grouped(grouping)
    names = {name: group for group, members in scores.assay.groupings[grouping].items() for name in members}
    return Scores(
        assay, scores.samples, [j.renamed(assay.class_names, names, assay.point_radius) for j in scores.answers]
    )
