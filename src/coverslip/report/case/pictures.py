"""The pictures of a report: where each comes from, its scale bar, and its JPEG."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from coverslip.cases.result import CaseResult
from coverslip.core.errors import UnreadableError
from coverslip.core.field import Field
from coverslip.core.progress import silent
from coverslip.files.parallel import each
from coverslip.images.preview import PREVIEW_PIXELS, cut_out, fitted, from_jpeg, jpeg
from coverslip.images.slide import MISSING, Slide
from coverslip.language import Language
from coverslip.report.case.blocks import Block, Box, Gallery, Picture, ScaleBar

_CUT_OUT_SIDE = 160
_FIELD_PIXELS = PREVIEW_PIXELS / 3
_LONGEST_BAR = 0.4  # of a picture's width


def scale_bar(pixels: float, mpp: float | None, language: Language) -> ScaleBar | None:
    """A round length, for a picture that shows so many `pixels` across."""
    if not mpp:
        return None
    longest = _LONGEST_BAR * pixels * mpp
    power = 10.0 ** math.floor(math.log10(longest))
    microns = max(step * power for step in (1, 2, 5) if step * power <= longest)
    label = f"{language.rounded(microns)} µm" if microns < 1000 else f"{language.rounded(microns / 1000)} mm"
    return ScaleBar(round(microns / (pixels * mpp), 4), label)


def can_be_pictured(field: Field, result: CaseResult) -> bool:
    return bool(field.preview or (result.slide and field.status != "unreadable" and not field.error))


def pictures_in(blocks: Iterable[Block]) -> list[Picture]:
    return [picture for block in blocks if isinstance(block, Gallery) for picture in block.pictures]


class Jpegs:
    """Cuts pictures from the fields' previews, or reads them from the slide. Each is made once."""

    def __init__(self, result: CaseResult) -> None:
        self._result = result
        self._made: dict[int, dict[Box, bytes]] = defaultdict(dict)

    def make(self, pictures: Iterable[Picture]) -> None:
        """Call before any of them is asked for. All that come from one field are made together."""
        wanted: dict[int, dict[Box, bool]] = defaultdict(dict)
        for picture in pictures:
            if not picture.jpeg and picture.box not in self._made[picture.number]:
                wanted[picture.number][picture.box] = picture.is_cut_out
        made = each(lambda number: self._of_field(number, wanted[number]), list(wanted), "", silent)
        for number, jpegs in zip(wanted, made, strict=True):
            self._made[number].update(jpegs)

    def __getitem__(self, picture: Picture) -> bytes:
        return picture.jpeg or self._made[picture.number][picture.box]

    def _of_field(self, number: int, boxes: dict[Box, bool]) -> dict[Box, bytes]:
        """`boxes` says of each whether it is a cut-out."""
        if slide := self._result.slide:
            return {
                box: picture_of(slide, box, _CUT_OUT_SIDE**2 if is_cut_out else _FIELD_PIXELS)
                for box, is_cut_out in boxes.items()
            }
        field = self._result.fields[number - 1]
        pixels = from_jpeg(field.preview) if field.preview else np.full((8, 8, 3), MISSING, np.uint8)
        made = {}
        for box, is_cut_out in boxes.items():
            left, top, right, _ = box
            if is_cut_out:
                made[box] = cut_out(pixels, (left, top, right - left), field.width, _CUT_OUT_SIDE)
            else:
                made[box] = jpeg(fitted(pixels, _FIELD_PIXELS), 75)
        return made


def picture_of(slide: Slide, box: Box, most_pixels: float) -> bytes:
    width = box[2] - box[0]
    height = box[3] - box[1]
    share = min(1, math.sqrt(most_pixels / (width * height)))
    size = max(1, round(width * share)), max(1, round(height * share))
    try:
        return jpeg(slide.read(box, size))
    except UnreadableError:
        return jpeg(np.full((*size[::-1], 3), MISSING, np.uint8))
