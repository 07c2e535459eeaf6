"""The objects in one field. Labels, predictions and corrections all use this type."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from coverslip.core import geometry

Outline = list[list[np.ndarray]]
"""An object's parts. A part is its outer ring, then its holes; a ring is an (n, 2) array of x, y."""


EMBEDDINGS = "embeddings"  # its key in `Findings.data`
_NOT_GIVEN = np.empty(0)
_BY_TYPE = "U8"


class By(StrEnum):
    """Who marked an object, or gave a field its class."""

    MODEL = "model"
    REVIEWER = "reviewer"


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """One row per object, in pixels of the upright, full-size image. Index it like an array.

    A point label is a box with no extent. Unless they are given, the ids count from 0, and each
    object is the model's and is counted.

        sure = findings[findings.scores >= 0.8]
    """

    classes: tuple[str, ...]
    boxes: np.ndarray  # (n, 4): x0, y0, x1, y1
    labels: np.ndarray  # (n,): index into `classes`
    scores: np.ndarray  # (n,): 1 for a label
    class_scores: np.ndarray | None = None  # (n, classes), from a model
    outlines: tuple[Outline | None, ...] | None = None
    ids: np.ndarray = field(default_factory=lambda: _NOT_GIVEN)  # (n,): the same in every version of a case
    counted: np.ndarray = field(default_factory=lambda: _NOT_GIVEN)  # (n,): whether it counts, if its field does
    by: np.ndarray = field(default_factory=lambda: _NOT_GIVEN)  # (n,): a value of `By`
    data: Mapping[str, np.ndarray] = field(default_factory=dict)  # further columns

    def __post_init__(self) -> None:
        rows = len(self.labels)
        if self.ids is _NOT_GIVEN:
            object.__setattr__(self, "ids", np.arange(rows))
        if self.counted is _NOT_GIVEN:
            object.__setattr__(self, "counted", np.ones(rows, bool))
        if self.by is _NOT_GIVEN:
            object.__setattr__(self, "by", np.full(rows, By.MODEL.value, _BY_TYPE))
        self._check_shapes(rows)

    def _check_shapes(self, rows: int) -> None:
        shapes: dict[str, tuple[int, ...]] = dict.fromkeys(("labels", "scores", "ids", "counted", "by"), (rows,))
        shapes["boxes"] = (rows, 4)
        if self.class_scores is not None:
            shapes["class_scores"] = (rows, len(self.classes))
        for name, shape in shapes.items():
            if getattr(self, name).shape != shape:
                raise ValueError(f"{name} must have the shape {shape}, and has {getattr(self, name).shape}")
        for name, column in (("outlines", self.outlines), *self.data.items()):
            if column is not None and len(column) != rows:
                raise ValueError(f"{name} must have {rows} rows, and has {len(column)}")

    @classmethod
    def labelled(
        cls,
        classes: Sequence[str],
        boxes: ArrayLike = (),
        labels: ArrayLike = (),
        outlines: Sequence[Outline | None] = (),
    ) -> Findings:
        """Objects that are known rather than predicted. With only `classes`, an empty field."""
        indices = np.asarray(labels, dtype=np.intp)
        return cls(
            tuple(classes),
            np.asarray(boxes, dtype=float).reshape(-1, 4),
            indices,
            np.ones(len(indices)),
            outlines=tuple(outlines) if any(outlines) else None,
        )

    @classmethod
    def predicted(
        cls, classes: Sequence[str], boxes: np.ndarray, scores: np.ndarray, outlines: Sequence[Outline | None] = ()
    ) -> Findings:
        """Objects that each take their most probable class. `scores` has a column per class."""
        return cls(tuple(classes), boxes, scores.argmax(axis=1), scores.max(axis=1), scores, tuple(outlines) or None)

    @classmethod
    def joined(cls, parts: Sequence[Findings]) -> Findings:
        """The rows of one or more findings with the same classes. Each keeps its id.

        A part that lacks a column of `data` gets NaN there, or zeros if the column is not of floats.
        """
        parts = [part for part in parts if len(part)] or parts[:1]
        if len(parts) == 1:
            return parts[0]
        examples = {name: column for part in parts for name, column in part.data.items()}
        class_scores = [part.class_scores for part in parts if part.class_scores is not None]
        outlined = any(part.outlines for part in parts)
        outlines = [part.outline(row) for part in parts for row in range(len(part))] if outlined else []
        return cls(
            parts[0].classes,
            np.concatenate([part.boxes for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate(class_scores) if len(class_scores) == len(parts) else None,
            tuple(outlines) if any(outlines) else None,
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.counted for part in parts]),
            np.concatenate([part.by for part in parts]),
            {name: np.concatenate([part._column(name, like) for part in parts]) for name, like in examples.items()},
        )

    def _column(self, name: str, like: np.ndarray) -> np.ndarray:
        if name in self.data:
            return self.data[name]
        missing = np.nan if like.dtype.kind == "f" else 0
        return np.full((len(self), *like.shape[1:]), missing, like.dtype)

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        counts = [f"{count} {name}" for name, count in zip(self.classes, self.counts(), strict=True) if count]
        return f"Findings({', '.join(counts) or 'none'})"

    def __getitem__(self, which: np.ndarray | slice | list[int]) -> Findings:
        rows = np.arange(len(self))[which]
        return Findings(
            self.classes,
            self.boxes[rows],
            self.labels[rows],
            self.scores[rows],
            None if self.class_scores is None else self.class_scores[rows],
            None if self.outlines is None else tuple(self.outlines[row] for row in rows),
            self.ids[rows],
            self.counted[rows],
            self.by[rows],
            {name: column[rows] for name, column in self.data.items()},
        )

    @property
    def names(self) -> list[str]:
        return [self.classes[label] for label in self.labels]

    @property
    def centers(self) -> np.ndarray:
        return geometry.centers(self.boxes)

    @property
    def is_point(self) -> np.ndarray:
        return (geometry.sizes(self.boxes) == 0).all(axis=1)

    @property
    def by_reviewer(self) -> np.ndarray:
        """Which objects a reviewer marked. Their scores are not the model's."""
        return self.by == By.REVIEWER.value

    @property
    def embeddings(self) -> np.ndarray | None:
        """One row per object, if the model gives them. Cells that look alike have rows that lie close."""
        return self.data.get(EMBEDDINGS)

    def outline(self, row: int) -> Outline | None:
        return self.outlines[row] if self.outlines else None

    def are(self, names: Sequence[str]) -> np.ndarray:
        """Which objects have one of the classes `names`."""
        wanted = np.zeros(len(self.classes), bool)
        wanted[[self.classes.index(name) for name in names]] = True
        return wanted[self.labels]

    def chance_of(self, names: Sequence[str]) -> np.ndarray:
        """Each object's score for being any of the classes `names`."""
        if self.class_scores is None:
            return self.scores * self.are(names)
        return self.class_scores[:, [self.classes.index(name) for name in names]].sum(axis=1)

    def surest_first(self) -> Findings:
        return self[np.argsort(-self.scores, kind="stable")]

    def counts(self) -> np.ndarray:
        """The number of objects of each class."""
        return np.bincount(self.labels, minlength=len(self.classes))

    def numbered(self) -> Findings:
        """With new ids, from 0."""
        return replace(self, ids=np.arange(len(self)))

    def marked_by(self, by: By) -> Findings:
        return replace(self, by=np.full(len(self), by.value, _BY_TYPE))

    def with_data(self, **columns: np.ndarray) -> Findings:
        return replace(self, data={**self.data, **columns})

    def rescored(self, class_scores: np.ndarray, classes: Sequence[str] | None = None) -> Findings:
        """The same objects, each with its most probable class by new scores."""
        return replace(
            self,
            classes=tuple(classes or self.classes),
            labels=class_scores.argmax(axis=1),
            scores=class_scores.max(axis=1),
            class_scores=class_scores,
        )

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> Findings:
        """Shift, scale, flip or turn by right angles. `move` maps an (n, 2) array of x, y."""
        first = move(self.boxes[:, :2])
        second = move(self.boxes[:, 2:])
        outlines = self.outlines and tuple(
            outline and [[move(ring) for ring in part] for part in outline] for outline in self.outlines
        )
        return replace(self, boxes=np.hstack([np.minimum(first, second), np.maximum(first, second)]), outlines=outlines)

    def shifted(self, x: float, y: float) -> Findings:
        return self.moved(lambda points: points + np.array([x, y]))

    def renamed(self, classes: Sequence[str], new_names: Mapping[str, str | None]) -> Findings:
        """Move to another list of classes. Several may merge; one without a new name is dropped."""
        index = {name: i for i, name in enumerate(classes)}
        target = np.array([index.get(new_names.get(name) or "", -1) for name in self.classes], dtype=np.intp)
        if self.class_scores is not None:
            merged = self.class_scores @ (target[:, None] == np.arange(len(classes)))
            return self.rescored(merged, classes)
        kept = self[target[self.labels] >= 0]
        return replace(kept, classes=tuple(classes), labels=target[kept.labels])
