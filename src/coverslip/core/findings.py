"""The objects in one field. Labels, predictions and corrections all use this type."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from coverslip.core import geometry

Outline = list[list[np.ndarray]]
"""An object's parts. A part is its outer ring, then its holes; a ring is an (n, 2) array of x, y."""


@dataclass(frozen=True, eq=False)
class Findings:
    """One row per object, in pixels of the upright, full-size image. Index it like an array.

    A point label is a box with no extent.
    """

    classes: tuple[str, ...]
    boxes: np.ndarray  # (n, 4): x0, y0, x1, y1
    labels: np.ndarray  # (n,): index into `classes`
    scores: np.ndarray  # (n,): 1 for a label
    class_scores: np.ndarray | None = None  # (n, classes), from a model
    outlines: tuple[Outline | None, ...] | None = None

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
        """The rows of one or more findings with the same classes."""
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
        )

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: np.ndarray | slice | list[int]) -> Findings:
        rows = np.arange(len(self))[which]
        return Findings(
            self.classes,
            self.boxes[rows],
            self.labels[rows],
            self.scores[rows],
            None if self.class_scores is None else self.class_scores[rows],
            None if self.outlines is None else tuple(self.outlines[row] for row in rows),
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

    def outline(self, row: int) -> Outline | None:
        return self.outlines[row] if self.outlines else None

    def are(self, names: Sequence[str]) -> np.ndarray:
        """Which objects have one of the classes `names`."""
        return np.isin(self.labels, [self.classes.index(name) for name in names])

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

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> Findings:
        """Shift, scale, flip or turn by right angles. `move` maps an (n, 2) array of x, y."""
        a, b = move(self.boxes[:, :2]), move(self.boxes[:, 2:])
        outlines = self.outlines and tuple(
            outline and [[move(ring) for ring in part] for part in outline] for outline in self.outlines
        )
        return replace(self, boxes=np.hstack([np.minimum(a, b), np.maximum(a, b)]), outlines=outlines)

    def shifted(self, x: float, y: float) -> Findings:
        return self.moved(lambda points: points + np.array([x, y]))

    def renamed(self, classes: Sequence[str], new_names: Mapping[str, str | None]) -> Findings:
        """Move to another list of classes. Several may merge; one without a new name is dropped."""
        index = {name: i for i, name in enumerate(classes)}
        target = np.array([index.get(new_names.get(name) or "", -1) for name in self.classes], dtype=np.intp)
        if self.class_scores is not None:
            merged = self.class_scores @ (target[:, None] == np.arange(len(classes)))
            return Findings.predicted(classes, self.boxes, merged, self.outlines or ())
        kept = self[target[self.labels] >= 0]
        return replace(kept, classes=tuple(classes), labels=target[kept.labels])
