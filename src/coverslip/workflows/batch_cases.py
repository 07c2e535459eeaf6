"""One case of a batch, in three steps that may each run on another machine."""

from __future__ import annotations

import functools
import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.core.result import identifying
from coverslip.datasets.results import RESULT, StoredCase
from coverslip.files.output import output_folder, sha256, written_files
from coverslip.files.parallel import each
from coverslip.files.reading import printable, read_json
from coverslip.files.review_log import REVIEW
from coverslip.images.case import Case, files_of, open_case
from coverslip.images.survey import Survey
from coverslip.inference.judging import Judge
from coverslip.inference.slides.scale import at_scale_of
from coverslip.inference.slides.scanner import Scanner
from coverslip.inference.tasks import scanner_of
from coverslip.report.analysis import Analysis
from coverslip.report.batch_index import Row
from coverslip.report.case_files import check_report_folder
from coverslip.report.wording import worded
from coverslip.workflows.analysis import judge_for, of_photographs, of_slide, slide_of

_STAMP = ".batch.json"  # what a report was made from. It is written last, so a report without one is made again.


@dataclass(frozen=True)
class Order:
    """What a batch does with every case. Two with the same `digest` give the same reports."""

    digest: str
    model: str | Path = field(compare=False)
    sha256: str = field(compare=False)
    assay: Assay = field(compare=False)
    options: dict[str, Any] = field(compare=False)  # of `judge_for`
    info: dict[str, str] = field(compare=False)
    subfolders: bool = field(compare=False)


@dataclass(frozen=True)
class Task:
    order: Order
    source: Path
    out: Path


@dataclass(frozen=True, eq=False)
class Begun:
    """A slide whose tissue has been found."""

    case: Case
    stamp: dict[str, str]
    survey: Survey
    pieces: Sequence[Any]

    def in_short(self) -> Survey:
        """All that reading a piece needs."""
        return replace(self.survey, overview=b"")


def whole(task: Task, progress: Progress = silent) -> Row:
    begun = begin(task, progress)
    return begun if isinstance(begun, Row) else _finished_here(task, begun, progress)


def begin(task: Task, progress: Progress = silent) -> Row | Begun:
    """Does all but a scan, which it only surveys."""
    order, earlier = task.order, _earlier_stamp(task.out)
    if (task.out / REVIEW).exists() and not earlier:
        stored = StoredCase.read(task.out)
        return replace(
            Row.of(printable(task.out.name), stored.fields, stored.document["summary"]["classes"]), reviewed=True
        )
    case = open_case(task.source, order.subfolders)
    files = files_of(case)
    dated = _digest((file.name, (status := file.stat()).st_size, status.st_mtime_ns) for file in files)
    content = earlier["content"] if earlier.get("dated") == dated else _digest((f.name, sha256(f)) for f in files)
    stamp = {"order": order.digest, "dated": dated, "content": content}
    current = all(earlier.get(key) == stamp[key] for key in ("order", "content"))
    if (task.out / REVIEW).exists():
        changed = "It has a review, so it was not analysed again, though its files or the options have changed."
        return replace(Row(**earlier["row"]), reviewed=True, fresh=False, message="" if current else changed)
    if current and all((task.out / name).exists() for name in written_files(task.out)):
        return replace(Row(**earlier["row"]), fresh=False)

    check_report_folder(task.out)
    if not earlier and (task.out / RESULT).exists() and identifying(read_json(task.out / RESULT)["info"]):
        raise CoverslipError(f"{task.out} holds a report with a patient's details, which a batch never replaces.")
    judge = _judge(order)
    if not (slide := slide_of(case, judge)):
        return _saved(task, of_photographs(case, judge, order.info, progress), stamp)
    survey = scanner_of(judge).survey_of(slide, at_scale_of(slide, judge), progress)
    begun = Begun(case, stamp, survey, _scanner(order, survey).pieces())
    return begun if slide.decoded is None else _finished_here(task, begun, progress)


def read(order: Order, survey: Survey, pieces: Sequence[Any]) -> list[Any]:
    return list(map(_scanner(order, survey).read, pieces))


def finish(task: Task, begun: Begun, readings: Iterable[Iterable[Any]]) -> Row:
    every = (reading for some in readings for reading in some)
    analysis = of_slide(begun.case, _scanner(task.order, begun.survey), every, task.order.info)
    return _saved(task, analysis, begun.stamp)


def despite_faults(work: Callable[[Task], Row], task: Task) -> Row:
    try:
        return work(task)
    except Exception as error:  # whatever is wrong with one case, the others must go on
        cause = str(error) if isinstance(error, CoverslipError | OSError) else f"{type(error).__name__}: {error}"
        return Row(printable(task.out.name), "failed", message=printable(cause))


def _finished_here(task: Task, begun: Begun, progress: Progress) -> Row:
    return finish(task, begun, [each(_scanner(task.order, begun.survey).read, begun.pieces, "Analysing", progress)])


@functools.lru_cache(1)
def _judge(order: Order) -> Judge:
    judge = judge_for(order.model, order.assay, None, **order.options)
    if not judge.model or judge.model.card.sha256 != order.sha256:
        raise CoverslipError(f"The model {order.model} is not the one that the batch began with.")
    return judge


def _scanner(order: Order, survey: Survey) -> Scanner:
    judge = at_scale_of(survey.slide, _judge(order))
    return scanner_of(judge)(survey, judge)


def _saved(task: Task, analysis: Analysis, stamp: dict[str, str]) -> Row:
    analysis.save(task.out)
    text, row = worded(analysis), Row.of(printable(task.out.name), analysis.fields, analysis.summary["classes"])
    row = replace(row, headline=f"{text['headline']}. {text['emphasis']}".strip(), cautions=" ".join(text["cautions"]))
    row = replace(row, fresh=True)
    with output_folder(task.out) as folder:
        (folder / _STAMP).write_text(json.dumps(stamp | {"result": written_files(task.out)[RESULT], "row": vars(row)}))
    return row


def _earlier_stamp(out: Path) -> dict[str, Any]:
    """Nothing, if the report has been replaced since."""
    stamp = read_json(out / _STAMP) if (out / _STAMP).exists() else {}
    return stamp if stamp.get("result", []) == written_files(out).get(RESULT) else {}


def _digest(entries: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(entries)).encode(errors="replace")).hexdigest()
