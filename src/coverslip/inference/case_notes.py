"""What bears on a whole case: the user's choices, its scale and its stain."""

import math
from collections.abc import Iterator, Sequence

from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.core.notes import Note, NoteCode
from coverslip.images.stain import Stain
from coverslip.inference.judging import Judge, Judged
from coverslip.inference.model import Model
from coverslip.inference.two_stage import measured_scale

_FAR_OFF = math.log(1.4)
_MOST_MEASURED = 200  # fields


def notes_on(judged: Judged, measures: bool) -> list[Note]:
    """`measures` is whether the report gives sizes."""
    judge = judged.judge
    counted = [field for field in judged.fields if field.reason is None]
    notes = list(_of_choices(counted, judge, measures, any(field.region for field in judged.fields)))
    if judge.model and counted:
        notes += _of_model(counted, judge, judge.model, judged.stain)
    return notes


def _of_choices(counted: Sequence[Field], judge: Judge, measures: bool, of_a_slide: bool) -> Iterator[Note]:
    options = judge.options
    if unfit := sum(bool(field.unfit) for field in counted):
        yield Note(NoteCode.KEPT_UNFIT, {"count": unfit, "fields": len(counted)})
    if options.min_score is not None:
        yield Note(NoteCode.MIN_SCORE, {"score": options.min_score})
    if of_a_slide:  # its report describes its grid
        return
    known = next((field.mpp for field in counted if field.mpp), None)
    from_pixel_size = options.mpp and judge.model and judge.model.card.preprocessing.mpp
    if options.scale is not None and not from_pixel_size:
        yield Note(NoteCode.SCALE_GIVEN, {"scale": options.scale * options.enlargement})
    if options.mpp is not None:
        yield Note(NoteCode.PIXEL_SIZE_GIVEN, {"mpp": options.mpp})
    elif options.scale is None and measures and known:
        yield Note(NoteCode.PIXEL_SIZE_OF_MODEL, {"mpp": known})
    if measures and not known and judge.model and judge.model.card.preprocessing.mpp_estimated:
        yield Note(NoteCode.ESTIMATED_PIXEL_SIZE)


def _of_model(counted: Sequence[Field], judge: Judge, model: Model, stain: Stain | None) -> Iterator[Note]:
    if judge.options.enlargement != 1:
        yield Note(NoteCode.RESCALED, {"scale": judge.options.enlargement})
    sampled = counted[:: math.ceil(len(counted) / _MOST_MEASURED)]
    some = [field.findings for field in sampled if len(field.findings) and not field.unfit]
    if some and (scale := measured_scale(Findings.joined(some))):
        error = (model.scale_spread or 0) / math.sqrt(len(some))
        if abs(math.log(scale)) > max(_FAR_OFF, 3 * error):
            yield Note(NoteCode.OFF_SCALE, {"scale": round(scale, 2)})
    if model.card.stains and stain and stain not in model.card.stains.measured:
        yield Note(NoteCode.UNFAMILIAR_STAIN)
    if judge.assay.screening and model.card.microscope and not model.card.microscope.sensitivity_measured:
        yield Note(NoteCode.ADAPTED)
    if not model.profiles:
        yield Note(NoteCode.SPECIMEN_UNCHECKED)
