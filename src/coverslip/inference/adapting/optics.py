"""The scale and the stain of a lab's microscope."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coverslip.core.errors import UnreadableError
from coverslip.core.progress import silent
from coverslip.files.parallel import each
from coverslip.images.stain import Stain, StainChange
from coverslip.inference.adapting.material import LabField
from coverslip.inference.judging import Judge
from coverslip.inference.object_model import ObjectModel
from coverslip.inference.scaling import Probe, measure, rescaled, spread_evenly

_SAMPLED = 16  # fields
_STAIN_ROUNDS = 3  # the three numbers of a stain sway each other


def stain_change(fields: Sequence[LabField], judge: Judge) -> StainChange:
    """On top of any that the model makes. A stain that it can read already is left as it is."""
    model = judge.model
    assert isinstance(model, ObjectModel)
    if not (stains_known := model.card.stains):
        return StainChange()

    def small_view(field: LabField) -> np.ndarray | None:
        try:
            photo, own = field.photo(judge)
        except UnreadableError:
            return None
        return np.ascontiguousarray(model.view(photo, own.options).pixels[::4, ::4])

    views = [view for view in each(small_view, spread_evenly(fields, _SAMPLED), "", silent) if view is not None]
    change = StainChange()
    for attempt in range(_STAIN_ROUNDS):
        stains = [stain for view in views if (stain := Stain.of(change(view)))]
        if not stains or (not attempt and Stain.typical(stains) in stains_known.measured):
            break
        change = change.then(stains_known.usual.way_in(Stain.typical(stains)))
    return change


def enlargement(fields: Sequence[LabField], judge: Judge, normal: bool) -> float:
    """How many times as large the lab's cells are as the judge takes them to be.

    Abnormal nuclei are large. So unless the cases are known to be normal, a screening model goes by the case
    whose cells are smallest.
    """
    if not fields or not judge.model or judge.model.scale_spread is None:
        return 1
    free = replace(judge, options=replace(judge.options, rescales=True))
    cases = sorted({field.case for field in fields})
    if judge.assay.screening and not normal and len(cases) > 1:
        by_case = [[field for field in fields if field.case == case] for case in cases]
        fields = min(by_case, key=lambda own: measure(free, _probes(own, 4))[0] or math.inf)
    return rescaled(free, _probes(fields, _SAMPLED)).options.enlargement


def _probes(fields: Sequence[LabField], count: int) -> list[Probe]:
    return [field.photo for field in spread_evenly(fields, count)]
