"""The mistakes that say most about a model, or about its labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from coverslip.core import geometry
from coverslip.datasets.dataset import Sample
from coverslip.metrics.detection import Judged

WRONG_CLASS, UNLABELLED, MISSED = "Given the wrong class", "Counted where there is no label", "Missed"


@dataclass(frozen=True, eq=False)
class Mistake:
    kind: str
    field: int
    box: np.ndarray
    labelled: str | None
    found: str | None
    score: float


def worst_mistakes(fields: Sequence[Judged], each_kind: int = 18) -> list[Mistake]:
    """The surest wrong findings, and the missed labels that the model suspected least."""
    mistakes = [mistake for index, field in enumerate(fields) for mistake in _mistakes(index, field)]
    mistakes.sort(key=lambda mistake: mistake.score if mistake.kind == MISSED else -mistake.score)
    return [
        m for kind in (WRONG_CLASS, UNLABELLED, MISSED) for m in [m for m in mistakes if m.kind == kind][:each_kind]
    ]


def worst_labels(samples: Sequence[Sample], chances: Sequence[Mapping[str, float]], most: int = 24) -> list[Mistake]:
    """A classifier's surest wrong answers."""
    mistakes = []
    for index, (sample, answer) in enumerate(zip(samples, chances, strict=True)):
        if (found := max(answer, key=answer.__getitem__)) != sample.label:
            box = np.array([*sample.findings.boxes, (0, 0, sample.header.width, sample.header.height)])[0]
            mistakes.append(Mistake(WRONG_CLASS, index, box, sample.label, found, answer[found]))
    return sorted(mistakes, key=lambda mistake: -mistake.score)[:most]


def _mistakes(index: int, field: Judged) -> Iterator[Mistake]:
    counted, true_labels = field.counted, field.true_labels
    names = (*counted.classes, None)
    for row in np.flatnonzero(true_labels != counted.labels):
        labelled = names[true_labels[row]]
        kind = WRONG_CLASS if labelled else UNLABELLED
        yield Mistake(kind, index, counted.boxes[row], labelled, names[counted.labels[row]], counted.scores[row])
    for row in field.missed:
        near = geometry.iou(field.truth.boxes[[row]], field.found.boxes)[0] > 0.3
        suspicion = field.found.scores[near].max(initial=0)
        yield Mistake(MISSED, index, field.truth.boxes[row], names[field.truth.labels[row]], None, suspicion)
