"""The mistakes that say most about a model, or about its labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from coverslip.core import geometry
from coverslip.datasets.dataset import Sample
from coverslip.metrics.detection import Judged

_NEAR = 0.3  # the IoU from which a finding shows that the model suspected a label


class Kind(Enum):
    WRONG_CLASS = auto()
    UNLABELLED = auto()
    MISSED = auto()


@dataclass(frozen=True, eq=False)
class Mistake:
    kind: Kind
    field: int
    box: np.ndarray | None  # None where the whole image was given the wrong class
    labelled: str | None
    found: str | None
    score: float


def worst_findings(fields: Sequence[Judged], each_kind: int = 18) -> list[Mistake]:
    """The surest wrong findings, and the missed labels that the model suspected least."""
    mistakes = [mistake for index, field in enumerate(fields) for mistake in _mistakes(index, field)]
    worst = []
    for kind in Kind:
        of_kind = [mistake for mistake in mistakes if mistake.kind is kind]
        of_kind.sort(key=lambda mistake: mistake.score, reverse=kind is not Kind.MISSED)
        worst += of_kind[:each_kind]
    return worst


def worst_labels(samples: Sequence[Sample], chances: Sequence[Mapping[str, float]], most: int = 24) -> list[Mistake]:
    """A classifier's surest wrong answers."""
    mistakes = []
    for index, (sample, answer) in enumerate(zip(samples, chances, strict=True)):
        found = max(answer, key=answer.__getitem__)
        if found != sample.label:
            region = sample.findings.boxes[0] if len(sample.findings) else None
            mistakes.append(Mistake(Kind.WRONG_CLASS, index, region, sample.label, found, answer[found]))
    return sorted(mistakes, key=lambda mistake: -mistake.score)[:most]


def _mistakes(index: int, field: Judged) -> Iterator[Mistake]:
    counted = field.counted
    true_labels = field.true_labels
    names = (*counted.classes, None)
    for row in np.flatnonzero(true_labels != counted.labels):
        labelled = names[true_labels[row]]
        kind = Kind.WRONG_CLASS if labelled else Kind.UNLABELLED
        yield Mistake(kind, index, counted.boxes[row], labelled, names[counted.labels[row]], counted.scores[row])
    for row in field.missed:
        near = geometry.iou(field.truth.boxes[[row]], field.found.boxes)[0] > _NEAR
        suspicion = field.found.scores[near].max(initial=0)
        yield Mistake(Kind.MISSED, index, field.truth.boxes[row], names[field.truth.labels[row]], None, suspicion)
