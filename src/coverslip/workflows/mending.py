"""Mends an analysed case: with more photographs or fewer, another model or another scale. Its review carries over."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from coverslip.cases.incoming import free_name, waiting
from coverslip.cases.layout import MENDED, REMOVED, signed_folder, signed_numbers
from coverslip.cases.result import CaseResult
from coverslip.cases.reviewed import ReviewedCase
from coverslip.cases.stored import StoredCase
from coverslip.cases.succession import Plan, clear_away, succeed
from coverslip.core.errors import CoverslipError
from coverslip.core.field import Reason
from coverslip.core.progress import Progress, silent
from coverslip.files.output import check_destination
from coverslip.files.reading import printable
from coverslip.images.case import Case, open_case
from coverslip.images.sources import FileSource
from coverslip.inference.judging import Judge
from coverslip.inference.model import Model
from coverslip.inference.options import Options
from coverslip.language.lab import Lab
from coverslip.report.case.writing import FILES, write_case
from coverslip.workflows.analysis import judge_for, of_case
from coverslip.workflows.carrying import carried_over


def judge_as_before(result: CaseResult, model: Model | None) -> Judge:
    """`model` is the one that gave the result, or None if it was made for labelling."""
    assert result.options is not None
    judge = judge_for(model, result.assay, None, None, None, None, False)
    return replace(judge, options=Options(result.assay, **result.options))


def mend(
    stored: StoredCase,
    judge: Judge,
    remove: Collection[str] = (),
    lab: Lab | None = None,
    progress: Progress = silent,
) -> None:
    """Analyse the case again, with the photographs that wait for it, and without the files named in `remove`.

    All are read again, since one more photograph can change the case's scale, and which cells count where they overlap.
    """
    folder = stored.folder
    check_mending(stored, remove)
    opened, moves = _files(stored, remove)
    analysis = of_case(opened, judge, {}, progress)
    last_id = _last_field_id(stored)
    stored.migrate()
    progress("Writing the report", 1, "")
    with stored.log.holding_result():  # an edit that was made meanwhile is carried over, and a later one is refused
        case = ReviewedCase(stored)
        case.catch_up()
        carried = carried_over(case, analysis, last_id)
        standing = case.concluded(None)
        summary = analysis.rules.summary(carried.fields, notes=analysis.notes)
        analysis = replace(analysis, fields=carried.fields, summary=summary, case=standing.case, info=standing.info)
        clear_away(folder)
        write_case(analysis.under(lab or stored.result.lab), folder / MENDED)
        succeed(folder, Plan(carried.corrections, carried.seen, moves))


def check_mending(stored: StoredCase, remove: Collection[str], adds: bool = False) -> None:
    """Call before long work. `adds` is whether photographs will come that do not wait yet."""
    check_destination(stored.folder, FILES)
    adds = adds or bool(waiting(stored.folder))
    if stored.result.scan:
        if remove or adds:
            raise CoverslipError("A slide is a case by itself. Its fields can only be left out, in the review.")
        stored.slide()
    elif unknown := set(remove) - {field.file for field in stored.result.fields}:
        raise CoverslipError(f'This case has no photograph "{min(unknown)}".')
    elif not (kept_photographs(stored, remove) or adds):
        raise CoverslipError("A case needs at least one photograph. To be rid of it, move it to the bin.")


def kept_photographs(stored: StoredCase, remove: Collection[str]) -> list[FileSource]:
    """Refuses unless all are at hand."""
    sources = {}
    for field in stored.result.fields:
        if field.file in remove or field.file in sources:
            continue
        if not (path := stored.photograph(field)) and field.reason is not Reason.DAMAGED:
            raise CoverslipError(
                f"The photograph {field.file} has been moved or changed, so the case cannot be analysed again. "
                f"Put the case's photographs in the folder {printable(stored.folder.name)}."
            )
        sources[field.file] = FileSource(field.file, path or stored.folder / Path(field.file).name)
    return list(sources.values())


def _files(stored: StoredCase, remove: Collection[str]) -> tuple[Case, dict[str, str]]:
    """What is to be analysed, and the moves within the case's folder that follow from it."""
    folder = stored.folder
    if stored.result.scan:
        return open_case(stored.slide().path), {}
    sources = kept_photographs(stored, remove)
    moves: dict[str, str] = {}
    taken = {*FILES, *(field.file for field in stored.result.fields)}
    for path in waiting(folder):
        name = free_name(path.name, folder, taken)
        taken.add(name)
        sources.append(FileSource(name, path))
        moves[path.relative_to(folder).as_posix()] = name

    in_use = {source.path.resolve() for source in sources}
    set_aside: set[str] = set()
    for name in remove:  # one that lies elsewhere is not the case's to move
        if (folder / name).is_file() and (folder / name).resolve() not in in_use:
            aside = free_name(Path(name).name, folder / REMOVED, set_aside)
            set_aside.add(aside)
            moves[name] = f"{REMOVED}/{aside}"
    return Case(stored.result.case, sources, []), moves


def _last_field_id(stored: StoredCase) -> int:
    """That of a photograph which was removed is never given to another, if a signed version has it."""
    ids = [max(stored.fields)]
    for number in signed_numbers(stored.folder):
        with suppress(CoverslipError):
            ids.append(max(StoredCase.open(signed_folder(stored.folder, number)).fields))
    return max(ids)
