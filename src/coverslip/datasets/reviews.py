"""A folder of reviewed cases as a dataset. Only fields that are marked as fully reviewed count as labelled."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from coverslip.assays.assay import UNCERTAIN, Assay, class_key
from coverslip.core.corrections import Corrections
from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.core.findings import Findings
from coverslip.datasets.dataset import REVIEWS, Dataset, Problem, Sample
from coverslip.datasets.groups import group_key
from coverslip.datasets.results import StoredCase
from coverslip.files.review_log import REVIEW
from coverslip.images.photo import read_headers

COPIES = ".fields"


def reviewed_cases(root: Path) -> list[Path]:
    return sorted(log.parent for pattern in (REVIEW, f"[!.]*/{REVIEW}") for log in root.glob(pattern))


def copy_of_field(case: Path, number: int) -> Path:
    """Where a review keeps the report's picture of a reviewed field whose photograph lies elsewhere."""
    return case / COPIES / f"{number}.jpg"


def read_reviews(root: Path, assay: Assay | None) -> Dataset:
    """Of cases with several assays, only those whose classes `assay` knows are taken."""
    cases = [StoredCase.read(folder) for folder in reviewed_cases(root)]
    if assay:
        cases = [case for case in cases if all(class_key(name) in assay.spellings for name in case.classes)]
    elif len(kinds := sorted({case.document["assay"] for case in cases})) > 1:
        raise CoverslipError(f"{root} has cases of several assays ({', '.join(kinds)}). Choose one with --assay.")
    classes = tuple(dict.fromkeys(name for case in cases for name in case.classes))
    read = [outcome for case in cases for outcome in _samples(case, root, classes)]
    if not (samples := [outcome for outcome in read if isinstance(outcome, Sample)]):
        which = f' of the assay "{assay.name}"' if assay else ""
        raise CoverslipError(f"No field{which} in {root} is marked as fully reviewed. Mark some in `coverslip serve`.")
    return Dataset(root, REVIEWS, classes, samples, [outcome for outcome in read if isinstance(outcome, Problem)])


def _samples(case: StoredCase, root: Path, classes: tuple[str, ...]) -> Iterator[Sample | Problem]:
    corrections, name = Corrections(), case.folder.resolve().name
    for key, value in case.log.standing().changes.items():
        corrections.put(key, value)
    patient = next((value for key, value in case.document["info"].items() if "patient" in key.casefold()), "")
    for number, original in enumerate(case.fields, 1):
        field = corrections.applied(number, original)
        if field.status != "ok" or field.label == UNCERTAIN or not corrections.fields[number].get("reviewed"):
            continue
        file, photograph = f"{name}/{field.name}", case.photograph(number)
        path = photograph or copy_of_field(case.folder, number)
        try:
            header = read_headers(path)[(field.page or 1) - 1 if photograph else 0]
        except UnreadableError as error:
            yield Problem.unreadable(file, error)
            continue
        labels = Findings.labelled(
            case.classes, field.findings.boxes, field.findings.labels, field.findings.outlines or ()
        )
        labels = labels.moved(partial(np.multiply, [header.width / field.width, header.height / field.height]))
        sample = Sample(path, file, header, labels.renamed(classes, {c: c for c in classes}), field.label)
        yield replace(sample, group=group_key(patient or name))
