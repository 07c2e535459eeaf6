"""Grades by the count over a protocol's area, and patterns by the share of all cells."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from coverslip.assays.assay import Assay, GradedRow, Grading, Pattern
from coverslip.assays.facts import CaseFacts
from coverslip.assays.phrases import names_of, sentences
from coverslip.assays.ranking import Code, Statement
from coverslip.assays.rules import NOT_ASSESSED, Count
from coverslip.core.intervals import wilson
from coverslip.language import Language, capitalised

PatternStatus = Literal["present", "borderline", "absent", "not assessed"]
_RAISED = 2  # for the cells of a pattern, in an assay that names no such grade


def scaled_count(count: int, area: float, protocol_fields: int) -> int:
    """`count` as if over the protocol's fields: to the nearest cell, halves up, and never 0 if one was seen."""
    return max(math.floor(count * protocol_fields / area + 0.5), min(count, 1))


@dataclass(frozen=True)
class Grade:
    cells: Count
    scaled_count: int | None = None
    level: int | None = None  # 0, or 1 for "1+" and so on
    raised: bool = False

    @property
    def grade(self) -> str | None:
        if self.level is None:
            return None if self.cells.assessed else NOT_ASSESSED
        return f"{self.level}+" if self.level else "0"

    def text(self, language: Language) -> str:
        if self.level is None:
            return ""
        return language.say("at least {value}", value=self.grade) if self.cells.at_least else str(self.grade)

    def to_json(self) -> dict[str, Any]:
        entry: dict[str, Any] = {"count": self.cells.count, "scaled_count": self.scaled_count, "grade": self.grade}
        if self.level is not None and self.cells.at_least:
            entry["at_least"] = True
        return entry


@dataclass(frozen=True)
class Grades:
    grading: Grading
    area: float  # in fields of the protocol
    withheld: Literal["no_cells", "few_fields"] | None
    rows: dict[str, Grade]

    @classmethod
    def of(cls, facts: CaseFacts, grading: Grading, cells: Mapping[str, Count], total: int) -> Grades:
        """`cells` are those of each row."""
        withheld: Literal["no_cells", "few_fields"] | None = None
        if not total:
            withheld = "no_cells"
        elif round(facts.area, 1) < grading.min_fields:
            withheld = "few_fields"
        rows = {}
        for row in grading.rows:
            count = cells[row.name]
            rows[row.name] = Grade(count)
            if count.assessed and not withheld:
                scaled = scaled_count(count.count, facts.area, grading.fields)
                level = bisect_left(row.limits, scaled) + 1 if scaled else 0
                rows[row.name] = Grade(count, scaled, level, level >= _raised_from(row, facts.assay))
        return cls(grading, facts.area, withheld, rows)

    @property
    def scaled(self) -> bool:
        return not self.withheld and round(self.area, 1) != self.grading.fields

    @property
    def provisional(self) -> bool:
        return not self.withheld and round(self.area) < self.grading.fields

    @property
    def raised(self) -> list[str]:
        """The highest first."""
        names = [name for name, row in self.rows.items() if row.raised]
        return sorted(names, key=lambda name: self.rows[name].level or 0, reverse=True)

    def listed(self, names: list[str], language: Language) -> str:
        return ", ".join(f"{language.term(name)} {self.rows[name].text(language)}" for name in names)

    def line(self, language: Language) -> str:
        """All the grades that are given, as a sentence."""
        grades = self.listed([name for name, row in self.rows.items() if row.level is not None], language)
        if not grades:
            return ""
        if self.provisional:
            return language.say("Provisional grades: {grades}.", grades=grades)
        return language.say("Grades: {grades}.", grades=grades)

    def area_text(self, language: Language) -> str:
        return language.number(self.area, 0 if round(self.area, 1).is_integer() else 1)

    def why_withheld(self, assay: Assay, language: Language) -> str | None:
        if self.withheld == "no_cells":
            return language.say("no {objects} were found", objects=language.term(assay.whole.name))
        if self.withheld == "few_fields":
            return language.say(
                "grading needs at least {count} fields, and the area read is that of {area}",
                count=self.grading.min_fields,
                area=self.area_text(language),
            )
        return None

    def to_json(self, assay: Assay, language: Language) -> dict[str, Any]:
        return {
            "grading": {
                "source": language.term(self.grading.source),
                "protocol_fields": self.grading.fields,
                "scaled": self.scaled,
                "provisional": self.provisional,
                "withheld": self.why_withheld(assay, language),
            },
            "grades": {name: row.to_json() for name, row in self.rows.items()},
        }


def _raised_from(row: GradedRow, assay: Assay) -> float:
    if row.raised_from:
        return row.raised_from
    in_a_pattern = any(name in pattern.over_percent for pattern in assay.patterns for name in row.classes)
    return _RAISED if in_a_pattern else math.inf


def pattern_status(assay: Assay, pattern: Pattern, classes: Mapping[str, Count], total: int) -> PatternStatus:
    """A share whose interval spans its cut-off is borderline."""
    if total < assay.whole.min_for_patterns or any(classes[name].percent is None for name in pattern.over_percent):
        return "not assessed"
    spans = [(wilson(classes[name].count, total), cut / 100) for name, cut in pattern.over_percent.items()]
    if any(high <= cut for (_, high), cut in spans):
        return "absent"
    return "present" if all(low > cut for (low, _), cut in spans) else "borderline"


def pattern_statements(
    assay: Assay, patterns: Mapping[str, PatternStatus], grades: Grades | None, total: int, language: Language
) -> Iterator[Statement]:
    def named(status: PatternStatus) -> list[str]:
        return [name for name, found in patterns.items() if found == status]

    words = assay.wording
    emphasis = grades.line(language) if grades else ""
    present = [language.say("{name} pattern", name=language.term(name)) for name in named("present")]
    borderline = [
        language.say(
            "{name} pattern {borderline}", name=language.term(name), borderline=language.term(words.borderline)
        )
        for name in named("borderline")
    ]
    unknown = ""
    if named("not assessed"):
        unknown = language.say(
            "Patterns {not_assessed}: {names}.",
            not_assessed=language.term(words.not_assessed),
            names=names_of(named("not assessed"), language).replace(", ", "; "),
        )

    if present or borderline:
        text = capitalised("; ".join(present + borderline))
        found = Statement(Code.PATTERN if present else Code.BORDERLINE, text, unknown, emphasis)
    elif total < assay.whole.min_for_patterns:
        detail = language.say("A pattern needs at least {count} cells.", count=assay.whole.min_for_patterns)
        found = Statement(Code.TOO_FEW, language.term(words.too_few), detail, emphasis)
    elif named("absent"):
        found = Statement(Code.NO_PATTERN, language.term(words.no_pattern), unknown, emphasis)
    else:
        found = Statement(Code.NOT_ASSESSED, language.say("No pattern could be assessed"), "", emphasis)
    yield found

    if grades and grades.raised:
        text = capitalised(grades.listed(grades.raised, language))
        yield Statement(Code.RAISED, text, sentences(f"{found.text}.", found.detail), emphasis)
