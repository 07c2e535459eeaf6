"""Which objects a case's report shows, and in what order."""

from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.assays.rules import NOT_ASSESSED
from coverslip.core import geometry
from coverslip.core.field import Field, Reason
from coverslip.core.findings import Findings, Outline
from coverslip.core.result import Result
from coverslip.images.preview import square_around
from coverslip.inference.counting import CANDIDATE_SCORE, as_suspects
from coverslip.report.uncounted import held_flags

_OF_A_CLASS, _FLAGGED, _OF_A_SLIDE = 48, 200, 600  # pictures
_SAME_CELL = 0.2  # IoU
_CELL_AROUND_NUCLEUS = 3.2  # a screening model without outlines marks the nucleus, and a screener needs the cell


@dataclass(frozen=True, eq=False)
class Shown:
    field: Field
    number: int  # of the field in the case, from 1
    row: int  # of the field's objects
    name: str
    box: np.ndarray
    outline: Outline | None
    score: float
    counted: bool
    measures: dict[str, float]
    suspicion: float | None = None  # the chance of any flagged class, in the ranked gallery

    @property
    def by_reviewer(self) -> bool:
        return bool(self.field.objects.by_reviewer[self.row])

    @property
    def figure(self) -> str:
        """The number under its picture, which only the model's own findings have."""
        if self.by_reviewer:
            return "reviewer"
        return f"{self.score if self.suspicion is None else self.suspicion:.2f}"

    @property
    def center(self) -> tuple[int, int]:
        return round((self.box[0] + self.box[2]) / 2), round((self.box[1] + self.box[3]) / 2)

    @property
    def square(self) -> tuple[float, float, float]:
        """Left, top and side of its picture."""
        margin = _CELL_AROUND_NUCLEUS if self.suspicion is not None and not self.outline else 1.15
        return square_around(self.box, self.field.width, self.field.height, margin, min(self.field.extent))

    @property
    def size(self) -> str:
        if not self.measures:
            return ""
        key, unit = ("diameter_um", "µm") if "diameter_um" in self.measures else ("diameter", "px")
        return f"Ø {self.measures[key]:,.{int(self.measures[key] < 20)}f} {unit}"


def shown_objects(result: Result) -> list[Shown]:
    """Every counted object, and the weaker candidates of the classes that are not assessed. Surest first.

    Of a slide, only the surest of each class.
    """
    unproven = {name for name, entry in result.summary["classes"].items() if entry["status"] == NOT_ASSESSED}
    weak = [name for name in result.fields[0].findings.classes if name in unproven]
    found, places = [field.objects for field in result.fields], []
    for index, (field, own) in enumerate(zip(result.fields, found, strict=True)):
        is_weak = own.are(weak) & (own.scores >= CANDIDATE_SCORE) & (field.status == "ok")
        rows = np.flatnonzero((own.counted & (field.reason is None)) | is_weak)
        places.append(np.column_stack([np.full(len(rows), index), rows, own.labels[rows], own.scores[rows]]))
    table = np.concatenate(places)
    table = table[np.argsort(-table[:, 3], kind="stable"), :3].astype(int)
    if result.scan:
        by_class = [np.flatnonzero(table[:, 2] == label) for label in np.unique(table[:, 2])]
        most = min(_OF_A_CLASS, max(1, _OF_A_SLIDE // max(len(by_class), 1)))
        table = table[sorted(row for rows in by_class for row in rows[:most])]
    return [
        _shown(result.fields[index], index + 1, found[index], row, bool(found[index].counted[row]))
        for index, row, _ in table.tolist()
    ]


def suspects(result: Result, assay: Assay) -> list[Shown]:
    """The flagged cells, from the worst group down and the most suspicious first. Then the suspects in excluded
    fields, and then the most suspicious of all the rest.
    """
    if not assay.screening:
        return []
    rank = {name: place for place, names in enumerate(assay.flagged_groups.values()) for name in names}
    flagged, unjudged, others = [], [], []
    for number, field in enumerate(result.fields, 1):
        found = field.objects
        is_flagged = found.are(assay.flagged) & found.counted & (field.reason is None)
        chances, suspected = found.chance_of(assay.flagged), as_suspects(found, assay)
        flagged += [
            _shown(field, number, found, row, True, chances[row]) for row in np.flatnonzero(is_flagged).tolist()
        ]
        is_held = held_flags(field, assay) if field.status == "excluded" else np.zeros(len(found), bool)
        unjudged += [_shown(field, number, found, row, False, chances[row]) for row in np.flatnonzero(is_held).tolist()]
        worth_a_look = field.reason not in (Reason.REVIEWER, Reason.REPEAT) and not field.shows_nothing
        rest = np.flatnonzero(~is_flagged & ~is_held & (chances > 0) & worth_a_look)
        if (marked := is_flagged | is_held).any():  # a faint second box on a flagged cell is no other cell
            rest = rest[geometry.iou(found.boxes[rest], found.boxes[marked]).max(axis=1) < _SAME_CELL]
        nearest = rest[np.argsort(-chances[rest])[: assay.screening.candidates]]
        others += [_shown(field, number, suspected, row, False, chances[row]) for row in nearest]
    for entries in flagged, unjudged:
        entries.sort(key=lambda entry: (-rank[entry.name], -(entry.suspicion or 0)))
    return flagged + unjudged + sorted(others, key=lambda entry: -(entry.suspicion or 0))[: assay.screening.candidates]


def foremost(ranked: list[Shown]) -> list[Shown]:
    """As many of a slide's `suspects` as its page has room for: the first of each kind."""
    kinds = groupby(ranked, lambda entry: (entry.counted, not entry.counted and entry.field.status))
    return [
        entry for (counted, _), entries in kinds for entry in islice(entries, _FLAGGED if counted else _OF_A_CLASS)
    ][:_OF_A_SLIDE]


def _shown(
    field: Field, number: int, found: Findings, row: int, counted: bool, suspicion: float | None = None
) -> Shown:
    name, score = found.classes[found.labels[row]], float(found.scores[row])
    return Shown(
        field,
        number,
        int(row),
        name,
        found.boxes[row],
        found.outline(row),
        score,
        counted,
        field.measured(found, row),
        suspicion,
    )
