"""Runs a model over the photographs of a case."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from coverslip.core.errors import UnreadableError
from coverslip.core.field import Field, Reason
from coverslip.core.progress import Progress
from coverslip.files.parallel import each
from coverslip.images.frames import with_frames
from coverslip.images.photo import Header, Photo
from coverslip.images.prepare import prepare
from coverslip.images.sketch import SKETCH, Sketch
from coverslip.images.sources import Source
from coverslip.inference.added_map import photo_with_map
from coverslip.inference.fitness import Appearance
from coverslip.inference.judging import Judge, Judged, damaged
from coverslip.inference.overlaps import Overlaps
from coverslip.inference.scaling import rescaled, spread_evenly


@dataclass(frozen=True, eq=False)
class Page:
    """One page of one photograph, read and not yet set beside the others."""

    field: Field
    appearance: Appearance
    sketch: Sketch | None = None  # None if there is nothing to know it again by
    stack: tuple[str, int] | None = None  # the same for the focal planes of one field


def analyse_fields(sources: Sequence[Source], judge: Judge, progress: Progress) -> Judged:
    sources = with_frames(sources, progress)
    judge = at_scale_of_cells(judge, sources)
    pages = []
    overlaps = Overlaps(judge.assay)
    for read in each(lambda source: read_pages(source, judge), sources, "Analysing", progress):
        for page in read:  # registered while the next are being read
            overlaps.add(page.field, page.sketch, page.stack)
        pages += read
    return as_one_case(pages, judge, overlaps)


def at_scale_of_cells(judge: Judge, sources: Sequence[Source]) -> Judge:
    return rescaled(judge, [partial(_first_page, source) for source in spread_evenly(sources)])


def as_one_case(pages: Sequence[Page], judge: Judge, overlaps: Overlaps) -> Judged:
    """`overlaps` may already have the first of the pages, which are then not registered again."""
    judged = judge.together([(page.field, page.appearance) for page in pages])
    known = overlaps.revise(judged.fields)
    for field, page in zip(judged.fields[known:], pages[known:], strict=True):
        overlaps.add(field, page.sketch, page.stack)
    return replace(judged, fields=overlaps.fields())


def read_pages(source: Source, judge: Judge) -> list[Page]:
    unread = judge.reader.empty_field(source.name)
    try:
        headers = source.headers()
    except UnreadableError as error:
        return [Page(damaged(unread, error), Appearance())]
    unread = replace(unread, checksum=source.checksum())
    pages = []
    for header in headers:
        field = replace(unread, page=header.page + 1 if len(headers) > 1 or unread.is_of_video else None)
        try:
            pages.append(_read(field, source, header, judge.for_pixel_size(header.mpp)))
        except UnreadableError as error:
            pages.append(Page(damaged(field, error), Appearance()))
    return pages


def _read(field: Field, source: Source, header: Header, judge: Judge) -> Page:
    photo = source.read(header, judge.pixels_needed(header))
    field = replace(field, width=photo.width, height=photo.height, orientation=header.orientation, mpp=header.mpp)
    reading = judge(field, photo)
    reading = replace(reading, field=photo_with_map(reading.field, photo, judge))
    if reading.field.unfit in (Reason.DARK, Reason.BLANK):  # all such fields are alike
        return Page(reading.field, reading.appearance)
    stack = None if header.stack is None else (source.name, header.stack)
    return Page(reading.field, reading.appearance, Sketch.of(reading.view or prepare(photo, SKETCH)), stack)


def _first_page(source: Source, judge: Judge) -> tuple[Photo, Judge]:
    header = source.headers()[0]
    judge = judge.for_pixel_size(header.mpp)
    return source.read(header, judge.pixels_needed(header)), judge
