"""`analyze`: from one specimen's photographs to a result."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from coverslip.assays.assay import Assay
from coverslip.assays.rules import Evidence, summarize
from coverslip.assays.storage import load_assay
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.core.result import Result, count
from coverslip.files.reading import printable
from coverslip.images.case import open_case
from coverslip.images.synthetic import FILE_PREFIX
from coverslip.inference.model import Model, load_model
from coverslip.inference.pipeline import NO_COLOUR, analyse_fields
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
    subfolders: bool = False,
    progress: Progress = silent,
) -> Analysis:
    """Find, type and count the cells in a folder of photographs of one specimen, or in one photograph.

    `info` is printed in the report; its key "case" replaces the folder's name as the identifier.
    `assay` replaces the model's reporting rules, and must have the model's classes.
    """
    if min_score is not None and not 0 <= min_score <= 1:
        raise CoverslipError("--min-score must be between 0 and 1.")
    opened, model = open_case(Path(case), subfolders), load_model(model)
    rules = model.assay if assay is None else load_assay(assay)
    classes = model.assay.class_names
    if set(rules.class_names) != set(classes):
        raise CoverslipError(f'The assay "{rules.name}" must have exactly the model\'s classes: {", ".join(classes)}.')

    scale = model.scale_for(scale, mpp)
    fields = analyse_fields(opened, model, scale, min_score, progress)
    if all(field.status == "unreadable" for field in fields):
        raise CoverslipError(f"No photograph in {case} could be read. {fields[0].name}: {fields[0].notes[0]}")
    counted, notes = sum(field.status == "ok" for field in fields), list(opened.notes)
    if min_score is not None:
        notes.append(f"Objects were counted from a score of {min_score:g}, in place of the model's tuned thresholds.")
    if scale is not None:
        notes.append(f"The photographs were taken to have {scale:.3g} pixels for each pixel of the model's images.")
    void = None
    if grey := sum(NO_COLOUR in field.notes for field in fields):
        void = "the photographs are grey" if grey > _FEW_GREY * counted else None
        notes.append(f"The model tells cells apart by colour, and {grey} of the {counted} fields have none.")
    evidence = {name: Evidence(q.examples, q.recall or 0, void) for name, q in model.card.quality.classes.items()}
    details = {printable(str(key)): printable(str(value)) for key, value in (info or {}).items()}
    return Analysis(
        case=details.pop("case", "") or opened.name,
        date=datetime.date.today().isoformat(),
        assay_name=rules.name,
        classes=classes,
        model_name=model.card.name,
        model_sha256=model.card.sha256,
        fields=fields,
        summary=summarize(rules, count(classes, fields), counted, evidence),
        info=details,
        notes=notes,
        synthetic=all(field.file.startswith(FILE_PREFIX) for field in fields),
        assay=rules,
        model_terms=model.card.data.terms,
    )
