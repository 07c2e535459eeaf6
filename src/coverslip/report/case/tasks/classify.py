"""The task `classify`: the fields of each class, the most suspicious first."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from coverslip.assays.assay import UNCERTAIN
from coverslip.assays.decisions import mapped_class
from coverslip.assays.facts import was_judged, was_seen
from coverslip.assays.phrases import fields_of, sentences
from coverslip.assays.rules import Count
from coverslip.assays.tasks.classify import FieldFigures, positive_classes, suspicion_of_field
from coverslip.core.field import Field
from coverslip.core.findings import By, Findings
from coverslip.language import capitalised
from coverslip.report.case.blocks import Block, Gallery, Picture, Room, Row, Table, Text, filled
from coverslip.report.case.counts import chance_text, interval_text, panel_row, share_text, why_not_assessed
from coverslip.report.case.tasks.base import Measure, Sheet, TaskReport

_ACROSS = 3


class FieldReport(TaskReport):
    @property
    def figures(self) -> FieldFigures:
        assert isinstance(self.summary.figures, FieldFigures)
        return self.summary.figures

    @cached_property
    def _ranked(self) -> list[tuple[int, Field]]:
        counted = [(number, field) for number, field in enumerate(self.result.fields, 1) if field.status == "ok"]
        if positive_classes(self.assay):
            counted.sort(key=lambda entry: self._gravity(entry[1]), reverse=True)
        return counted

    def _gravity(self, field: Field) -> tuple[float, float]:
        """By its label first, since a reviewer's may go against the model's probabilities."""
        names = self.assay.class_names
        negative = self.figures.decision.negative
        suspicion = suspicion_of_field(self.assay, field)
        if field.label == negative:
            return -2, suspicion
        if field.label in names:
            return names.index(field.label), suspicion
        return -1 if negative else suspicion * (len(names) - 1), suspicion

    @cached_property
    def _counts(self) -> dict[str, Count]:
        """The worst first. The negative class is as doubtful as the classes that it stands against."""
        negative = self.figures.decision.negative
        order = sorted(self.summary.classes, key=lambda name: (name != negative, name != UNCERTAIN))
        counts = {name: self.summary.classes[name] for name in reversed(order)}
        if negative and self.figures.blind:
            counts[negative] = replace(counts[negative], doubt=self.figures.blind)
        return counts

    def _name(self, label: str | None) -> str:
        return capitalised(self.figures.name_of(label or UNCERTAIN, self.language))

    def _title(self, name: str) -> str:
        return self.language.term(self.assay.title_of(name))

    @cached_property
    def _agreed(self) -> list[tuple[int, Field]]:
        """The fields that the signer has seen, and whose class her conclusion bears out."""
        finds_one = any(choice.finds for choice in self.summary.chosen)
        allowed = set(positive_classes(self.assay) if finds_one else self.assay.class_names) - set(self.ruled_out)
        may_show = was_judged if self.conclusion_is_open else was_seen
        return [(number, field) for number, field in self._ranked if may_show(field) and field.label in allowed]

    def first_page(self) -> list[Block]:
        say = self.language.say
        if self.by_signer:
            rows = [
                Row([say("Fields analysed"), self.language.number(self.figures.fields_counted)]),
                Row([say("Of those, seen by the signer"), self.language.number(self._seen)]),
            ]
            notes = []
            if self.summary.disagreements:
                notes.append(say("The automated reading differs from this conclusion, and is in the appendix."))
            pictures = [self.whole(n, self.field_title(n), [field.name]) for n, field in self._agreed[:_ACROSS]]
            return filled(
                Table(say("Microscopy"), [], "ll", rows, notes, "microscopy"),
                Gallery(say("Fields seen by the signer"), "", pictures, _ACROSS, anchor="seen"),
            )
        title = say("The most suspicious fields") if positive_classes(self.assay) else say("Fields")
        gallery = self._side_by_side(title, self._ranked[:2], "worst")
        return filled(self._table(intervals=False), self.uncounted_fields(2 * _ACROSS, brief=True), gallery)

    def _side_by_side(self, title: str, fields: list[tuple[int, Field]], anchor: str) -> Gallery:
        """Each field, followed by its maps."""
        pictures = []
        for number, field in fields:
            lines = [self._chances(field), f"{self.field_title(number)}: {field.name}", self.notes_on(field)]
            pictures.append(self.whole(number, self._name(field.label), lines, self.colors[field.label or UNCERTAIN]))
            pictures += self._maps(number, field)
        of_each = 1 + max((len(field.maps) for _, field in fields), default=0)
        across = 2 * of_each if len(fields) > 1 and of_each > 1 else _ACROSS
        return Gallery(title, self._map_note(pictures), pictures, across, anchor=anchor)

    @property
    def _seen(self) -> int:
        return sum(map(was_seen, self.summary.facts.counted))

    def appendix(self, room: Room) -> list[Block]:
        say = self.language.say
        rest = self._ranked[room.fields :]
        rows = [
            Row([f"{number}: {field.name}", self._name(field.label), self._chances(field)])
            for number, field in rest[: room.rows]
        ]
        notes = [say("The file findings.csv lists them all.")] if len(rest) > room.rows else []
        return filled(
            self.uncounted_fields(room.fields),
            self._table(intervals=True),
            *self._one_by_one(room),
            Table(say("The other fields"), [], "lll", rows, notes),
        )

    def _one_by_one(self, room: Room) -> list[Block]:
        say = self.language.say
        title = say("The fields, one by one")
        fields = self._ranked[: room.fields]
        if room.printed or not fields:
            return [self._side_by_side(title, fields, "judged")]
        galleries = [self._gallery(number, field) for number, field in fields]
        order = say("The most suspicious come first.") if positive_classes(self.assay) else ""
        note = self._map_note([picture for gallery in galleries for picture in gallery.pictures])
        return [Text(title, [sentences(order, note)], anchor="judged"), *galleries]

    def _table(self, intervals: bool) -> Table | None:
        language = self.language
        say = language.say
        if not self.figures.fields_counted:
            return None
        fields = fields_of(self.figures.fields_counted, language)
        headings = [say("Finding"), say("Fields"), say("Share of {fields}", fields=fields), say("95% interval")]
        columns = 4 if intervals else 3
        rows = []
        for name, count in self._counts.items():
            if count.count or not count.doubt:  # a zero of the model's blindness gets no row
                figures = language.number(count.count), share_text(count, language)
                cells = [self._name(name), *figures, interval_text(count.interval, language)]
                strong = count.count > 0 and name in positive_classes(self.assay)
                rows.append(Row(cells[:columns], self.colors[name], strong))
        notes = []
        if unseen := [name for name in positive_classes(self.assay) if self._is_blind_to(name)]:
            notes.append(say("The model cannot rule out: {names}.", names=", ".join(map(self._title, unseen))))
        title = say("Fields by finding, with intervals") if intervals else say("Fields by finding")
        return Table(title, headings[:columns], "lrrr"[:columns], rows, notes, "counts" if intervals else "result")

    def _is_blind_to(self, name: str) -> bool:
        return self._counts[name].doubt is not None and not self._counts[name].count

    def _gallery(self, number: int, field: Field) -> Gallery:
        lines = [f"{self.field_title(number)}: {field.name}", self.notes_on(field)]
        pictures = [self.whole(number, lines=lines), *self._maps(number, field)]
        color = self.colors[field.label or UNCERTAIN]
        return Gallery(self._name(field.label), self._chances(field), pictures, _ACROSS, color, f"judged{number}")

    def _maps(self, number: int, field: Field) -> list[Picture]:
        language = self.language
        pictures = []
        for kind, jpeg in sorted(field.maps.items()):
            caption = language.say("Bright: the region of interest that the model was shown")
            if kind == "evidence" and field.probabilities:
                name = self._title(mapped_class(self.assay, field.probabilities))
                caption = language.say("Bright: what speaks for “{name}”. Hatched: under 50%", name=name)
            pictures.append(Picture(number, field.box, jpeg=jpeg, lines=[caption]))
        return pictures

    def _map_note(self, pictures: list[Picture]) -> str:
        if not any(picture.jpeg for picture in pictures):
            return ""
        return self.language.say("A map is coarse. It shows what the model went by, and is no outline of a lesion.")

    def _chances(self, field: Field) -> str:
        language = self.language
        if not field.probabilities:
            return ""
        names = [name for name in reversed(self.assay.class_names) if name != self.figures.decision.negative]
        chances = [f"{self._title(name)} {chance_text(field.probabilities[name], language)}" for name in names]
        return language.say("The model's chance: {chances}", chances=", ".join(chances))

    def suspected_in(self, field: Field) -> str:
        return "" if field.shows_nothing else self._chances(field)

    def urgency_of(self, index: int) -> float:
        field = self.result.fields[index]
        return -1 if field.shows_nothing else suspicion_of_field(self.assay, field)

    def method(self) -> list[str]:
        calibrated = self.language.say(
            "Probabilities are calibrated on the model's own validation images, and depend on how common each class "
            "was there. A field that reaches no class's threshold is uncertain."
        )
        return [calibrated, *why_not_assessed(self.summary)] if self.summary.facts.has_model else []

    def panel(self) -> dict[str, Any]:
        rows = []
        for name, count in self._counts.items():
            row = panel_row(self.figures.name_of(name, self.language), self.colors[name], count, self.summary)
            if count.count:
                row |= {"assessed": True, "count": self.language.number(count.count)}
            rows.append(row)
        return {"classes": rows}

    def heat(self) -> tuple[np.ndarray, str]:
        language = self.language
        fields = self.result.fields
        if self.figures.decision.negative:
            heats = [suspicion_of_field(self.assay, field) for field in fields]
            return np.array(heats), language.say("The darker a field, the more suspicious it is.")
        names = list(self.assay.class_names)
        heats = [(names.index(field.label) + 1) / len(names) if field.label in names else 0 for field in fields]
        legend = language.say(
            "From pale to dark: {names}. Uncertain fields are not shaded.", names=", ".join(map(self._title, names))
        )
        return np.array(heats), legend

    def exported(self, field: Field) -> Findings:
        """One box around all of it."""
        classes = self.result.classes
        return Findings.labelled(classes, field.box, [classes.index(field.label or UNCERTAIN)])

    def result_in(self, field: Field) -> tuple[str, object]:
        return "label", field.label if field.status == "ok" else None

    def measures(self) -> list[Measure]:
        if self.by_signer:
            return [Measure(self.language.say("Fields seen by the signer"), self._seen)]
        return [
            Measure(self._name(name), None if self._is_blind_to(name) else count.count, "{fields}")
            for name, count in self._counts.items()
            if self.figures.fields_counted
        ]

    def sheets(self) -> list[Sheet]:
        names = self.assay.class_names
        corners = ["x0", "y0", "x1", "y1"] if self.result.scan else []
        chances = [f"probability of {name}" for name in names]
        rows = []
        for field in self.summary.facts.counted:
            given = {name: round(chance, 4) for name, chance in (field.probabilities or {}).items()}
            place = field.region or ()
            by = self.by_column(By(field.label_by).value)
            rows.append([field.file, field.page, field.label, *map(given.get, names), *place, *by])
        return [Sheet("findings.csv", ["file", "page", "label", *chances, *corners, *self.by_column("by")], rows)]
