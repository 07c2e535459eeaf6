"""What a task must say for its cases to be reported."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from coverslip.assays.facts import needs_a_look
from coverslip.assays.notes import field_notes
from coverslip.assays.phrases import sentences
from coverslip.assays.rules import Count
from coverslip.assays.signing import ruled_out
from coverslip.cases.result import CaseResult
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.report.case.blocks import Block, Gallery, Picture, Room
from coverslip.report.case.pictures import can_be_pictured, scale_bar
from coverslip.report.case.shown import Shown


@dataclass(frozen=True)
class Sheet:
    """A CSV file."""

    name: str
    header: list[str]
    rows: Iterable[Sequence[object]]


@dataclass(frozen=True)
class Measure:
    """One figure of the result, for a lab's system. Its value is None if it was not assessed."""

    name: str
    value: int | float | str | None
    unit: str = ""  # in UCUM
    at_least: bool = False


class TaskReport(ABC):
    """The parts of one case's report that depend on its task."""

    def __init__(self, result: CaseResult) -> None:
        self.result = result
        self.assay = result.assay
        self.summary = result.summary
        self.language = result.summary.language
        self.colors = result.assay.colors

    @abstractmethod
    def first_page(self) -> list[Block]:
        """The few figures and pictures behind the conclusion, in the order in which they get room.

        Under a signer's conclusion, nothing here may contradict her, or picture what she never saw.
        """

    @abstractmethod
    def appendix(self, room: Room) -> list[Block]: ...

    @abstractmethod
    def method(self) -> list[str]:
        """Sentences on how to read the figures."""

    @abstractmethod
    def panel(self) -> dict[str, Any]:
        """Rows for the terminal and for a review: `classes`, and any of `groups`, `sizes` and `patterns`."""

    @abstractmethod
    def heat(self) -> tuple[np.ndarray, str]:
        """From 0 to 1 for each field of a slide, and what that means."""

    @abstractmethod
    def sheets(self) -> list[Sheet]: ...

    @abstractmethod
    def exported(self, field: Field) -> Findings:
        """What other programs get of a counted field."""

    @abstractmethod
    def measures(self) -> list[Measure]:
        """The figures of the first page."""

    @abstractmethod
    def result_in(self, field: Field) -> tuple[str, object]:
        """The heading and the value of the last column of a slide's fields.csv."""

    def marks(self, room: Room, whole: Sequence[int]) -> list[Shown]:
        """The objects that the page can point to: those that it pictures, and all counted in the fields `whole`."""
        return []

    def type_of(self, entry: Shown) -> tuple[str, str]:
        """What an object is called, and its colour."""
        return self.language.term(entry.name), self.colors[entry.name]

    def limits(self) -> list[str]:
        """What the model does not look for. A draft says so under its headline."""
        return []

    def urgency_of(self, index: int) -> float:
        """By which the excluded fields that get a picture are chosen, the highest first."""
        return 0

    def suspected_in(self, field: Field) -> str:
        """What the model made of an excluded field."""
        return ""

    def compared(self, counts: Mapping[str, str], grades: Mapping[str, str]) -> dict[str, str]:
        """The few figures by which a patient's visits are set side by side, under their headings."""
        return {}

    @property
    def by_signer(self) -> bool:
        return self.summary.conclusion.by_signer

    @cached_property
    def ruled_out(self) -> list[str]:
        """The classes that would contradict the signer."""
        return ruled_out(self.assay, self.summary.chosen)

    @property
    def conclusion_is_open(self) -> bool:
        """Whether nothing tells which classes go with it. Then any finding but her own might contradict the signer."""
        return not any(choice.finds or choice.clear for choice in self.summary.chosen)

    @property
    def was_corrected(self) -> bool:
        return bool(self.result.review and self.result.review.changes)

    def notes_on(self, field: Field) -> str:
        return " ".join(field_notes(field, self.language, self._names))

    def field_title(self, number: int) -> str:
        return self.language.say("Field {number}", number=str(number))

    def whole(self, number: int, title: str = "", lines: Sequence[str] = (), color: str = "") -> Picture:
        """A picture of all of a field."""
        field = self.result.fields[number - 1]
        scale = scale_bar(field.extent[0], field.mpp, self.language)
        lines = [line for line in lines if line]
        return Picture(number, field.box, title=title, lines=lines, color=color, scale=scale, target=f"field{number}")

    def uncounted_fields(self, most: int, brief: bool = False) -> Gallery:
        """The excluded fields, the most suspicious first. The `brief` form has only those that need a look."""
        language = self.language
        fields = self.result.fields
        indices = [
            index
            for index, field in enumerate(fields)
            if field.status == "excluded" and can_be_pictured(field, self.result) and (needs_a_look(field) or not brief)
        ]
        pictures = []
        for index in sorted(indices, key=self.urgency_of, reverse=True)[:most]:
            field = fields[index]
            lines = [self.notes_on(field)] if brief else [field.name, self.notes_on(field), self.suspected_in(field)]
            pictures.append(self.whole(index + 1, self.field_title(index + 1), lines))
        note = ""
        if len(pictures) < len(indices):
            note = language.say("These are {shown} of {count}.", shown=len(pictures), count=len(indices))
        if brief:
            if unread := sum(field.status == "unreadable" for field in self.summary.facts.unjudged):
                more = language.count("{n} more could not be read.", "{n} more could not be read.", unread)
                note = sentences(note, more)
            return Gallery(language.say("Fields that need a human look"), note, pictures, most, anchor="look")
        return Gallery(language.say("Fields that were not counted"), note, pictures, 3, anchor="unjudged")

    def counted_measure(self, name: str, count: Count) -> Measure:
        if not count.doubt:
            return Measure(name, count.count)
        return Measure(name, count.marked or None, at_least=True)

    def by_column(self, value: str) -> list[str]:
        """Only the tables of a signed report say whose each finding is."""
        return [str(value)] if self.result.review else []

    @cached_property
    def _names(self) -> dict[int, str]:
        return {field.id: field.name for field in self.result.fields}
