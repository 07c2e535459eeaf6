"""`analyze`: from one specimen's photographs or its slide to a result."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.assays.storage import load_assay
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.core.result import NO_COLOUR, Field
from coverslip.files.parallel import each
from coverslip.files.reading import printable
from coverslip.images.case import Case, open_case
from coverslip.images.photo import plain_slide, read_headers
from coverslip.images.preview import MOST_FIELDS
from coverslip.images.slide import Slide, open_slide
from coverslip.images.synthetic import FILE_PREFIX
from coverslip.inference.model import Model
from coverslip.inference.pipeline import analyse_fields
from coverslip.inference.proof import rules_for
from coverslip.inference.readings import Reader
from coverslip.inference.scanning import Scanner, at_scale_of, scanner_for, surveyed
from coverslip.inference.storage import load_model
from coverslip.report.analysis import Analysis
from coverslip.report.phrases import plural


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
    progress: Progress = silent,
) -> Analysis:
    """Count the cells, or classify the fields, in one specimen's folder of photographs, in one, or in a slide.

    `info` is printed in the report; its key "case" replaces the folder's name as the identifier.
    `assay` replaces the model's reporting rules, and must have the model's classes. `grouping` names another
    of the groupings that a screening assay can flag by. With an assay and no model, nothing is found, and the
    case is ready to be labelled in review.
    """
    opened = open_case(Path(case), subfolders)
    reader = reader_for(model, assay, grouping, scale, mpp, min_score, keep_unfit)
    if not (slide := slide_of(opened, reader)):
        return of_photographs(opened, reader, info or {}, progress)
    reader = at_scale_of(slide, reader)
    scanner = scanner_for(surveyed(slide, reader, progress), reader)
    return of_slide(opened, scanner, each(scanner.read, scanner.pieces(), "Analysing", progress), info or {})


def slide_of(case: Case, reader: Reader) -> Slide | None:
    """A case's scan, or its one plain image if that spans many fields at the given scale."""
    if case.slide:
        return open_slide(case.slide)
    if not (len(case.photographs) == 1 and reader.model and reader.scale):
        return None
    [path], trained = case.photographs, reader.model.card.preprocessing
    header, *others = read_headers(path)
    if others or (trained.scale_of_field(header.width, header.height) / reader.scale) ** 2 <= MOST_FIELDS:
        return None
    return plain_slide(path)


def of_photographs(case: Case, reader: Reader, info: Mapping[str, str], progress: Progress) -> Analysis:
    fields = analyse_fields(case, reader, progress)
    if all(field.status == "unreadable" for field in fields):
        raise CoverslipError(f"No photograph of {case.name} could be read. {fields[0].name}: {fields[0].notes[0]}")
    return _concluded(case, reader, fields, info, _scale_notes(reader, fields))


def of_slide(case: Case, scanner: Scanner, readings: Iterable[Any], info: Mapping[str, str]) -> Analysis:
    slide, fields = scanner.survey.slide, scanner.fields(readings)
    if all(field.status == "unreadable" for field in fields):
        raise CoverslipError(f"No part of {slide.path} could be read. {fields[0].notes[0]}")
    return replace(_concluded(case, scanner.reader, fields, info, []), scan=scanner.scan, slide=slide)


def _concluded(case: Case, reader: Reader, fields: list[Field], info: Mapping[str, str], notes: list[str]) -> Analysis:
    card = reader.model.card if reader.model else None
    rules = rules_for(reader.assay, card)
    if reader.min_score is not None:  # the card measured them at its own threshold
        rules = rules.model_copy(update={"false_flags_per_field": None})
    details = {printable(str(key)): printable(str(value)) for key, value in info.items()}
    return Analysis(
        case=details.pop("case", "") or case.name,
        date=datetime.date.today().isoformat(),
        assay_name=reader.assay.name,
        classes=reader.classes + rules.labels[len(reader.classes) :],
        model_name=card.name if card else "none",
        model_sha256=card.sha256 if card else "",
        fields=fields,
        summary=rules.summary(fields),
        info=details,
        notes=case.notes + _notes(reader, fields) + notes,
        synthetic=all(field.file.startswith(FILE_PREFIX) for field in fields),
        rules=rules,
        model_terms=card.data.terms if card else "",
    )


def reader_for(
    model: Model | str | Path | None,
    assay: Assay | str | Path | None,
    grouping: str | None,
    scale: float | None,
    mpp: float | None,
    min_score: float | None,
    keep_unfit: bool,
) -> Reader:
    if min_score is not None and not 0 <= min_score <= 1:
        raise CoverslipError("--min-score must be between 0 and 1.")
    if model is None:
        if assay is None:
            raise CoverslipError("Give a model, or an assay to label the photographs by.")
        return Reader(None, load_assay(assay), mpp=mpp)
    model = load_model(model)
    rules, own = model.assay if assay is None else load_assay(assay), model.assay
    if set(rules.class_names) != set(own.class_names) or (rules.task == "classify") != (own.task == "classify"):
        raise CoverslipError(
            f'The assay "{rules.name}" must have the model\'s task, {own.task}, and exactly its classes: '
            f"{', '.join(own.class_names)}."
        )
    scale = model.scale_for(scale, mpp, measures=own.task == "segment" or bool(rules.sizes))
    return Reader(model, rules.screened_by(grouping) if grouping else rules, scale, mpp, min_score, keep_unfit)


def _notes(reader: Reader, fields: list[Field]) -> list[str]:
    """All that bears on the whole case, and was the user's choice or the photographs' fault."""
    notes, counted = [], [field for field in fields if field.status == "ok"]
    if unfit := sum(field.unfit for field in counted):
        notes.append(
            f"Unfit fields were counted on request (--keep-unfit): {unfit} of {plural(len(counted), 'field')}."
        )
    if reader.min_score is not None:
        notes.append(
            f"Findings were counted from a score of {reader.min_score:g}, in place of the model's tuned thresholds."
        )
    if grey := sum(NO_COLOUR in field.notes for field in counted):
        notes.append(f"The model goes by colour, and {grey} of the {len(counted)} fields have none.")
    return notes


def _scale_notes(reader: Reader, fields: list[Field]) -> list[str]:
    if reader.scale is not None:
        return [f"The photographs were taken to have {reader.scale:.3g} pixels for each pixel of the model's images."]
    if reader.mpp is not None:
        return [f"Sizes take a pixel as {reader.mpp:g} µm. Each photograph was searched as one field."]
    known = next((field.mpp for field in fields if field.status == "ok" and field.mpp), None)
    if known and (reader.assay.task == "segment" or reader.assay.sizes):
        return [f"Sizes take a pixel as {known:g} µm, as in the model's training images."]
    return []
