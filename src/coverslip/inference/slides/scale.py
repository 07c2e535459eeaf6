"""The scale at which a slide is read."""

from dataclasses import replace
from functools import partial

import numpy as np

from coverslip.core import geometry
from coverslip.core.errors import CoverslipError
from coverslip.images.photo import Photo
from coverslip.images.slide import Slide
from coverslip.images.survey import Survey
from coverslip.inference.judging import Judge
from coverslip.inference.scaling import PROBES, Probe, measure, rescaled, spread_evenly
from coverslip.inference.slides.scanner import LEAST_STAINED


def at_pixel_size_of(slide: Slide, judge: Judge) -> Judge:
    """The judge, with the scale that the user or the file gives. One that measures the scale can do without."""
    options = judge.options
    mpp = options.mpp or slide.mpp
    if judge.model is None:
        return judge.at(options.scale, mpp)
    trained = judge.model.card.preprocessing
    if options.scale:
        exact = None if trained.mpp_estimated else trained.mpp
        return judge.at(options.scale, mpp or (exact and exact / options.scale))
    if trained.mpp and mpp:
        rescales = options.rescales and judge.model.rescales(judge.assay, mpp)
        return replace(judge, options=replace(options, scale=trained.mpp / mpp, mpp=mpp, rescales=rescales))
    if options.rescales:
        return judge.at(1, mpp)
    if trained.mpp:
        raise _no_pixel_size(slide)
    here = f"A pixel of this slide is {mpp:.3g} µm." if mpp else "The slide does not give its own (--mpp) either."
    raise CoverslipError(
        f'The model "{judge.model.card.name}" does not know its pixel size, which {slide.path} must be read at. {here} '
        "Give --scale: a cell's width in this slide's pixels, divided by its width in the model's training images."
    )


def at_measured_scale(survey: Survey, judge: Judge) -> Judge:
    if not (judge.options.rescales and (probes := tissue_probes(survey))):
        return judge
    if not judge.options.mpp and measure(judge, probes)[0] is None:
        raise _no_pixel_size(survey.slide)
    return rescaled(judge, probes)


def tissue_probes(survey: Survey, count: int = PROBES) -> list[Probe]:
    """Fields from all over the slide, out of the more stained half."""
    numbers = np.flatnonzero(survey.stained >= LEAST_STAINED)
    if len(numbers) > count:
        numbers = numbers[survey.stained.flat[numbers] >= np.median(survey.stained.flat[numbers])]
    return [partial(_field_around, survey, number) for number in spread_evenly(numbers.tolist(), count)]


def _field_around(survey: Survey, number: int, judge: Judge) -> tuple[Photo, Judge]:
    slide = survey.slide
    scale = judge.options.slide_scale
    whole = np.array([slide.width, slide.height])
    extent = np.minimum(judge.reader.grid_field(scale), whole).round()
    middle = geometry.centers(np.array([survey.region(number)])).clip(extent / 2, whole - extent / 2)
    columns, rows = np.maximum(extent * min(1, judge.reader.zoom(scale)), 1).round().astype(int).tolist()
    pixels = slide.read(geometry.around(middle, extent)[0].tolist(), (columns, rows), survey.glass.tolist())
    return Photo(pixels, int(extent[0]), int(extent[1])), judge


def _no_pixel_size(slide: Slide) -> CoverslipError:
    return CoverslipError(f"{slide.path} does not say how large its pixels are. Give its microns per pixel with --mpp.")
