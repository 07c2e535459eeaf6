"""Runs a model over the photographs of a case."""

from dataclasses import dataclass, replace
from pathlib import Path

from coverslip.core.errors import UnreadableError
from coverslip.core.field import Field, Reason
from coverslip.core.progress import Progress
from coverslip.files.output import sha256
from coverslip.files.parallel import each
from coverslip.images.case import Case
from coverslip.images.photo import Header, read_headers, read_photo
from coverslip.images.prepare import prepare
from coverslip.images.sketch import SKETCH, Sketch
from coverslip.inference.judging import Judge, damaged
from coverslip.inference.overlaps import Overlaps


@dataclass(frozen=True, eq=False)
class _Page:
    field: Field
    sketch: Sketch | None = None  # None if there is nothing to know it again by
    stack: tuple[Path, int] | None = None  # the same for the focal planes of one field


def analyse_fields(case: Case, judge: Judge, progress: Progress) -> list[Field]:
    def analyse_file(path: Path) -> list[_Page]:
        unread = judge.reader.empty_field(case.photographs[path])
        try:
            headers = read_headers(path)
        except UnreadableError as error:
            return [_Page(damaged(unread, error))]
        unread = replace(unread, checksum=sha256(path))
        pages = []
        for header in headers:
            field = replace(unread, page=header.page + 1 if len(headers) > 1 else None)
            try:
                pages.append(_analyse(field, path, header, judge))
            except UnreadableError as error:
                pages.append(_Page(damaged(field, error)))
        return pages

    overlaps = Overlaps(judge.assay)
    for pages in each(analyse_file, list(case.photographs), "Analysing", progress):
        for page in pages:
            overlaps.add(page.field, page.sketch, page.stack)
    return overlaps.fields()


def _analyse(field: Field, path: Path, header: Header, judge: Judge) -> _Page:
    photo = read_photo(path, header, judge.pixels_needed(header))
    reading = judge(replace(field, width=photo.width, height=photo.height, orientation=header.orientation), photo)
    field = reading.field
    if header.mpp and not judge.options.mpp:
        field = replace(field, mpp=header.mpp)
    if field.unfit in (Reason.DARK, Reason.BLANK):  # all such fields are alike
        return _Page(field)
    stack = None if header.stack is None else (path, header.stack)
    return _Page(field, Sketch.of(reading.view or prepare(photo, SKETCH)), stack)
