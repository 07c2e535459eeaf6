"""A lab's fields, and what a model makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from coverslip.core import geometry
from coverslip.core.errors import UnreadableError
from coverslip.core.findings import Findings
from coverslip.core.progress import Progress
from coverslip.files.parallel import each
from coverslip.images.photo import Photo
from coverslip.inference.fitness import Appearance
from coverslip.inference.judging import Judge
from coverslip.inference.object_model import ObjectModel
from coverslip.inference.reading import Reading
from coverslip.inference.scaling import Probe

_SAME_CELL = 0.3  # IoU


@dataclass(frozen=True, eq=False)
class LabField:
    case: int
    probe: Probe
    scale: float | None = None  # this and `mpp` are of a slide's field, unless the user gives the scale
    mpp: float | None = None
    answers: Findings | None = None  # a reviewer's. Those that are not `counted` she rejected.
    reviewed: bool = False  # whether it holds no other cell than those

    def photo(self, judge: Judge) -> tuple[Photo, Judge]:
        """A `Probe`."""
        return self.probe(judge.at(self.scale, self.mpp) if self.scale else judge)


@dataclass(frozen=True, eq=False)
class ReadField:
    source: LabField
    reading: Reading  # without its view

    @property
    def objects(self) -> Findings:
        return self.reading.field.objects

    @property
    def appearance(self) -> Appearance:
        return self.reading.appearance

    @property
    def size(self) -> tuple[int, int]:
        return self.reading.field.extent

    def decided_by(self, model: ObjectModel) -> "ReadField":
        """As a model would have it that differs only in its typing, thresholds and profiles."""
        field = replace(self.reading.field, objects=model.decide(model.retyped(self.objects)))
        appearance = self.appearance
        if (description := self.reading.description) and model.profiles and not field.shows_nothing:
            appearance = replace(Appearance.described(description, model.profiles), stain=appearance.stain)
        return replace(self, reading=replace(self.reading, field=field, appearance=appearance))


def read_all(fields: Sequence[LabField], judge: Judge, stage: str, progress: Progress) -> list[ReadField]:
    """Without those that cannot be read."""

    def read(field: LabField) -> ReadField | None:
        try:
            photo, own = field.photo(judge)
        except UnreadableError:
            return None
        empty = judge.reader.empty_field("", photo.width, photo.height)
        return ReadField(field, replace(own(empty, photo, pictured=False), view=None))

    return [field for field in each(read, fields, stage, progress) if field]


def matches(answers: Findings, found: Findings, radius: float) -> np.ndarray:
    """For each answer, the row of the object that is the same cell, or -1. `radius` is for answers that are points."""
    rows = np.full(len(answers), -1)
    if not (len(answers) and len(found)):
        return rows
    within_radius = np.linalg.norm(answers.centers[:, None] - found.centers, axis=2) < radius
    overlapping = geometry.iou(answers.boxes, found.boxes) > _SAME_CELL
    near = np.where(answers.is_point[:, None], within_radius, overlapping)
    certainty = np.where(near, found.chance_of(found.classes), 0)
    for answer in np.argsort(~answers.counted, kind="stable"):  # she may have rejected a cell, and drawn it anew
        if certainty[answer].any():
            rows[answer] = certainty[answer].argmax()
            certainty[:, rows[answer]] = 0
    return rows
