"""The scale at which a slide is read."""

from coverslip.core.errors import CoverslipError
from coverslip.images.slide import Slide
from coverslip.inference.judging import Judge


def at_scale_of(slide: Slide, judge: Judge) -> Judge:
    """The judge, with the scale and pixel size that hold for this slide."""
    scale = judge.options.scale
    mpp = judge.options.mpp or slide.mpp
    if judge.model is None:
        return judge.at(scale, mpp)
    own = judge.model.card.preprocessing.mpp
    if scale:
        return judge.at(scale, mpp or (own and own / scale))
    if own and mpp:
        return judge.at(own / mpp, mpp)
    if own:
        raise CoverslipError(
            f"{slide.path} does not say how large its pixels are. Give its microns per pixel with --mpp."
        )
    here = f"A pixel of this slide is {mpp:.3g} µm." if mpp else "The slide does not give its own (--mpp) either."
    raise CoverslipError(
        f'The model "{judge.model.card.name}" does not know its pixel size, which {slide.path} must be read at. {here} '
        "Give --scale: a cell's width in this slide's pixels, divided by its width in the model's training images."
    )
