"""Sets a reviewer's answers beside what a model finds in the same fields."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coverslip.core.findings import Findings
from coverslip.inference.adapting.material import ReadField, matches
from coverslip.inference.adapting.retyping import Examples
from coverslip.inference.counting import CANDIDATE_SCORE


@dataclass(frozen=True, eq=False)
class Answered:
    examples: Examples
    rest: Findings  # likely cells that have no answer
    reviewed: np.ndarray  # which examples lie in fully reviewed fields
    missed: list[tuple[str, bool]]  # her cells where the model sees nothing at all: the class, and the same


def answered(fields: Sequence[ReadField], radius: float) -> Answered:
    """`fields` are one or more. In a fully reviewed one, whatever she did not mark is no cell."""
    found = []
    answers: list[str | None] = []
    places = []
    rest = []
    missed = []
    for number, field in enumerate(fields):
        objects = field.objects
        given = field.source.answers or objects[:0]
        rows = matches(given, objects, radius)
        missed += [(name, field.source.reviewed) for name in given[(rows < 0) & given.counted].names]
        said = [name if counted else None for name, counted in zip(given.names, given.counted, strict=True)]
        answers += [answer for answer, row in zip(said, rows, strict=True) if row >= 0]
        rows = rows[rows >= 0]
        likely = objects.counted | (objects.chance_of(objects.classes) >= CANDIDATE_SCORE)
        others = np.setdiff1d(np.flatnonzero(likely), rows)
        if field.source.reviewed:
            answers += [None] * len(others)
            rows = np.concatenate([rows, others])
        else:
            rest.append(objects[others])
        found.append(objects[rows])
        places += [number] * len(rows)
    examples = Examples(Findings.joined(found), np.array(answers, object), np.array(places, int))
    reviewed = np.array([fields[number].source.reviewed for number in places], bool)
    return Answered(examples, Findings.joined(rest or [found[0][:0]]), reviewed, missed)
