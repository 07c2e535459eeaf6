"""One case of a batch, in three steps that may each run on another machine."""

from __future__ import annotations

import functools
import hashlib
import itertools
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.cases.layout import BATCH, RESULT, is_case
from coverslip.cases.saving import OtherCaseError, has_review
from coverslip.cases.stored import StoredCase
from coverslip.cases.versions import Outcome
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.files.output import output_folder, sha256, written_files
from coverslip.files.parallel import each
from coverslip.files.reading import printable, read_json
from coverslip.images.case import Case, files_of, open_case
from coverslip.images.survey import Survey
from coverslip.inference.judging import Judge
from coverslip.inference.options import Options
from coverslip.inference.slides.scanner import Scanner
from coverslip.inference.tasks import scanner_for, scanner_of
from coverslip.language.lab import Lab
from coverslip.report.analysis import Analysis
from coverslip.report.batch_index import Row
from coverslip.report.case.writing import check_report_folder
from coverslip.workflows.analysis import judge_for, of_photographs, of_slide, slide_of


@dataclass(frozen=True)
class Settings:
    """What a batch does with every case. Two with the same `digest` give the same reports."""

    digest: str
    model: str | Path = field(compare=False)
    sha256: str = field(compare=False)
    assay: Assay = field(compare=False)
    options: dict[str, Any] = field(compare=False)  # of `judge_for`
    info: dict[str, str] = field(compare=False)
    subfolders: bool = field(compare=False)
    lab: Lab = field(compare=False)
    loaded: Judge | None = field(compare=False)  # None for another machine, which loads the model itself

    @property
    def judge(self) -> Judge:
        return self.loaded or _loaded_here(self)


@dataclass(frozen=True)
class Job:
    settings: Settings
    source: Path
    out: Path

    @property
    def name(self) -> str:
        return printable(self.out.name)


@dataclass(frozen=True, eq=False)
class SurveyedSlide:
    """A slide whose tissue has been found."""

    case: Case
    stamp: dict[str, str]
    survey: Survey
    options: Options  # with the scale that it is read at
    pieces: Sequence[Any]

    def in_short(self) -> Survey:
        """All that reading a piece needs."""
        return replace(self.survey, overview=b"")


def whole(job: Job, progress: Progress = silent) -> Row:
    begun = begin(job, progress)
    return begun if isinstance(begun, Row) else _finished_here(job, begun, progress)


def begin(job: Job, progress: Progress = silent) -> Row | SurveyedSlide:
    """Does all but a scan, which it only surveys."""
    settings = job.settings
    earlier = _earlier_stamp(job.out)
    reviewed = has_review(job.out)
    if reviewed and not earlier:
        return replace(Row.of(job.name, Outcome.of(StoredCase.open(job.out).result)), reviewed=True)
    case = open_case(job.source, settings.subfolders)
    stamp = _stamp(case, settings, earlier)
    current = all(earlier.get(key) == stamp[key] for key in ("order", "content"))
    if reviewed:
        changed = "It has a review, so it was not analysed again, though its files or the options have changed."
        return replace(Row(**earlier["row"]), reviewed=True, fresh=False, message="" if current else changed)
    if current and all((job.out / name).exists() for name in written_files(job.out)):
        return replace(Row(**earlier["row"]), fresh=False)

    check_report_folder(job.out)
    if not earlier and is_case(job.out) and StoredCase.read(job.out).result.details.identifiers:
        raise CoverslipError(f"{job.out} holds a report with a patient's details, which a batch never replaces.")
    judge = settings.judge
    if not (slide := slide_of(case, judge)):
        return _saved(job, of_photographs(case, judge, settings.info, progress), stamp)
    scanner = scanner_for(slide, judge, progress)
    begun = SurveyedSlide(case, stamp, scanner.survey, scanner.judge.options, scanner.pieces())
    return begun if slide.decoded is None else _finished_here(job, begun, progress)


def read(settings: Settings, survey: Survey, options: Options, pieces: Sequence[Any]) -> list[Any]:
    return list(map(_scanner(settings, survey, options).read, pieces))


def finish(job: Job, begun: SurveyedSlide, readings: Iterable[Iterable[Any]]) -> Row:
    every = itertools.chain.from_iterable(readings)
    analysis = of_slide(begun.case, _scanner(job.settings, begun.survey, begun.options), every, job.settings.info)
    return _saved(job, analysis, begun.stamp)


def despite_faults(work: Callable[[Job], Row], job: Job) -> Row:
    try:
        return work(job)
    except Exception as error:  # whatever is wrong with one case, the others must go on
        cause = str(error) if isinstance(error, CoverslipError | OSError) else f"{type(error).__name__}: {error}"
        return Row(job.name, "failed", message=printable(cause))


def _finished_here(job: Job, begun: SurveyedSlide, progress: Progress) -> Row:
    scanner = _scanner(job.settings, begun.survey, begun.options)
    return finish(job, begun, [each(scanner.read, begun.pieces, "Analysing", progress)])


@functools.lru_cache(1)
def _loaded_here(settings: Settings) -> Judge:
    judge = judge_for(settings.model, settings.assay, None, **settings.options)
    if not judge.model or judge.model.checksum != settings.sha256:
        raise CoverslipError(f"The model {settings.model} is not the one that the batch began with.")
    return judge


def _scanner(settings: Settings, survey: Survey, options: Options) -> Scanner:
    judge = replace(settings.judge, options=options)
    return scanner_of(judge)(survey, judge)


def _saved(job: Job, analysis: Analysis, stamp: dict[str, str]) -> Row:
    """The stamp is written last, so a report without one is made again."""
    analysis = analysis.under(job.settings.lab)
    row = Row.of(job.name, Outcome.of(analysis))
    message = ""
    try:
        analysis.save(job.out)
    except OtherCaseError:
        if job.source.resolve().is_relative_to(job.out.resolve()):  # the folder cannot go without the photographs
            raise
        message = f'Its photographs have changed. The report of the earlier ones is now "{_set_aside(job.out)}".'
        analysis.save(job.out)
    with output_folder(job.out) as folder:
        (folder / BATCH).write_text(json.dumps(stamp | {"result": written_files(job.out)[RESULT], "row": vars(row)}))
    return replace(row, fresh=True, message=message)


def _set_aside(out: Path) -> str:
    """Another day's folder of the same name may be another patient's, whose report must not be lost."""
    names = (out.with_name(f"{out.name} (earlier {number})") for number in itertools.count(1))
    return printable(out.rename(next(name for name in names if not name.exists())).name)


def _stamp(case: Case, settings: Settings, earlier: dict[str, Any]) -> dict[str, str]:
    """What a report is made from. Files are read for their checksums only if their sizes or dates have changed."""
    files = files_of(case)
    dated = _digest((file.name, (status := file.stat()).st_size, status.st_mtime_ns) for file in files)
    content = earlier["content"] if earlier.get("dated") == dated else _digest((f.name, sha256(f)) for f in files)
    return {"order": settings.digest, "dated": dated, "content": content}


def _earlier_stamp(out: Path) -> dict[str, Any]:
    """Nothing, if the report has been replaced since."""
    stamp = read_json(out / BATCH) if (out / BATCH).exists() else {}
    return stamp if stamp.get("result", []) == written_files(out).get(RESULT) else {}


def _digest(entries: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(entries)).encode(errors="replace")).hexdigest()
