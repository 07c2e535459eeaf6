"""`analyze`: from one specimen's photographs to a result."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coverslip.assays.assay import UNCERTAIN, Assay
from coverslip.assays.decisions import summarize_fields
from coverslip.assays.rules import Evidence, summarize, summarize_screening
from coverslip.assays.sizes import summarize_sizes
from coverslip.assays.storage import load_assay
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.core.result import Field, Result, count
from coverslip.files.reading import printable
from coverslip.images.case import open_case
from coverslip.images.synthetic import FILE_PREFIX
from coverslip.inference.model import Model, ObjectModel
from coverslip.inference.pipeline import analyse_fields
from coverslip.inference.readings import NO_COLOUR, Reader
from coverslip.inference.storage import load_model
from coverslip.report.case_files import write_case

_FEW_GREY = 0.1  # with a larger share of grey fields, nothing is assessed


@dataclass(frozen=True, eq=False)
class Analysis(Result):
    """A result that can write its own report."""

    assay: Assay
    model_terms: str

    def save(self, out: str | Path) -> Path:
        """Write the page, the PDF and the tables to the folder `out`. Returns the page's path."""
        return write_case(self, self.assay, self.model_terms, Path(out))


def analyze(
    case: str | Path,
    model: Model | str | Path,
    *,
    min_score: float | None = None,
    scale: float | None = None,
    mpp: float | None = None,
    info: Mapping[str, str] | None = None,
    assay: Assay | str | Path | None = None,
    grouping: str | None = None,
    subfolders: bool = False,
    progress: Progress = silent,
) -> Analysis:
    """Count the cells, or classify the fields, in a folder of photographs of one specimen or in one photograph.

    `info` is printed in the report; its key "case" replaces the folder's name as the identifier.
    `assay` replaces the model's reporting rules, and must have the model's classes. `grouping` names another
    of the groupings that a screening assay can flag by.
    """
    if min_score is not None and not 0 <= min_score <= 1:
        raise CoverslipError("--min-score must be between 0 and 1.")
    opened, model = open_case(Path(case), subfolders), load_model(model)
    rules = model.assay if assay is None else load_assay(assay)
    classes, task = model.assay.class_names, model.assay.task
    if set(rules.class_names) != set(classes) or (rules.task == "classify") != (task == "classify"):
        raise CoverslipError(
            f'The assay "{rules.name}" must have the model\'s task, {task}, and exactly its classes: '
            f"{', '.join(classes)}."
        )
    rules = rules.screened_by(grouping) if grouping else rules
    classes += (UNCERTAIN,) * (task == "classify")

    scale = model.scale_for(scale, mpp, measures=task == "segment" or bool(rules.sizes))
    fields = analyse_fields(opened, Reader(model, rules, scale, mpp, min_score), progress)
    if all(field.status == "unreadable" for field in fields):
        raise CoverslipError(f"No photograph in {case} could be read. {fields[0].name}: {fields[0].notes[0]}")
    counted, notes = sum(field.status == "ok" for field in fields), list(opened.notes)
    if min_score is not None:
        notes.append(f"Objects were counted from a score of {min_score:g}, in place of the model's tuned thresholds.")
    if scale is not None:
        notes.append(f"The photographs were taken to have {scale:.3g} pixels for each pixel of the model's images.")
    elif mpp is not None:
        notes.append(f"Sizes take a pixel as {mpp:g} µm. Each photograph was searched as one field of the model's.")
    elif any(field.mpp for field in fields) and (task == "segment" or rules.sizes):
        notes.append(f"Sizes take a pixel as {model.card.preprocessing.mpp:g} µm, as in the model's training images.")
    void = None
    if grey := sum(NO_COLOUR in field.notes for field in fields):
        void = "the photographs are grey" if grey > _FEW_GREY * counted else None
        notes.append(f"The model goes by colour, and {grey} of the {counted} fields have none.")
    details = {printable(str(key)): printable(str(value)) for key, value in (info or {}).items()}
    return Analysis(
        case=details.pop("case", "") or opened.name,
        date=datetime.date.today().isoformat(),
        assay_name=rules.name,
        classes=classes,
        model_name=model.card.name,
        model_sha256=model.card.sha256,
        fields=fields,
        summary=_summary(model, rules, count(classes, fields), [f for f in fields if f.status == "ok"], void),
        info=details,
        notes=notes,
        synthetic=all(field.file.startswith(FILE_PREFIX) for field in fields),
        assay=rules,
        model_terms=model.card.data.terms,
    )


def _summary(
    model: Model, assay: Assay, counts: dict[str, int], fields: list[Field], void: str | None
) -> dict[str, Any]:
    evidence = {name: Evidence(q.examples, q.recall or 0, void) for name, q in model.card.quality.classes.items()}
    if not isinstance(model, ObjectModel):
        return summarize_fields(assay, counts, evidence)
    summary = summarize(assay, counts, len(fields), evidence)
    if assay.sizes:
        summary["sizes"] = summarize_sizes(fields)
    if assay.screening:
        flags: dict[str | None, Evidence] = {}
        if flagging := model.card.flagging_for(assay):
            flags[None] = Evidence(flagging.overall.examples, flagging.overall.recall or 0, void)
            for group, members in assay.flagged_groups.items():
                as_measured = any(groups.get(group) == members for groups in model.assay.groupings.values())
                if as_measured and (measured := flagging.groups.get(group)):
                    flags[group] = Evidence(measured.examples, measured.recall_in_group or 0, void)
        summary["screening"] = summarize_screening(assay, counts, evidence, flags) | {
            "threshold": flagging and flagging.threshold,
            "false_flags_per_field": flagging and flagging.overall.false_flags_per_field,
        }
    return summary
