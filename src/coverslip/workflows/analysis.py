"""`analyze`: from one specimen's photographs or its slide to a result."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.assays.storage import load_assay
from coverslip.core.errors import CoverslipError
from coverslip.core.field import Field
from coverslip.core.notes import Note, NoteCode
from coverslip.core.progress import Progress, silent
from coverslip.files.parallel import each
from coverslip.files.reading import printable
from coverslip.images.case import Case, open_case
from coverslip.images.photo import plain_slide, read_headers
from coverslip.images.preview import MOST_FIELDS
from coverslip.images.slide import Slide, open_slide
from coverslip.images.synthetic import FILE_PREFIX
from coverslip.inference.judging import Judge
from coverslip.inference.model import Model
from coverslip.inference.no_model import NoModel
from coverslip.inference.options import Options
from coverslip.inference.pipeline import analyse_fields
from coverslip.inference.proof import rules_for
from coverslip.inference.slides.scale import at_scale_of
from coverslip.inference.slides.scanner import Scanner
from coverslip.inference.storage import load_model
from coverslip.inference.tasks import TASKS, scanner_of
from coverslip.language.lab import Lab, load_lab
from coverslip.report.analysis import Analysis


def analyze(
    case: str | Path,
    model: Model | str | Path | None,
    *,
    min_score: float | None = None,
    scale: float | None = None,
    mpp: float | None = None,
    info: Mapping[str, str] | None = None,
    assay: Assay | str | Path | None = None,
    grouping: str | None = None,
    keep_unfit: bool = False,
    subfolders: bool = False,
    lab: Lab | str | Path | None = None,
    language: str | Path | None = None,
    progress: Progress = silent,
) -> Analysis:
    """Count the cells, or classify the fields, in one specimen's folder of photographs, in one, or in a slide.

    `info` is printed in the report; its key "case" replaces the folder's name as the identifier.
    `assay` replaces the model's reporting rules, and must have the model's classes. `grouping` names another
    of the groupings that a screening assay can flag by. With an assay and no model, nothing is found, and the
    case is ready to be labelled in review. `lab` is the lab's file, and `language` replaces the one in it.
    """
    lab = load_lab(lab, language)
    opened = open_case(Path(case), subfolders)
    judge = judge_for(model, assay, grouping, scale, mpp, min_score, keep_unfit)
    if not (slide := slide_of(opened, judge)):
        return of_photographs(opened, judge, info or {}, progress).under(lab)
    judge = at_scale_of(slide, judge)
    kind = scanner_of(judge)
    scanner = kind(kind.survey_of(slide, judge, progress), judge)
    return of_slide(opened, scanner, each(scanner.read, scanner.pieces(), "Analysing", progress), info or {}).under(lab)


def slide_of(case: Case, judge: Judge) -> Slide | None:
    """A case's scan, or its one plain image if that spans many fields at the given scale."""
    if case.slide:
        return open_slide(case.slide)
    if not (len(case.photographs) == 1 and judge.model and judge.options.scale):
        return None
    [path], trained = case.photographs, judge.model.card.preprocessing
    header, *others = read_headers(path)
    if others or (trained.scale_of_field(header.width, header.height) / judge.options.scale) ** 2 <= MOST_FIELDS:
        return None
    return plain_slide(path)


def of_photographs(case: Case, judge: Judge, info: Mapping[str, str], progress: Progress) -> Analysis:
    fields = analyse_fields(case, judge, progress)
    if all(field.status == "unreadable" for field in fields):
        raise CoverslipError(f"No photograph of {case.name} could be read. {fields[0].name}: {fields[0].error}")
    return _concluded(case, judge, fields, info, _scale_notes(judge, fields))


def of_slide(case: Case, scanner: Scanner, readings: Iterable[Any], info: Mapping[str, str]) -> Analysis:
    slide, fields = scanner.survey.slide, scanner.fields(readings)
    if all(field.status == "unreadable" for field in fields):
        raise CoverslipError(f"No part of {slide.path} could be read. {fields[0].error}")
    return replace(_concluded(case, scanner.judge, fields, info, []), scan=scanner.scan, slide=slide)


def _concluded(case: Case, judge: Judge, fields: list[Field], info: Mapping[str, str], notes: list[Note]) -> Analysis:
    card = judge.model.card if judge.model else None
    rules = rules_for(judge.assay, card)
    if judge.options.min_score is not None:  # the card measured them at its own threshold
        rules = rules.model_copy(update={"false_flags_per_field": None})
    classes = fields[0].objects.classes
    details = {printable(str(key)): printable(str(value)) for key, value in info.items()}
    notes = case.notes + _notes(judge, fields) + notes
    return Analysis(
        case=details.pop("case", "") or case.name,
        date=datetime.date.today().isoformat(),
        assay_name=judge.assay.name,
        classes=classes + rules.labels[len(classes) :],
        model_name=card.name if card else "none",
        model_sha256=card.sha256 if card else "",
        fields=fields,
        summary=rules.summary(fields, notes=notes),
        info=details,
        notes=notes,
        synthetic=all(field.file.startswith(FILE_PREFIX) for field in fields),
        rules=rules,
        source=case.slide or case.source,
        model_terms=card.data.terms if card else "",
    )


def judge_for(
    model: Model | str | Path | None,
    assay: Assay | str | Path | None,
    grouping: str | None,
    scale: float | None,
    mpp: float | None,
    min_score: float | None,
    keep_unfit: bool,
) -> Judge:
    if min_score is not None and not 0 <= min_score <= 1:
        raise CoverslipError("--min-score must be between 0 and 1.")
    if model is None:
        if assay is None:
            raise CoverslipError("Give a model, or an assay to label the photographs by.")
        rules = load_assay(assay)
        return Judge(NoModel(rules, TASKS[rules.task].undecided), Options(rules, mpp=mpp))
    model = load_model(model)
    own = model.assay
    rules = own if assay is None else load_assay(assay)
    if set(rules.class_names) != set(own.class_names) or not isinstance(model, TASKS[rules.task].model):
        raise CoverslipError(
            f'The assay "{rules.name}" must have the model\'s task, {own.task}, and exactly its classes: '
            f"{', '.join(own.class_names)}."
        )
    scale = model.scale_for(scale, mpp, measures=TASKS[own.task].measures or bool(rules.sizes))
    if grouping:
        rules = rules.screened_by(grouping)
    return Judge(model, Options(rules, scale, mpp, min_score, keep_unfit))


def _notes(judge: Judge, fields: list[Field]) -> list[Note]:
    """All that bears on the whole case, and was the user's choice."""
    notes = []
    counted = [field for field in fields if field.status == "ok"]
    if unfit := sum(bool(field.unfit) for field in counted):
        notes.append(Note(NoteCode.KEPT_UNFIT, {"count": unfit, "fields": len(counted)}))
    if judge.options.min_score is not None:
        notes.append(Note(NoteCode.MIN_SCORE, {"score": judge.options.min_score}))
    return notes


def _scale_notes(judge: Judge, fields: list[Field]) -> list[Note]:
    if judge.options.scale is not None:
        return [Note(NoteCode.SCALE_GIVEN, {"scale": judge.options.scale})]
    if judge.options.mpp is not None:
        return [Note(NoteCode.PIXEL_SIZE_GIVEN, {"mpp": judge.options.mpp})]
    known = next((field.mpp for field in fields if field.status == "ok" and field.mpp), None)
    if known and (TASKS[judge.assay.task].measures or judge.assay.sizes):
        is_the_models = judge.model and judge.model.card.preprocessing.mpp == known  # else the files state it
        return [Note(NoteCode.PIXEL_SIZE_OF_MODEL if is_the_models else NoteCode.PIXEL_SIZE_GIVEN, {"mpp": known})]
    return []
