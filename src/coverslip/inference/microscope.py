"""What `adapt` has learnt of a lab's microscope. It is a part of the model's card."""

from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from coverslip.core.findings import Findings
from coverslip.core.probability import softmax
from coverslip.core.schema import Schema
from coverslip.images.stain import StainChange

_LEAST_CHANCE = 1e-4
_SURE = 0.7


class Retyping(Schema):
    """Moves each cell's chances among a few outcomes, by its embedding. Every other class keeps its score."""

    outcomes: list[str | None] = Field(min_length=2)  # classes, and None for "no cell"
    weights: list[list[float]]  # a row for each outcome: for the embedding, and then a constant
    unconfirmed: list[str] = Field(default_factory=list)  # classes that were only ever corrected away

    @model_validator(mode="after")
    def _has_a_row_for_each(self) -> Self:
        if len(self.weights) != len(self.outcomes) or len({len(row) for row in self.weights}) != 1:
            raise ValueError("weights: must have one row for each outcome, all of one length")
        return self

    @cached_property
    def _matrix(self) -> np.ndarray:
        return np.array(self.weights)

    def __call__(self, found: Findings) -> Findings:
        if found.embeddings is None or found.class_scores is None:
            return found
        before = chances_of(found, self.outcomes)
        shifts = np.nan_to_num(with_constant(found.embeddings) @ self._matrix.T)  # an untyped object has NaN
        after = softmax(np.log(before) + shifts) * before.sum(axis=1, keepdims=True)
        scores = found.class_scores.copy()
        for column, name in enumerate(self.outcomes):
            if name is not None:
                scores[:, found.classes.index(name)] = after[:, column]
        for name in self.unconfirmed:  # with no true cell of it to learn from, it would be lost altogether
            sure = found.chance_of([name]) >= _SURE
            scores[sure] = found.class_scores[sure]
        return found.rescored(scores.clip(max=1))


class Camera(Schema):
    """The pixel size of the lab's photographs of one size."""

    width: int
    height: int
    mpp: float = Field(gt=0)


class Microscope(Schema):
    parent: str  # the name of the model that was adapted
    enlargement: float = Field(default=1, gt=0)  # the size of cells in a photograph that is taken as one field
    camera: Camera | None = None
    stain: StainChange = Field(default_factory=StainChange)  # from the lab's to the model's
    retyping: Retyping | None = None
    sensitivity_measured: bool = False  # whether enough abnormal cells were reviewed to show what it flags here


def chances_of(found: Findings, outcomes: list[str | None]) -> np.ndarray:
    """A column for each outcome."""
    no_cell = 1 - found.chance_of(found.classes)
    columns = [no_cell if name is None else found.chance_of([name]) for name in outcomes]
    return np.maximum(np.column_stack(columns), _LEAST_CHANCE)


def with_constant(embeddings: np.ndarray) -> np.ndarray:
    """Each row at a length of 1, and with a 1 at its end."""
    lengths = np.linalg.norm(embeddings.astype(float), axis=1, keepdims=True)
    return np.hstack([embeddings / np.maximum(lengths, 1e-9), np.ones((len(embeddings), 1))])
