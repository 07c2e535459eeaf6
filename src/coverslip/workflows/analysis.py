"""`analyze`: from one specimen's photographs to a result."""

import datetime
from collections.abc import Mapping
from pathlib import Path

from coverslip.assays.assay import Assay
from coverslip.assays.storage import load_assay
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.core.result import NO_COLOUR, Field
from coverslip.files.reading import printable
from coverslip.images.case import open_case
from coverslip.images.synthetic import FILE_PREFIX
from coverslip.inference.model import Model
from coverslip.inference.pipeline import analyse_fields
from coverslip.inference.proof import rules_for
from coverslip.inference.readings import Reader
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
    """Count the cells, or classify the fields, in a folder of photographs of one specimen or in one photograph.

    `info` is printed in the report; its key "case" replaces the folder's name as the identifier.
    `assay` replaces the model's reporting rules, and must have the model's classes. `grouping` names another
    of the groupings that a screening assay can flag by. With an assay and no model, nothing is found, and the
    case is ready to be labelled in review.
    """
    if min_score is not None and not 0 <= min_score <= 1:
        raise CoverslipError("--min-score must be between 0 and 1.")
    opened = open_case(Path(case), subfolders)
    reader = reader_for(model, assay, grouping, scale, mpp, min_score, keep_unfit)
    fields = analyse_fields(opened, reader, progress)
    if all(field.status == "unreadable" for field in fields):
        raise CoverslipError(f"No photograph in {case} could be read. {fields[0].name}: {fields[0].notes[0]}")
    card = reader.model.card if reader.model else None
    rules = rules_for(reader.assay, card)
    details = {printable(str(key)): printable(str(value)) for key, value in (info or {}).items()}
    return Analysis(
        case=details.pop("case", "") or opened.name,
        date=datetime.date.today().isoformat(),
        assay_name=reader.assay.name,
        classes=reader.classes + rules.labels[len(reader.classes) :],
        model_name=card.name if card else "none",
        model_sha256=card.sha256 if card else "",
        fields=fields,
        summary=rules.summary(fields),
        info=details,
        notes=opened.notes + _notes(reader, fields),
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
    if reader.scale is not None:
        notes.append(
            f"The photographs were taken to have {reader.scale:.3g} pixels for each pixel of the model's images."
        )
    elif reader.mpp is not None:
        notes.append(f"Sizes take a pixel as {reader.mpp:g} µm. Each photograph was searched as one field.")
    elif (known := next(filter(None, (field.mpp for field in counted)), None)) and (
        reader.assay.task == "segment" or reader.assay.sizes
    ):
        notes.append(f"Sizes take a pixel as {known:g} µm, as in the model's training images.")
    if grey := sum(NO_COLOUR in field.notes for field in counted):
        notes.append(f"The model goes by colour, and {grey} of the {len(counted)} fields have none.")
    return notes
