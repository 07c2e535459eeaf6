"""What the reports of counted objects have in common."""

from abc import ABC
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from coverslip.assays.phrases import names_of
from coverslip.assays.tasks.detect import ObjectFigures
from coverslip.core import geometry
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.inference.counting import CANDIDATE_SCORE
from coverslip.language import capitalised
from coverslip.report.case.blocks import Block, Gallery, Room, Table, Text, filled
from coverslip.report.case.counts import (
    count_text,
    interval_row,
    is_given,
    not_assessed_line,
    panel_row,
    why_not_assessed,
)
from coverslip.report.case.shown import Shown
from coverslip.report.case.tasks.base import Sheet, TaskReport

MEASURES = ("area", "perimeter", "diameter", "roundness", "area_um2", "perimeter_um", "diameter_um")
_PLACE = ("x0", "y0", "x1", "y1", "center_x", "center_y")
_MOST_MARKS = 10_000
_MOST_PICTURES = 600  # of all classes, where a medium shows only some of each


class ObjectReport(TaskReport, ABC):
    @property
    def figures(self) -> ObjectFigures:
        assert isinstance(self.summary.figures, ObjectFigures)
        return self.summary.figures

    @property
    def class_order(self) -> list[str]:
        return sorted(self.assay.class_names, key=lambda name: not is_given(self.summary.classes[name]))

    def shown(self, index: int, name: str | None = None, suspicion: float | None = None, counted: bool = True) -> Shown:
        """`index` is into the columns of the case's objects."""
        objects = self.summary.facts.objects
        place = int(objects.places[index])
        return Shown(
            field=self.result.fields[place],
            number=place + 1,
            row=int(objects.rows[index]),
            name=name or objects.classes[objects.labels[index]],
            counted=counted and bool(objects.counted[index]),
            by_reviewer=bool(objects.by_reviewer[index]),
            suspicion=suspicion,
        )

    @cached_property
    def surest_first(self) -> dict[str, np.ndarray]:
        """For each class, the indices of its counted objects, and of its weaker ones if it is not assessed."""
        objects = self.summary.facts.objects
        doubted = [name for name, count in self.summary.classes.items() if count.doubt]
        weak = objects.candidate & objects.are(doubted) & (objects.scores >= CANDIDATE_SCORE)
        indices = np.flatnonzero(objects.counted | (weak & objects.in_counted_field))
        indices = indices[np.lexsort((-objects.scores[indices], ~objects.counted[indices]))]
        return {name: indices[objects.are([name])[indices]] for name in self.class_order}

    def of_each_class(self, room: Room) -> dict[str, list[Shown]]:
        """On paper, a spread from the surest to the least sure. On a page, the surest."""
        found = {name: indices for name, indices in self.surest_first.items() if len(indices)}
        chosen = {}
        for name, indices in found.items():
            most = room.of_a_class
            if most < _MOST_PICTURES:
                most = min(most, max(1, _MOST_PICTURES // len(found)))
            if room.printed and len(indices) > most:
                indices = indices[np.linspace(0, len(indices) - 1, most).round().astype(int)]
            chosen[name] = [self.shown(index) for index in indices[:most].tolist()]
        return chosen

    def marks(self, room: Room, whole: Sequence[int]) -> list[Shown]:
        objects = self.summary.facts.objects
        pictured = [entry for entries in self.of_each_class(room).values() for entry in entries]
        counted = np.flatnonzero(objects.counted & np.isin(objects.places + 1, whole))
        return pictured + [self.shown(index) for index in counted[:_MOST_MARKS].tolist()]

    def class_galleries(self, room: Room) -> list[Block]:
        language = self.language
        galleries: list[Block] = []
        is_all = True
        for name, entries in self.of_each_class(room).items():
            is_all &= len(entries) == len(self.surest_first[name])
            pictures = []
            for entry in entries:
                lines = [entry.chance(language), entry.place(language) if room.printed else "", entry.size(language)]
                pictures.append(entry.picture("", lines, self.colors[name], language))
            count = count_text(self.summary.classes[name], self.summary)
            anchor = f"class{self.assay.class_names.index(name)}"
            title = capitalised(language.term(name))
            galleries.append(Gallery(title, count, pictures, 9 if room.printed else 12, self.colors[name], anchor))
        if not galleries:
            return []
        notes = [
            language.say(
                "Each has the model's chance that it is of this type, from the surest to the least sure. "
                "A dashed one is under the threshold, and is not counted."
            )
        ]
        if not is_all:
            notes.append(language.say("This is a selection. The file findings.csv lists all that are counted."))
        return [Text(language.say("Findings by type"), [" ".join(notes)], anchor="cells"), *galleries]

    def counts_table(self, without: Collection[str] = ()) -> list[Block]:
        language = self.language
        counts = {name: self.summary.classes[name] for name in self.class_order if name not in without}
        rows = [
            interval_row(language.term(name), self.colors[name], count, self.summary)
            for name, count in counts.items()
            if is_given(count)
        ]
        named = {language.term(name): count for name, count in counts.items()}
        notes = not_assessed_line(named, self.assay, language, candidates=True)
        headings = [language.say("Type"), language.say("Count"), self.share_heading(), language.say("95% interval")]
        return filled(Table(language.say("Counts by type"), headings, "lrrr", rows, notes, "counts"))

    def share_heading(self) -> str:
        objects = self.language.term(self.assay.whole.name)
        return self.language.say("Share of {count} {objects}", count=self.figures.whole.count, objects=objects)

    def method(self) -> list[str]:
        language = self.language
        whole = self.assay.whole
        notes = why_not_assessed(self.summary)
        counts = [self.summary.classes[name] for name in whole.classes]
        if included := sum(count.count - count.marked for count in counts if count.doubt):
            notes.append(
                language.count(
                    "The total includes {n} candidate that passed a threshold.",
                    "The total includes {n} candidates that passed a threshold.",
                    included,
                )
            )
        if outside := [name for name in self.assay.class_names if name not in whole.classes]:
            notes.append(
                language.say(
                    "Shares are of all {objects}, which leaves out: {names}.",
                    objects=language.term(whole.name),
                    names=names_of(outside, language),
                )
            )
        return notes

    def panel(self) -> dict[str, Any]:
        rows = [
            panel_row(self.language.term(name), self.colors[name], self.summary.classes[name], self.summary)
            for name in self.class_order
        ]
        return {"classes": rows}

    def heat_of(self, names: Sequence[str], objects: str) -> tuple[np.ndarray, str]:
        found = self.summary.facts.objects
        counts = np.bincount(found.places[found.counted & found.are(names)], minlength=len(self.result.fields))
        if not counts.any():
            return counts, self.language.say("No field is shaded, since none has any {objects}.", objects=objects)
        legend = self.language.say(
            "The darker a field, the more {objects}: up to {count}.", objects=objects, count=int(counts.max())
        )
        return counts / counts.max(), legend

    def exported(self, field: Field) -> Findings:
        return field.findings

    def result_in(self, field: Field) -> tuple[str, object]:
        return "findings", len(field.findings)

    @cached_property
    def size_columns(self) -> list[str]:
        """The measures that any counted object has."""
        keys: set[str] = set()
        for field in self.summary.facts.counted:
            found = field.findings
            if len(found):
                outlined = (row for row in range(len(found)) if found.outline(row))
                largest = int(geometry.areas(found.boxes).argmax())  # a point has no measures
                keys.update(field.measured(found, next(outlined, largest) if found.outlines else largest))
        return [key for key in MEASURES if key in keys]

    def sheets(self) -> list[Sheet]:
        header = ["file", "page", "label", "score", *_PLACE, *self.size_columns, *self.by_column("by")]
        return [Sheet("findings.csv", header, self._finding_rows())]

    def _finding_rows(self) -> Iterator[list[object]]:
        for field in self.summary.facts.counted:
            found = field.findings
            places = np.hstack([found.boxes, found.centers]).round(1).tolist()
            scores = found.scores.round(4).tolist()
            for row, name in enumerate(found.names):
                sizes = map(field.measured(found, row).get, self.size_columns)
                yield [field.file, field.page, name, scores[row], *places[row], *sizes, *self.by_column(found.by[row])]
