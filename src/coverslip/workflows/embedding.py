"""The embedding of a cell that a reviewer drew, which the model had not found."""

from functools import partial

import numpy as np

from coverslip.cases.stored import StoredCase
from coverslip.core.errors import CoverslipError
from coverslip.core.field import Field
from coverslip.inference.judging import Judge
from coverslip.inference.object_model import ObjectModel
from coverslip.inference.scaling import rescaled, spread_evenly
from coverslip.inference.two_stage import TwoStageDetector
from coverslip.workflows.lab_fields import stored_picture


def at_scale_of(stored: StoredCase, judge: Judge) -> Judge:
    """The judge that analysed a case, at the scale that it then took the cells to have."""
    if scan := stored.result.scan:
        return judge.at(scan.scale, scan.mpp)
    readable = [field for field in stored.result.fields if not field.error]
    return rescaled(judge, [partial(stored_picture, stored, field) for field in spread_evenly(readable)])


def embedding_at(stored: StoredCase, judge: Judge, field: Field, center: np.ndarray) -> np.ndarray:
    """`judge` is from `at_scale_of`, and `center` is in the coordinates of the field's objects."""
    model = judge.model
    if not (isinstance(model, ObjectModel) and isinstance(detector := model.detector, TwoStageDetector)):
        raise CoverslipError("The model of this case does not tell which cells look alike.")
    photo, _ = stored_picture(stored, field, judge)
    in_field = center - field.box[:2]
    return detector.embed(model.view(photo, judge.options), in_field[None])[0]
