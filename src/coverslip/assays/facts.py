"""All that is known of a case before it is summed up: its fields, its notes, and what its model has shown."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.assays.rules import Cause, Count, Doubt, Evidence, MapRules, doubt
from coverslip.core.field import Field, Reason
from coverslip.core.fields import Block, Fields, added
from coverslip.core.findings import By, Findings
from coverslip.core.notes import Note, NoteCode

_FEW_GREY = 0.1  # with a larger share of grey fields, nothing is assessed


def needs_a_look(field: Field) -> bool:
    """The model could not judge it, and no reviewer has left it out."""
    return field.status in ("excluded", "unreadable") and field.reason is not Reason.REVIEWER


def was_judged(field: Field) -> bool:
    """A reviewer gave it its class, or fully reviewed it."""
    return field.reviewed or field.label_by is By.REVIEWER


def was_seen(field: Field) -> bool:
    return field.seen or was_judged(field)


@dataclass(frozen=True, eq=False)
class CaseFacts:
    assay: Assay
    fields: Fields
    notes: Sequence[Note]
    evidence: Mapping[str, Evidence]  # for each class
    flags: Mapping[str, Evidence]  # for each flagged group, and for `ALL_FLAGS`
    flag_threshold: float | None
    false_flags_per_field: float | None
    screens: bool  # whether one field can hold a cancer
    map: MapRules | None = None

    @cached_property
    def counted(self) -> Fields:
        return self.fields.where(lambda field: field.status == "ok")

    @cached_property
    def area(self) -> float:
        """Of smear that was read, in fields of the protocol."""
        return self.counted.total(lambda field: field.area)

    @cached_property
    def overlapping(self) -> int:
        return self.counted.how_many(lambda field: field.share < 1)

    @cached_property
    def unjudged(self) -> Fields:
        return self.fields.where(needs_a_look)

    @cached_property
    def unfit(self) -> int:
        return self.fields.how_many(lambda field: field.status == "excluded" and field.unfit is not None)

    @property
    def mostly_unfit(self) -> bool:
        return self.unfit > len(self.counted)

    @cached_property
    def grey(self) -> int:
        return self.counted.how_many(lambda field: field.grey)

    @property
    def mostly_grey(self) -> bool:
        return self.grey > _FEW_GREY * len(self.counted)

    @property
    def has_model(self) -> bool:
        return not all(entry.void and entry.examples == 0 for entry in self.evidence.values())

    @property
    def confirmed(self) -> list[str]:
        return [name for name, entry in self.evidence.items() if entry.confirmed]

    @cached_property
    def objects(self) -> CaseObjects:
        return CaseObjects.joined(self.fields.by_block(objects_in))

    def tally(self, which: Callable[[CaseObjects], np.ndarray]) -> dict[str, int]:
        """How many objects of each class there are among those that `which` gives a mask of."""
        return dict(added(self.fields.by_block(_tally, which)))

    def note(self, code: NoteCode) -> Note | None:
        return next((note for note in self.notes if note.code is code), None)

    @cached_property
    def void(self) -> Doubt | None:
        """Why nothing that the model has shown holds for this case."""
        if not self.has_model:
            return Doubt(Cause.NO_MODEL)
        if self.mostly_unfit:
            return Doubt(Cause.MOSTLY_UNFIT)
        if self.mostly_grey:
            return Doubt(Cause.GREY)
        if self.note(NoteCode.UNFAMILIAR_STAIN):
            return Doubt(Cause.UNFAMILIAR_STAIN)
        if self.note(NoteCode.OFF_SCALE) and not self.screens:  # in screening, large nuclei may be the finding
            return Doubt(Cause.OFF_SCALE)
        return None

    def count(self, names: Sequence[str], counts: Mapping[str, int], marked: Mapping[str, int], total: int) -> Count:
        """Of the classes `names` together."""
        return Count(
            count=sum(counts[name] for name in names),
            total=total,
            doubt=doubt(self.assay, names, self.evidence, self.void),
            marked=sum(marked[name] for name in names),
            confirmed=all(self.evidence[name].confirmed for name in names),
        )


def objects_in(block: Block) -> CaseObjects:
    return CaseObjects.of(block.fields)


def _tally(block: Block, which: Callable[[CaseObjects], np.ndarray]) -> dict[str, int]:
    objects = block.once(objects_in)
    return objects.tally(which(objects))


@dataclass(frozen=True, eq=False)
class CaseObjects:
    """The objects of all fields as columns, since a slide has too many fields to go through one by one."""

    parts: list[Findings]
    classes: tuple[str, ...]
    places: np.ndarray  # the index of each one's field
    rows: np.ndarray  # its row in that field's `objects`
    labels: np.ndarray
    scores: np.ndarray
    by_reviewer: np.ndarray
    in_counted_field: np.ndarray
    counted: np.ndarray
    candidate: np.ndarray  # it is under its threshold, and no other photograph stands for it
    held: np.ndarray  # it would count if its excluded field did
    left_out: np.ndarray  # a reviewer left its field out
    marked: np.ndarray  # a reviewer marked it, or left it in a fully reviewed field
    seen: np.ndarray  # it was at least on a reviewer's screen

    @classmethod
    def of(cls, fields: Sequence[Field]) -> CaseObjects:
        parts = [field.objects for field in fields]
        lengths = np.array([len(part) for part in parts])
        places = np.repeat(np.arange(len(fields)), lengths)

        def of_its_field(values: list[bool]) -> np.ndarray:
            return np.array(values, bool)[places]

        passes = np.concatenate([part.counted for part in parts])
        by_reviewer = np.concatenate([part.by for part in parts]) == By.REVIEWER
        marked = by_reviewer | of_its_field([field.reviewed for field in fields])
        on_screen = np.concatenate([part.data.get("seen", np.zeros(len(part), bool)) for part in parts])
        excluded = of_its_field([field.status == "excluded" for field in fields])
        in_counted_field = of_its_field([field.status == "ok" for field in fields])
        twins = np.concatenate([field.is_twin for field in fields])
        noise = of_its_field([field.shows_nothing for field in fields]) & ~by_reviewer
        return cls(
            parts=parts,
            classes=parts[0].classes,
            places=places,
            rows=np.arange(len(places)) - (lengths.cumsum() - lengths)[places],
            labels=np.concatenate([part.labels for part in parts]),
            scores=np.concatenate([part.scores for part in parts]),
            by_reviewer=by_reviewer,
            in_counted_field=in_counted_field,
            counted=passes & in_counted_field,
            candidate=~passes & (in_counted_field | excluded) & ~noise & ~twins,
            held=passes & excluded & ~noise,
            left_out=of_its_field([field.reason is Reason.REVIEWER for field in fields]),
            marked=marked,
            seen=marked | on_screen.astype(bool),
        )

    @classmethod
    def joined(cls, blocks: Sequence[CaseObjects]) -> CaseObjects:
        names = [name for name in cls.__dataclass_fields__ if name not in ("parts", "classes")]
        columns = {name: np.concatenate([getattr(block, name) for block in blocks]) for name in names}
        sizes = np.array([len(block.parts) for block in blocks])
        columns["places"] += np.repeat(sizes.cumsum() - sizes, [len(block.places) for block in blocks])
        return cls(parts=[part for block in blocks for part in block.parts], classes=blocks[0].classes, **columns)

    @cached_property
    def class_scores(self) -> np.ndarray:
        certain = np.eye(len(self.classes))
        scores = [certain[part.labels] if part.class_scores is None else part.class_scores for part in self.parts]
        return np.where(self.by_reviewer[:, None], certain[self.labels], np.concatenate(scores))

    def are(self, names: Sequence[str]) -> np.ndarray:
        return np.isin(self.classes, names)[self.labels]

    def chance_of(self, names: Sequence[str]) -> np.ndarray:
        return self.class_scores @ np.isin(self.classes, names)

    def tally(self, which: np.ndarray) -> dict[str, int]:
        """How many of each class there are among `which`, a mask or indices."""
        counts = np.bincount(self.labels[which], minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))
