"""The report of a count: shares, grades and patterns, or sizes."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np

from coverslip.assays.grading import Grades
from coverslip.assays.phrases import fields_of
from coverslip.assays.rules import NOT_ASSESSED, Count
from coverslip.assays.sizes import MICRONS
from coverslip.language import capitalised
from coverslip.report.case.blocks import Block, Gallery, Room, Row, Table, Text, filled
from coverslip.report.case.counts import (
    candidates_text,
    count_text,
    interval_text,
    is_given,
    not_assessed_line,
    share_text,
)
from coverslip.report.case.tasks.base import Measure
from coverslip.report.case.tasks.objects import ObjectReport

_EXAMPLES = 8
_UNFIT = 6  # pictures of fields, where most are
_COMPARED = 4  # columns of a table of visits


class CountReport(ObjectReport):
    def first_page(self) -> list[Block]:
        unfit = None
        if self.summary.facts.mostly_unfit and not self.by_signer:
            unfit = self.uncounted_fields(_UNFIT, brief=True)
        if not self.figures.fields_counted:
            return filled(unfit)
        if self.summary.disagreements:
            line = self.language.say("The automated counts differ from this conclusion, and are in the appendix.")
            return [Text("", [line])]
        patterns = None if self.by_signer else self._patterns()
        result = self._result()
        if self.by_signer and result.rows:
            result = replace(result, notes=[*result.notes, self._how_checked()])
        return filled(unfit, result, patterns, self._examples())

    def _how_checked(self) -> str:
        say = self.language.say
        count = sum(field.reviewed for field in self.summary.facts.counted)
        fields = fields_of(self.figures.fields_counted, self.language)
        if self.was_corrected:
            return say(
                "These are the software's counts, as corrected by the signer, who fully reviewed {count} of {fields}.",
                count=count,
                fields=fields,
            )
        return say(
            "These are the software's counts. The signer changed none, and fully reviewed {count} of {fields}.",
            count=count,
            fields=fields,
        )

    def appendix(self, room: Room) -> list[Block]:
        moved = filled(
            self._result() if self.summary.disagreements else None,
            self._patterns() if self.by_signer else None,
        )
        denied = [name for name, count in self.summary.classes.items() if self._is_denied(name, count)]
        by_type = self.counts_table(denied) if len(self.assay.classes) > 1 else []
        return [*moved, *by_type, *self.class_galleries(room)]

    def _result(self) -> Table:
        if not self.figures.sizes:
            return self._cells()
        rows = [Row([name, value]) for name, value in self._sizes()]
        return Table(self.language.say("Measurements"), [], "ll", rows, anchor="sizes")

    def _cells(self) -> Table:
        """The graded rows, and then the other classes."""
        language = self.language
        grades = self.figures.grades
        graded = grades.rows if grades else {}
        members = {row.name: row.classes for row in grades.grading.rows} if grades else {}
        in_a_row = {name for classes in members.values() for name in classes}
        counts = {name: row.cells for name, row in graded.items()}
        counts |= {name: count for name, count in self.summary.classes.items() if name not in in_a_row | set(counts)}
        counts = {name: count for name, count in counts.items() if not self._is_denied(name, count)}
        if self.summary.facts.void and not self.by_signer and not any(map(is_given, counts.values())):
            return self._unproven(counts, members)

        headings = [language.say("Type"), language.say("Count"), self.share_heading()]
        with_grades = bool(grades and not grades.withheld)
        if grades and with_grades:
            headings += [
                language.say("In {fields}", fields=fields_of(grades.grading.fields, language)),
                language.say("Provisional grade") if grades.provisional else language.say("Grade"),
            ]
        rows = []
        for name, count in counts.items():
            if not is_given(count):
                continue
            cells = [capitalised(language.term(name)), count_text(count, self.summary), share_text(count, language)]
            grade = graded.get(name)
            if with_grades and grade and grade.scaled_count is not None:
                cells += [language.number(grade.scaled_count), grade.text(language)]
            cells += [""] * (len(headings) - len(cells))
            rows.append(Row(cells, self.colors[members.get(name, [name])[0]], strong=bool(grade and grade.raised)))

        named = {language.term(name): count for name, count in counts.items()}
        notes = not_assessed_line(named, self.assay, language, candidates=not self.by_signer)
        in_whole = [
            count for name, count in counts.items() if set(members.get(name, [name])) <= set(self.assay.whole.classes)
        ]
        if self.by_signer and rows and (others := sum(count.count for count in in_whole if not is_given(count))):
            notes.append(language.say("Candidates of these types in the total: {count}.", count=others))
        if grades and rows and (with_grades or self.by_signer):  # a draft says it under its headline
            notes.append(self._how_graded(grades))
        title = language.say("Cell counts and grades") if with_grades and rows else language.say("Counts")
        return Table(title, headings, "l" + "r" * (len(headings) - 1), rows, notes, "grades")

    def _is_denied(self, name: str, count: Count) -> bool:
        """Whether the signer says that a class is there, of which the table could show none."""
        patterns = {pattern.name: pattern.over_percent for pattern in self.assay.patterns}
        chosen = self.summary.chosen
        named = any(name == choice.code or name in patterns.get(choice.pattern or "", ()) for choice in chosen)
        return named and not self.summary.disagreements and not (is_given(count) and count.count)

    def _unproven(self, counts: Mapping[str, Count], members: Mapping[str, list[str]]) -> Table:
        """What the model counted where nothing that it has shown holds: no share, no grade and no zero."""
        language = self.language
        rows = [
            Row(
                [capitalised(language.term(name)), count_text(count, self.summary)],
                self.colors[members.get(name, [name])[0]],
            )
            for name, count in counts.items()
            if count.count
        ]
        unseen = {language.term(name): count for name, count in counts.items() if not count.count}
        notes = not_assessed_line(unseen, self.assay, language, candidates=False) if rows else []
        return Table(language.say("Unproven counts"), [], "ll", rows, notes, "grades")

    def _how_graded(self, grades: Grades) -> str:
        language = self.language
        if reason := grades.why_withheld(self.assay, language):
            return language.say("No grade is given: {reason}.", reason=reason)
        source = language.say("Grades follow {source}.", source=language.term(grades.grading.source))
        if not grades.scaled:
            return source
        scaled = language.say(
            "Totals are scaled from the area of {read} fields to the protocol's {protocol}.",
            read=grades.area_text(language),
            protocol=grades.grading.fields,
        )
        return f"{scaled} {source}"

    def _patterns(self) -> Table:
        """Those that are not assessed are named under the headline."""
        rows = [
            Row([capitalised(row["name"]), row["rule"], row["status"]], strong=row["found"])
            for row in self._pattern_rows()
            if row["assessed"]
        ]
        say = self.language.say
        return Table(say("Patterns"), [say("Pattern"), say("Cut-off"), say("Result")], "llr", rows, anchor="patterns")

    def _pattern_rows(self) -> list[dict[str, Any]]:
        language = self.language
        rows = []
        for pattern in self.assay.patterns:
            status = self.figures.patterns[pattern.name]
            cuts = [
                language.say("{name} over {share}", name=language.term(name), share=f"{language.rounded(cut)}%")
                for name, cut in pattern.over_percent.items()
            ]
            rows.append(
                {
                    "name": language.term(pattern.name),
                    "rule": language.listed(cuts),
                    "status": language.term(getattr(self.assay.wording, status.replace(" ", "_"))),
                    "assessed": status != NOT_ASSESSED,
                    "found": status in ("present", "borderline"),
                }
            )
        return rows

    def _sizes(self) -> list[tuple[str, str]]:
        language = self.language
        say = language.say
        sizes = self.figures.sizes
        if not (sizes and sizes.tissue_area):
            return []
        found = self.figures.everything
        if not sizes.diameter:
            looked_for = replace(found, doubt=None, confirmed=True)  # a signer's own look stands for the model's
            return [(say("Count"), count_text(looked_for, self.summary))] if self.by_signer else []
        in_microns = sizes.unit == MICRONS
        unit = MICRONS if in_microns else say("pixels")
        tissue = f"{language.rounded(sizes.tissue_area / 1e6)} {'mm²' if in_microns else say('megapixels')}"
        count = count_text(found, self.summary) if found.assessed else candidates_text(sizes.count, language)
        facts = self.summary.facts
        per_field = say("Per field") if abs(facts.area - len(facts.counted)) < 0.01 else say("Per standard field")
        rows = [(say("Count"), count), (per_field, language.number(sizes.per_field or 0, 1))]
        if sizes.per_mm2 is not None:
            rows.append((say("Per mm² of tissue"), language.rounded(sizes.per_mm2)))
        spread = say(
            "{smallest} to {largest} {unit}",
            smallest=round(sizes.diameter.smallest),
            largest=round(sizes.diameter.largest),
            unit=unit,
        )
        share = say("{share} of {whole}", share=language.percent(sizes.tissue_percent or 0), whole=tissue)
        return [
            *rows,
            (say("Median diameter"), f"{language.number(sizes.diameter.median)} {unit}"),
            (say("Smallest to largest"), spread),
            (say("Share of the tissue"), share),
        ]

    def _examples(self) -> Gallery:
        """The surest of each counted class in turn, beginning with the classes that decide the result."""
        language = self.language
        objects = self.summary.facts.objects
        wanted = objects.counted & objects.seen if self.by_signer else objects.counted
        deciding = {name for pattern in self.assay.patterns for name in pattern.over_percent}
        of_any_class = self.figures.sizes or self.summary.facts.void
        names = [name for name in self.assay.whole.classes if of_any_class or is_given(self.summary.classes[name])]
        names.sort(key=lambda name: (name not in deciding, -self.summary.classes[name].count))
        of_each = []
        for name in names:
            indices = self.surest_first[name]
            trusted = objects.marked if self.by_signer and self.summary.classes[name].doubt else objects.counted
            of_each.append(indices[(wanted & trusted)[indices]][:_EXAMPLES].tolist())
        in_turn = (index for index in chain.from_iterable(zip_longest(*of_each)) if index is not None)
        entries = sorted(map(self.shown, islice(in_turn, _EXAMPLES)), key=lambda entry: names.index(entry.name))

        pictures = []
        for entry in entries:
            place = entry.place(language)
            lines = [place if self.by_signer else f"{entry.chance(language)} · {place}", entry.size(language)]
            title = capitalised(language.term(entry.name)) if len(self.assay.classes) > 1 else ""
            pictures.append(entry.picture(title, lines, self.colors[entry.name], language))
        note = "" if self.by_signer else language.say("Each has the model's chance that it is of this type.")
        return Gallery(language.say("Examples"), note, pictures, _EXAMPLES, anchor="examples")

    def method(self) -> list[str]:
        language = self.language
        notes = super().method()
        if self.assay.patterns:
            borderline = language.term(self.assay.wording.borderline)
            notes.append(language.say("A share whose interval spans its cut-off is {status}.", status=borderline))
        if self.figures.sizes and self.figures.sizes.tissue_interval:
            interval = interval_text(self.figures.sizes.tissue_interval, language)
            notes.append(language.say("The share of the tissue has a 95% interval of {interval}%.", interval=interval))
        return notes

    def limits(self) -> list[str]:
        grades = self.figures.grades
        return (
            [self._how_graded(grades)]
            if grades and grades.withheld == "few_fields" and self.figures.fields_counted
            else []
        )

    def panel(self) -> dict[str, Any]:
        return super().panel() | {"sizes": self._sizes(), "patterns": self._pattern_rows()}

    def heat(self) -> tuple[np.ndarray, str]:
        return self.heat_of(self.assay.whole.classes, self.language.term(self.assay.whole.name))

    def compared(self, counts: Mapping[str, str], grades: Mapping[str, str]) -> dict[str, str]:
        language = self.language
        if not self.assay.grading:
            return {language.term(name): counts.get(name, "") for name in self.assay.whole.classes[:_COMPARED]}
        deciding = {name for pattern in self.assay.patterns for name in pattern.over_percent}
        rows = [row for row in self.assay.grading.rows if deciding.intersection(row.classes) or not deciding]
        return {language.term(row.name): grades.get(row.name, "") for row in rows[:_COMPARED]}

    def measures(self) -> list[Measure]:
        language = self.language
        if self.summary.disagreements or not self.figures.fields_counted:
            return []
        counts = {name: count for name, count in self.summary.classes.items() if not self._is_denied(name, count)}
        found = [measure for name, count in counts.items() for measure in self._measured(name, count)]
        if grades := self.figures.grades:
            for name, row in grades.rows.items():
                title = language.say("{name}: grade", name=language.term(name))
                grade = row.text(language)
                if grade and grades.provisional:
                    grade = language.say("{grade}, provisional", grade=grade)
                found.append(Measure(title, grade or None))
            found.append(Measure(language.say("Fields analysed"), self.figures.fields_counted))
        sizes = self.figures.sizes
        if sizes and sizes.diameter and self.figures.everything.assessed:
            found.append(Measure(language.say("Share of the tissue"), sizes.tissue_percent, "%"))
            if sizes.unit == MICRONS:
                found.append(Measure(language.say("Median diameter"), sizes.diameter.median, "um"))
                found.append(Measure(language.say("Per mm² of tissue"), sizes.per_mm2, "/mm2"))
        return found

    def _measured(self, name: str, count: Count) -> list[Measure]:
        found = [self.counted_measure(self.language.term(name), count)]
        if count.percent is not None:
            whole = self.language.term(self.assay.whole.name)
            title = self.language.say("{name}: share of {objects}", name=self.language.term(name), objects=whole)
            found.append(Measure(title, count.percent, "%"))
        return found
