"""The fields of a lab's cases, for `adapt`: from photographs, a slide, or a report's folder with its corrections."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

import numpy as np

from coverslip.cases.layout import is_case
from coverslip.cases.reviewed import ReviewedCase
from coverslip.cases.stored import StoredCase
from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.core.field import Field, Reason
from coverslip.core.findings import Findings
from coverslip.core.progress import silent
from coverslip.images.case import open_case
from coverslip.images.frames import with_frames
from coverslip.images.photo import Header, Photo
from coverslip.images.preview import from_jpeg
from coverslip.images.slide import Slide, open_slide
from coverslip.images.sources import Source
from coverslip.inference.adapting.material import LabField
from coverslip.inference.judging import Judge
from coverslip.inference.scaling import spread_evenly
from coverslip.inference.slides.scale import at_pixel_size_of, tissue_probes
from coverslip.inference.slides.scanner import Scanner

_MOST_FIELDS = 200  # without corrections, of all cases together
_FEWEST_OF_A_CASE = 5


def lab_fields(cases: Sequence[Path], judge: Judge) -> list[LabField]:
    """Every field with a correction, and an even sample of the others."""
    most = max(_FEWEST_OF_A_CASE, _MOST_FIELDS // len(cases))
    fields: list[LabField] = []
    for number, path in enumerate(cases):
        if is_case(path):
            fields += _of_report(number, ReviewedCase.open(path), judge, most)
        elif (case := open_case(path)).slide:
            fields += _of_slide(number, open_slide(case.slide), judge, most)
        else:
            sources = spread_evenly(with_frames(case.photographs, silent), most)
            fields += (field for source in sources for field in _pages(number, source))
    return fields


def cases_in(path: Path) -> list[Path]:
    """A folder of reports stands for each of them."""
    if path.is_dir() and not is_case(path):
        return sorted(filter(is_case, path.glob("[!.]*/"))) or [path]
    return [path]


def _pages(case: int, source: Source) -> Iterator[LabField]:
    def read(header: Header, judge: Judge) -> tuple[Photo, Judge]:
        judge = judge.for_pixel_size(header.mpp)
        return source.read(header, judge.pixels_needed(header, pictured=False)), judge

    def refuse(error: UnreadableError, _: Judge) -> NoReturn:
        raise error

    try:
        yield from (LabField(case, partial(read, header)) for header in source.headers())
    except UnreadableError as error:
        yield LabField(case, partial(refuse, error))


def _of_slide(case: int, slide: Slide, judge: Judge, most: int) -> list[LabField]:
    judge = at_pixel_size_of(slide, judge)
    probes = tissue_probes(Scanner.survey_of(slide, judge, silent), most)
    return [LabField(case, probe, judge.options.scale, judge.options.mpp) for probe in probes]


def _of_report(case: int, reviewed: ReviewedCase, judge: Judge, most: int) -> Iterator[LabField]:
    stored = reviewed.stored
    if set(stored.result.assay.class_names) != set(judge.assay.class_names):
        raise CoverslipError(
            f'{stored.folder} is a case of the assay "{stored.result.assay_name}", whose classes are not the '
            f"model's. Give cases that were analysed with a {judge.assay.name} model."
        )
    usable = [
        field
        for field in reviewed.current().fields
        if not (field.error or field.shows_nothing or field.reason in (Reason.REVIEWER, Reason.REPEAT))
    ]
    answers = {field: _answers(field, stored.fields[field.id], judge.assay.class_names) for field in usable}
    answered = [field for field in usable if len(answers[field])]
    others = spread_evenly([field for field in usable if not len(answers[field])], most)
    scale = None
    mpp = None
    if stored.result.scan:
        options = at_pixel_size_of(stored.slide(), judge).options
        scale = options.scale
        mpp = options.mpp
    for field in answered + others:
        in_own_corner = answers[field].shifted(-field.box[0], -field.box[1])
        yield LabField(case, partial(stored_picture, stored, field), scale, mpp, in_own_corner, field.reviewed)


def _answers(field: Field, original: Field, classes: Sequence[str]) -> Findings:
    """What a reviewer marked or rejected, and in a fully reviewed field all that she let stand."""
    cells = field.cells if field.reason is None else field.objects[field.objects.by_reviewer]
    accepted = cells if field.reviewed else cells[cells.by_reviewer]
    kept = set(field.objects.ids.tolist())
    rejected = original.objects[[row for row, own in enumerate(original.objects.ids.tolist()) if own not in kept]]
    both = Findings.joined([accepted, rejected])
    answers = Findings(both.classes, both.boxes, both.labels, both.scores, counted=np.arange(len(both)) < len(accepted))
    return answers.renamed(classes, {name: name for name in classes})


def stored_picture(stored: StoredCase, field: Field, judge: Judge) -> tuple[Photo, Judge]:
    if not (picture := stored.large_picture(field)):
        raise UnreadableError(field.name, "its picture is missing.")
    return Photo(from_jpeg(picture), *field.extent), judge
