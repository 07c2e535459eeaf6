"""The map that `--regions` adds to the fields of another model, and the scale that it is made at."""

from dataclasses import replace

import numpy as np

from coverslip.core import geometry
from coverslip.core.errors import UnreadableError
from coverslip.core.field import Field, Reason
from coverslip.images.photo import Photo
from coverslip.images.survey import Survey
from coverslip.inference.judging import Judge, damaged
from coverslip.inference.region_model import Mapped, view_of


def photo_with_map(field: Field, photo: Photo, judge: Judge) -> Field:
    if not judge.regions:
        return field
    trained = judge.regions.card.preprocessing
    scale = None
    if trained.mpp and (mpp := field.mpp or judge.options.mpp):
        scale = trained.mpp / mpp
    elif trained.mpp and (mpp := _apparent_pixel_size(judge, photo)):
        scale = max(trained.mpp / mpp, trained.zoom)  # as in `view_of`, a guess enlarges nothing
    mapped = judge.regions.in_photo(photo, view_of(photo, trained, scale))
    return _with(replace(field, mpp=field.mpp or judge.options.mpp), mapped)


def slide_field_with_map(field: Field, survey: Survey, judge: Judge) -> Field:
    """Classified fields overlap, so each is mapped in its own cell of the grid."""
    if not judge.regions or field.reason is Reason.DAMAGED:
        return field
    trained = judge.regions.card.preprocessing
    mpp = judge.options.mpp or _apparent_pixel_size(judge, None)
    as_one_field = trained.scale_of_field(*judge.reader.grid_field(judge.options.slide_scale))
    [cell] = survey.numbers_at(geometry.centers(np.array([field.box]))).tolist()
    try:
        scale = trained.mpp / mpp if trained.mpp and mpp else as_one_field
        return _with(field, judge.regions.in_slide(survey, survey.region(cell), scale))
    except UnreadableError as error:
        return damaged(field, error)


def _with(field: Field, mapped: Mapped) -> Field:
    regions, appearance = mapped
    unfit = appearance.foreign or appearance.grey or appearance.fault in (Reason.DARK, Reason.BLURRED)
    tissue = None if field.tissue is None else regions.tissue  # so that a report has one area of tissue, not two
    return replace(field, regions=replace(regions, unfit=unfit), tissue=tissue)


def _apparent_pixel_size(judge: Judge, photo: Photo | None) -> float | None:
    """By the scale that the case's own model was given or has measured. It may be only an estimate."""
    options = judge.options
    if not (judge.model and (trained := judge.model.card.preprocessing).mpp):
        return None
    if options.slide_scale:
        return trained.mpp / options.slide_scale
    if photo and options.rescales:
        return trained.mpp / (trained.scale_of_field(photo.width, photo.height) * options.enlargement)
    return None
