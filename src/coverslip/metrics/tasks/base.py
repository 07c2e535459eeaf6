"""What `evaluate`, `compare` and `train` need to know of a task's scores."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core.errors import CoverslipError
from coverslip.core.field import Field, Reason
from coverslip.datasets.dataset import Sample
from coverslip.metrics.bootstrap import RESAMPLES, Groups, Measures
from coverslip.metrics.mistakes import Mistake

_NO_GROUPING = "This kind of model is scored in the classes that it learnt. Train one with --grouping."


@dataclass(frozen=True)
class Recall:
    examples: int
    share: float | None  # of them that was found
    wrong: int = 0  # findings that were given this name, and are something else


@dataclass(frozen=True)
class Recalls:
    """What a report goes by when it decides whether a class, or a group of flagged classes, is assessed."""

    classes: dict[str, Recall]
    flags: dict[str, Recall] = field(default_factory=dict)  # with `ALL_FLAGS` for all groups as one


@dataclass(frozen=True, eq=False, repr=False)
class Scores(ABC):
    """A model's answers on labelled images. Each list has one entry for each image or labelled region."""

    assay: Assay
    samples: list[Sample]
    answers: list[Any]  # as `answer` gives them
    unfit: list[Reason | None]  # why `analyze` would have left it out

    @classmethod
    def of(cls, assay: Assay, samples: Sequence[Sample], fields: Sequence[Field]) -> Self:
        answers = [cls.answer(field, sample, assay) for field, sample in zip(fields, samples, strict=True)]
        return cls(assay, list(samples), answers, [field.unfit for field in fields])

    @classmethod
    def joined(cls, parts: Sequence[Scores]) -> Self:
        samples = [sample for part in parts for sample in part.samples]
        answers = [answer for part in parts for answer in part.answers]
        unfit = [reason for part in parts for reason in part.unfit]
        return cls(parts[0].assay, samples, answers, unfit)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self.samples)} examples)"

    @property
    def groups(self) -> Groups:
        return [sample.group for sample in self.samples]

    def of_only(self, rows: Sequence[int]) -> Self:
        samples = [self.samples[row] for row in rows]
        answers = [self.answers[row] for row in rows]
        return replace(self, samples=samples, answers=answers, unfit=[self.unfit[row] for row in rows])

    def headline_figures(self) -> Measures:
        return self.headline(np.ones(len(self.samples)))

    @staticmethod
    @abstractmethod
    def answer(field: Field, sample: Sample, assay: Assay) -> Any:
        """What is kept of a field that the model has read, for scoring it against the sample's labels."""

    @classmethod
    def assay_for_grouping(cls, assay: Assay, grouping: str) -> Assay:
        """The assay to read fields by, for scores that will be `regrouped`. Refuses a grouping that cannot be."""
        raise CoverslipError(_NO_GROUPING)

    def regrouped(self, grouping: str) -> Self:
        """The same answers, with the classes of each group taken as one."""
        raise CoverslipError(_NO_GROUPING)

    @abstractmethod
    def metrics(self, resamples: int = RESAMPLES) -> dict[str, Any]:
        """The task's figures in `metrics.json`. Each entry of its `classes` has its number of `examples`."""

    @abstractmethod
    def headline(self, weights: np.ndarray) -> Measures:
        """The few figures that a comparison goes by, under any weighting of the samples. The first ranks."""

    @abstractmethod
    def recalls(self) -> Recalls: ...

    @abstractmethod
    def mistakes(self) -> list[Mistake]:
        """Those that are most worth a look."""

    @abstractmethod
    def amounts(self) -> np.ndarray:
        """How much of each class (columns) was found in each sample, to tell where models differ most."""
