"""A folder of reviewed cases as a dataset. Only fields that are marked as fully reviewed count as labelled."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from coverslip.assays.assay import UNCERTAIN, Assay, class_key
from coverslip.cases.layout import REVIEW
from coverslip.cases.reviewed import ReviewedCase
from coverslip.core import geometry, outlines
from coverslip.core.details import comparable
from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.datasets.dataset import REVIEWS, Dataset, Problem, Sample
from coverslip.images.photo import read_header

_LEAST_INSIDE = 0.25  # of a box that the field's edge cuts. With its centre inside, it has that much.


def reviewed_cases(root: Path) -> list[Path]:
    return sorted(log.parent for pattern in (REVIEW, f"[!.]*/{REVIEW}") for log in root.glob(pattern))


def read_reviews(root: Path, assay: Assay | None) -> Dataset:
    """Of cases with several assays, only those whose classes `assay` knows are taken."""
    cases = [ReviewedCase.open(folder) for folder in reviewed_cases(root)]
    cases = [case for case in cases if any(field.reviewed for field in _corrected(case))]
    if assay:
        cases = [case for case in cases if all(class_key(name) in assay.spellings for name in _classes(case))]
    elif len(kinds := sorted({case.stored.result.assay_name for case in cases})) > 1:
        raise CoverslipError(f"{root} has cases of several assays ({', '.join(kinds)}). Choose one with --assay.")
    classes = tuple(dict.fromkeys(name for case in cases for name in _classes(case)))
    read = [outcome for case in cases for outcome in _samples(case, classes)]
    problems = [outcome for outcome in read if isinstance(outcome, Problem)]
    if samples := [outcome for outcome in read if isinstance(outcome, Sample)]:
        return Dataset(root, REVIEWS, classes, samples, problems)
    if problems:
        raise CoverslipError(f"No reviewed field in {root} can be used. {problems[0].file}: {problems[0].message}")
    which = f' of the assay "{assay.name}"' if assay else ""
    raise CoverslipError(f"No field{which} in {root} is marked as fully reviewed. Mark some in `coverslip serve`.")


def _corrected(case: ReviewedCase) -> list[Field]:
    case.catch_up()
    return case.fields()


def _classes(case: ReviewedCase) -> tuple[str, ...]:
    """Of its objects, or else of its map."""
    result = case.stored.result
    return result.fields[0].objects.classes or result.assay.class_names


def _samples(case: ReviewedCase, classes: tuple[str, ...]) -> Iterator[Sample | Problem]:
    stored = case.stored
    result = case.concluded(None)
    name = stored.folder.resolve().name
    details = result.details
    group = comparable(details.patient_id or details.patient_name or details.accession or name)
    on_slide = Findings.joined([field.findings for field in result.fields]) if result.scan else None
    for field in result.counted_fields:
        if field.label == UNCERTAIN or not field.reviewed:
            continue
        file = f"{name}/{field.name}"
        photograph = stored.photograph(field)
        path = photograph or stored.copy_of(field)
        try:
            if not path.exists():
                raise UnreadableError(path, "its photograph has been changed or removed since the analysis.")
            header = read_header(path, field.page if photograph else None)
        except UnreadableError as error:
            yield Problem.unreadable(file, error)
            continue
        found = field.cells if on_slide is None else _seen_in(field, on_slide)
        if field.regions and not found.classes:
            found = field.regions.as_findings().shifted(-field.box[0], -field.box[1])
        labels = Findings.labelled(found.classes, found.boxes, found.labels, found.outlines or ())
        labels = labels.moved(partial(np.multiply, np.divide([header.width, header.height], field.extent)))
        labels = labels.renamed(classes, {label: label for label in classes})
        yield Sample(path, file, header, labels, field.label, group=group)


def _seen_in(field: Field, on_slide: Findings) -> Findings:
    """In the field's own coordinates, with the neighbours' cells that reach in, lest those teach a miss."""
    box = np.array(field.box)
    touching = (on_slide.boxes[:, :2] <= box[2:]) & (on_slide.boxes[:, 2:] >= box[:2])
    near = on_slide[np.flatnonzero(touching.all(axis=1))].shifted(-box[0], -box[1])
    boxes = geometry.clip(near.boxes, *field.extent)
    shapes = near.outlines and tuple(
        (shape and outlines.repaired(shape, *field.extent)[0]) or None for shape in near.outlines
    )
    cut = replace(near, boxes=boxes, outlines=shapes)
    return cut[geometry.areas(boxes) >= _LEAST_INSIDE * geometry.areas(near.boxes)]
