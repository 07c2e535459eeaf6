"""Pictures of parts of a slide, for the viewer and the gallery. None reaches beyond the scanned area."""

from coverslip.core.errors import CoverslipError
from coverslip.images.preview import jpeg
from coverslip.images.slide import Slide

TILE = 512  # pixels, the longest side of any of these pictures


def levels(width: int, height: int) -> int:
    """Level 0 has the full resolution, and each next one half of it. The last is a single tile."""
    return ((max(width, height) - 1) // TILE).bit_length() + 1


def tile(slide: Slide, level: int, column: int, row: int) -> bytes:
    if not 0 <= level < levels(slide.width, slide.height):
        raise CoverslipError("The slide has no such level.")
    side = TILE << level
    x0, y0 = column * side, row * side
    return _picture(slide, (x0, y0, min(x0 + side, slide.width), min(y0 + side, slide.height)), TILE, 1 << level)


def cut_out(slide: Slide, box: tuple[int, int, int, int], longest: int) -> bytes:
    """`box`, reduced if need be so that no side is over `longest` pixels."""
    if not 0 < longest <= TILE:
        raise CoverslipError(f"A cut-out has up to {TILE} pixels a side.")
    return _picture(slide, box, longest)


def _picture(slide: Slide, box: tuple[int, int, int, int], longest: int, least_step: int = 1) -> bytes:
    x0, y0, x1, y1 = box
    if not (0 <= x0 < x1 <= slide.width and 0 <= y0 < y1 <= slide.height):
        raise CoverslipError("That is no part of the slide.")
    step = max(least_step, (x1 - x0) / longest, (y1 - y0) / longest)
    return jpeg(slide.read(box, (max(1, round((x1 - x0) / step)), max(1, round((y1 - y0) / step)))), 90)
