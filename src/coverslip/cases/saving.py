"""Writes a case's folder, and decides whether it may take the place of the one that is there."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from coverslip.cases import layout, migration
from coverslip.cases.columns import write_columns
from coverslip.cases.log import has_edits
from coverslip.cases.originals import write_source
from coverslip.cases.pictures import PREVIEW, pictures_of, write_pictures
from coverslip.cases.result import CaseResult
from coverslip.cases.stored import StoredCase
from coverslip.core.errors import CoverslipError
from coverslip.core.result import Result
from coverslip.files.locks import locked
from coverslip.files.output import check_destination, output_folder, sha256
from coverslip.images.preview import from_jpeg
from coverslip.images.slide import fingerprint
from coverslip.language.lab import Lab

_OCCASIONAL = (layout.COLUMNS, layout.LAB, layout.SOURCE, layout.DRAFT, migration.SLIDE_LINK)


class OtherCaseError(CoverslipError):
    """A folder holds the report of other photographs, or of another patient."""


def has_review(folder: Path) -> bool:
    """Whether the case in a folder was corrected or signed, and not merely looked at."""
    return bool(layout.signed_numbers(folder)) or has_edits(folder)


def check_case_folder(out: Path, reports: Iterable[str] = ()) -> None:
    """Refuse a folder in which no result may be written, with the files `reports`. Call before long work."""
    if has_review(out):
        raise CoverslipError(f"{out} holds a review, which refers to the result there. Give another output folder.")
    check_destination(out, [layout.RESULT, *reports])


@contextmanager
def case_folder(result: CaseResult, out: Path, replaces: tuple[str, ...] = ()) -> Iterator[Path]:
    """Yield a scratch folder for the result's reports. With the case's own files, they then appear in `out`.

    `replaces` are the beginnings of the names of those report files that not every result has.
    """

    @contextmanager
    def alone() -> Iterator[None]:
        with locked(out / layout.LOCK):
            _check_replacement(result, out)
            (out / layout.REVIEW).unlink(missing_ok=True)  # it says no more than what was looked at
            shutil.rmtree(out / layout.COPIES, ignore_errors=True)
            yield

    _check_replacement(result, out)
    with output_folder(out, (*replaces, *_OCCASIONAL), alone) as scratch:
        yield scratch
        (scratch / layout.RESULT).write_text(json.dumps(result.to_json()))
        if result.lab != Lab():
            (scratch / layout.LAB).write_text(json.dumps(result.lab.to_json()))
        if not result.review:  # a signed version is never reviewed, and its case has these
            write_pictures(pictures_of(result), scratch / layout.PICTURES)
            write_columns(result.fields, scratch / layout.COLUMNS)
            if source := _source_of(result):
                write_source(source, out, scratch)
    if not (result.review or (out / layout.LOCK).exists()):  # so that no later refusal leaves a new file
        (out / layout.LOCK).touch()


def _check_replacement(result: CaseResult, out: Path) -> None:
    check_case_folder(out)
    if not layout.is_case(out):
        return
    earlier = StoredCase.read(out)
    remedy = "Give another output folder, or delete that one."
    if earlier.result.review:
        raise CoverslipError(f"{out} holds a signed report, which is never replaced. Give another output folder.")
    for key in result.details.conflicts(earlier.result.details):
        raise OtherCaseError(
            f"{out} holds the report for {key} {earlier.result.details.given[key]}, which will not be replaced by "
            f"that for {result.details.given[key]}. {remedy}"
        )
    if not _is_same_specimen(result, earlier):
        what = "another slide" if earlier.result.scan else "other photographs"
        raise OtherCaseError(
            f"{out} holds the report of {what} (case {earlier.result.case}), which will not be replaced. {remedy}"
        )


def _is_same_specimen(new: CaseResult, stored: StoredCase) -> bool:
    """Whether the photographs of one are all among those of the other."""
    old = stored.result
    if new.scan and old.scan:
        return new.scan.fingerprint == old.scan.fingerprint
    if new.scan or old.scan:
        return _is_same_large_image(new, old)
    ours = _checksums(new)
    theirs = _checksums(old)
    if "" not in ours | theirs:
        return ours <= theirs or theirs <= ours
    pictures = stored.pictures if stored.has_own_pictures else migration.pictures_in_page(stored.folder)
    previews = {field.name: pictures.get((field.id, PREVIEW)) for field in old.fields if not field.error}
    readable = [field for field in new.fields if not field.error]
    shared = 0
    for field in readable:
        if preview := previews.get(field.name):
            shared += migration.is_same_picture(from_jpeg(field.preview), preview)
    return shared == min(len(readable), len(previews))


def _is_same_large_image(new: CaseResult, old: CaseResult) -> bool:
    """One plain image is a photograph or a slide, by the scale that it is analysed at."""
    if not (source := _source_of(new)) or len({field.file for field in new.fields + old.fields}) > 1:
        return False
    path = source / new.fields[0].file if source.is_dir() else source
    return fingerprint(path) == old.scan.fingerprint if old.scan else sha256(path) in _checksums(old)


def _checksums(result: Result) -> set[str]:
    return {field.checksum for field in result.fields if not field.error}


def _source_of(result: CaseResult) -> Path | None:
    return result.slide.path if result.slide else result.source
