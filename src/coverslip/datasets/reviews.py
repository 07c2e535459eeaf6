"""A folder of reviewed cases as a dataset. Only fields that are marked as fully reviewed count as labelled."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from coverslip.assays.assay import UNCERTAIN, Assay, class_key
from coverslip.core import geometry, outlines
from coverslip.core.corrections import Corrections
from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.datasets.dataset import REVIEWS, Dataset, Problem, Sample
from coverslip.datasets.groups import group_key
from coverslip.datasets.results import StoredCase
from coverslip.files.review_log import REVIEW
from coverslip.images.photo import read_headers
from coverslip.images.preview import jpeg

COPIES = ".fields"
_MOST_PIXELS = 6e6  # of a slide's field: more than a network is shown of one
_LEAST_INSIDE = 0.25  # of a box that the field's edge cuts. With its centre inside, it has that much.


def reviewed_cases(root: Path) -> list[Path]:
    return sorted(log.parent for pattern in (REVIEW, f"[!.]*/{REVIEW}") for log in root.glob(pattern))


def copy_of_field(case: Path, number: int) -> Path:
    """Where a review keeps the picture of a reviewed field that has no photograph in the case's folder."""
    return case / COPIES / f"{number}.jpg"


def keep_picture(case: StoredCase, number: int) -> None:
    """Makes sure that the case's folder alone is enough to train on this field."""
    copy, field = copy_of_field(case.folder, number), case.fields[number - 1]
    if case.photograph(number) or copy.exists():
        return
    if case.scan:
        share = min(1, math.sqrt(_MOST_PIXELS / math.prod(field.extent)))
        width, height = (max(1, round(side * share)) for side in field.extent)
        picture = jpeg(case.slide().read(field.box, (width, height)), 95)
    else:
        picture = case.pictures["preview", number]
    copy.parent.mkdir(exist_ok=True)
    copy.with_suffix(".partial").write_bytes(picture)
    copy.with_suffix(".partial").replace(copy)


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
    fields = [corrections.applied(number, original) for number, original in enumerate(case.fields, 1)]
    on_slide = Findings.joined([field.findings for field in fields]) if case.scan else None
    for number, field in enumerate(fields, 1):
        if field.status != "ok" or field.label == UNCERTAIN or not corrections.fields[number].get("reviewed"):
            continue
        file, photograph = f"{name}/{field.name}", case.photograph(number)
        path = photograph or copy_of_field(case.folder, number)
        try:
            header = read_headers(path)[(field.page or 1) - 1 if photograph else 0]
        except UnreadableError as error:
            yield Problem.unreadable(file, error)
            continue
        found = field.findings if on_slide is None else _seen_in(field, on_slide)
        labels = Findings.labelled(case.classes, found.boxes, found.labels, found.outlines or ())
        labels = labels.moved(partial(np.multiply, np.divide([header.width, header.height], field.extent)))
        sample = Sample(path, file, header, labels.renamed(classes, {c: c for c in classes}), field.label)
        yield replace(sample, group=group_key(patient or name))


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
