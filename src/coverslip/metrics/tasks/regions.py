"""The scores of a model that maps regions."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.datasets.dataset import Sample
from coverslip.metrics import areas
from coverslip.metrics.bootstrap import RESAMPLES, Measures, draws, with_intervals
from coverslip.metrics.mistakes import Kind, Mistake
from coverslip.metrics.tasks.base import Recall, Recalls, Scores

_WORST = 12  # of each kind of mistake


@dataclass(frozen=True, eq=False)
class MapAnswer:
    counted: Findings  # the connected regions that were found
    table: np.ndarray  # as `metrics.areas` has it
    mistakes: list[Mistake]  # the largest piece of each kind and class. Its score is its share of the image.


@dataclass(frozen=True, eq=False, repr=False)
class RegionScores(Scores):
    answers: list[MapAnswer]

    @staticmethod
    def answer(field: Field, sample: Sample, assay: Assay) -> MapAnswer:
        assert field.regions
        found, truth = areas.compared_shapes(field.regions, sample)
        image = sample.header.width * sample.header.height
        mistakes = []
        for name, own, labelled in zip(assay.class_names, found, truth, strict=True):
            if piece := areas.largest_part(own - labelled):
                mistakes.append(Mistake(Kind.UNLABELLED, 0, np.array(piece.bounds), None, name, piece.area / image))
            if piece := areas.largest_part(labelled - own):
                mistakes.append(Mistake(Kind.MISSED, 0, np.array(piece.bounds), name, None, piece.area / image))
        return MapAnswer(field.regions.as_findings(), areas.table_of(found, truth) / image, mistakes)

    def metrics(self, resamples: int = RESAMPLES) -> dict[str, Any]:
        def measure(weights: np.ndarray) -> list[Measures]:
            table = self._summed(weights)
            return [areas.mean_measures(table), *map(areas.measures, table)]

        examples = np.sum([sample.findings.counts() for sample in self.samples], axis=0).tolist()
        overall, *rows = with_intervals(measure, draws(self.groups, resamples))
        classes = zip(self.assay.class_names, examples, rows, strict=True)
        return {
            "overall": {"examples": sum(examples), **overall},
            "classes": {name: {"examples": count, **row} for name, count, row in classes},
        }

    def headline(self, weights: np.ndarray) -> Measures:
        measured = areas.mean_measures(self._summed(weights))
        return {"IoU": measured["iou"], "Dice": measured["dice"]}

    def recalls(self) -> Recalls:
        rows = self.metrics(resamples=0)["classes"]
        return Recalls({name: Recall(row["examples"], row["recall"]) for name, row in rows.items()})

    def mistakes(self) -> list[Mistake]:
        every = [replace(own, field=index) for index, answer in enumerate(self.answers) for own in answer.mistakes]
        every.sort(key=lambda mistake: -mistake.score)
        return [mistake for kind in Kind for mistake in [own for own in every if own.kind is kind][:_WORST]]

    def amounts(self) -> np.ndarray:
        return self._tables[:, :, areas.FOUND]

    def _summed(self, weights: np.ndarray) -> np.ndarray:
        return np.tensordot(weights, self._tables, 1)

    @cached_property
    def _tables(self) -> np.ndarray:
        return np.array([answer.table for answer in self.answers])
