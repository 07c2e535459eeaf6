"""Measures how large a case's cells appear, and reads the case at that scale."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from coverslip.core.errors import UnreadableError
from coverslip.core.field import Reason
from coverslip.core.findings import Findings
from coverslip.core.progress import silent
from coverslip.files.parallel import each
from coverslip.images.photo import Photo
from coverslip.inference.fitness import Appearance
from coverslip.inference.judging import Judge
from coverslip.inference.two_stage import measured_scale

Item = TypeVar("Item")
Probe = Callable[[Judge], tuple[Photo, Judge]]  # reads one field, and gives the judge at that field's own scale

PROBES = 6  # fields of a case that its scale is measured on
_ROUNDS = 3  # a measurement is surest near a scale of 1, so each round starts from the last
_LEAST_ERROR = 0.15  # in the log of the scale. Cells differ by this much between patients.
_SETTLED = 0.07  # once a case is rescaled at all, it is measured again until it changes less than this
_SWINGS = 0.5  # of a step. Rounds that overshoot by less than this settle by themselves.
_FEWEST_CELLS = 4
_CHECKED = 3  # fields that show whether a case may be rescaled
_SMALLEST, _LARGEST = 0.25, 4


def spread_evenly(items: Sequence[Item], count: int = PROBES) -> list[Item]:
    places = np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)
    return [items[place] for place in places]


def rescaled(judge: Judge, probes: Sequence[Probe]) -> Judge:
    """The judge at the scale of the cells, if it may choose one and they are surely off its own."""
    if not judge.options.rescales:
        return judge
    given = judge
    last_step = 0.0  # this and `off` are logs
    last_off = 0.0
    for attempt in range(_ROUNDS):
        factor, error = measure(judge, probes)
        if not factor or abs(math.log(factor)) < (_SETTLED if attempt else max(_LEAST_ERROR, 2 * error)):
            break
        off = math.log(factor)
        # After a step that went much too far, a whole step back would do so again. The scale lies in between.
        step = last_step * off / (last_off - off) if last_off and off / last_off < -_SWINGS else off
        enlargement = float(np.clip(judge.options.enlargement * math.exp(step), _SMALLEST, _LARGEST))
        last_step = math.log(enlargement / judge.options.enlargement)
        last_off = off
        judge = replace(judge, options=replace(judge.options, enlargement=round(enlargement, 2)))
    if judge is given:
        return given
    # Blurred cells look large, and another specimen's cells tell nothing of the scale.
    blurred = _mostly(given, probes, lambda appearance: appearance.fault is Reason.BLURRED)
    return given if blurred or _mostly(judge, probes, lambda appearance: appearance.foreign) else judge


def _mostly(judge: Judge, probes: Sequence[Probe], holds: Callable[[Appearance], bool]) -> bool:
    def holds_of(probe: Probe) -> bool:
        try:
            photo, own = probe(judge)
        except UnreadableError:
            return False
        empty = own.reader.empty_field("", photo.width, photo.height)
        return holds(own.reader.read(empty, photo, own.options, False).appearance)

    answers = list(each(holds_of, spread_evenly(probes, _CHECKED), "", silent))
    return 2 * sum(answers) > len(answers)


def measure(judge: Judge, probes: Sequence[Probe]) -> tuple[float | None, float]:
    """How many times as large the cells appear as the judge expects, and the standard error of its log."""
    model = judge.model
    assert model

    def cells_of(probe: Probe) -> Findings | None:
        try:
            photo, own = probe(judge)
            return model.sized_cells(photo, own.options)
        except UnreadableError:  # the analysis itself reports it
            return None

    found = [cells for cells in each(cells_of, probes, "", silent) if cells]
    if sum(map(len, found)) < _FEWEST_CELLS:
        return None, math.inf
    return measured_scale(Findings.joined(found)), (model.scale_spread or 0) / math.sqrt(len(found))
