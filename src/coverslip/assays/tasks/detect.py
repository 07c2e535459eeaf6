"""The task `detect`: objects are counted, and then graded, screened or measured as the assay says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.assays.facts import CaseFacts
from coverslip.assays.form import Choice
from coverslip.assays.grading import Grades, PatternStatus, pattern_statements, pattern_status
from coverslip.assays.phrases import fields_of, nothing_follows, sentences
from coverslip.assays.ranking import Code, Statement
from coverslip.assays.rules import Count
from coverslip.assays.screening import Screened
from coverslip.assays.sizes import Measured
from coverslip.assays.tasks.base import Figures
from coverslip.language import Language, capitalised


@dataclass(frozen=True)
class ObjectFigures(Figures):
    whole: Count  # the objects that percentages are a share of
    everything: Count
    covered: float | None  # the fields' area, if they overlap
    patterns: dict[str, PatternStatus]
    grades: Grades | None
    screening: Screened | None
    sizes: Measured | None

    def statements(self, language: Language) -> Iterator[Statement]:
        assay = self.assay
        if self.screening:
            for statement in self.screening.statements(assay, self._where(language), language):
                counted = "" if statement.is_caution else self._counted(language)
                yield replace(statement, detail=sentences(counted, statement.detail))
        elif uncounted := sum(self.uncounted.values()):
            text = language.count(
                "Not counted: {n} object that the reviewer marked in a field that is left out",
                "Not counted: {n} objects that the reviewer marked in fields that are left out",
                uncounted,
            )
            yield Statement(Code.LEFT_OUT, text, may_lead=False)

        values = {"objects": language.term(assay.whole.name), "fields": self._where(language)}
        if self.sizes and assay.sizes:
            yield self.sizes.statement(assay.sizes.noun, self.everything, self._where(language), language)
        elif not self.whole.count:
            text = language.say("No {objects} were found in {fields}", **values)
            yield Statement(Code.NOTHING_FOUND, text, nothing_follows(language))
        elif assay.patterns:
            for statement in pattern_statements(assay, self.patterns, self.grades, self.whole.count, language):
                yield replace(statement, detail=sentences(self._counted(language), statement.detail))
        elif not self.screening:
            text = language.say("{count} {objects} in {fields}", count=self.whole.count, **values)
            yield Statement(Code.COUNTED, text, emphasis=self.grades.line(language) if self.grades else "")

    def _where(self, language: Language) -> str:
        if self.covered is None:
            return fields_of(self.fields_counted, language)
        return language.say("{area} fields", area=language.number(self.covered, 1))

    def _counted(self, language: Language) -> str:
        text = language.say(
            "{objects} counted in {fields}: {count}.",
            count=self.whole.count,
            objects=language.term(self.assay.whole.name),
            fields=self._where(language),
        )
        return capitalised(text)

    def unjudged_text(self, language: Language) -> str:
        if not (self.screening and self.screening.unjudged):
            return ""
        return language.count(
            "It sees {n} suspicious cell there.", "It sees {n} suspicious cells there.", self.screening.unjudged
        )

    def unseen_text(self, language: Language) -> str:
        return language.count(
            "The signer did not look at {n} flagged cell.",
            "The signer did not look at {n} flagged cells.",
            self.unseen_flags,
        )

    def objections(self, chosen: Sequence[Choice], language: Language) -> list[str]:
        shares = {pattern.name: set(pattern.over_percent) for pattern in self.assay.patterns}
        named = [choice.pattern for choice in chosen if choice.pattern in shares]
        clear = any(choice.clear for choice in chosen)
        tells = clear or named or any(choice.no_pattern for choice in chosen)
        rows = self.assay.grading.rows if self.assay.grading else []
        raised = {name for row in rows if self.grades and row.name in self.grades.raised for name in row.classes}
        objections = []
        for name, status in self.patterns.items():
            covered = any(shares[name] <= shares[str(other)] for other in named)
            if status == "present" and tells and not covered:
                objections.append(language.say("The counts show the {name} pattern.", name=language.term(name)))
            none_seen = any(self.classes[cell].count == 0 and self.classes[cell].assessed for cell in shares[name])
            unreached = status == "absent" or (none_seen and self.whole.count)
            if unreached and name in named and not shares[name] <= raised:
                objections.append(language.say("The counts do not reach the {name} pattern.", name=language.term(name)))
        if clear and self.grades and self.grades.raised:
            grades = self.grades.listed(self.grades.raised, language)
            objections.append(language.say("The counts give {grades}.", grades=grades))
        return objections

    def to_json(self, language: Language) -> dict[str, Any]:
        document: dict[str, Any] = {
            "denominator": {"name": self.assay.whole.name, "count": self.whole.count},
            "patterns": {
                pattern.name: {"status": self.patterns[pattern.name], "over_percent": pattern.over_percent}
                for pattern in self.assay.patterns
            },
        }
        if self.grades:
            document |= self.grades.to_json(self.assay, language)
        if self.sizes:
            document["sizes"] = self.sizes.to_json()
        if self.screening:
            document["screening"] = self.screening.to_json(self.assay, language)
        return document


class Detect:
    labels_fields = False
    has_outlines = False
    title = "Cell count"
    sections: tuple[str, ...] = ("denominator", "grading", "patterns", "screening", "sizes")

    def check(self, assay: Assay) -> None:
        pass

    def labels(self, assay: Assay) -> tuple[str, ...]:
        return assay.class_names

    def screens(self, assay: Assay) -> bool:
        return assay.screening is not None

    def figures(self, facts: CaseFacts) -> ObjectFigures:
        assay = facts.assay
        counts = facts.tally(lambda objects: objects.counted)
        marked = facts.tally(lambda objects: objects.counted & objects.marked)
        whole = facts.count(assay.whole.classes, counts, marked, 0)
        classes = {
            name: facts.count([name], counts, marked, whole.count if name in assay.whole.classes else 0)
            for name in assay.class_names
        }
        grades = None
        if assay.grading:
            cells = {row.name: facts.count(row.classes, counts, marked, whole.count) for row in assay.grading.rows}
            grades = Grades.of(facts, assay.grading, cells, whole.count)
        screening = Screened.of(facts, counts, marked, whole.count) if assay.screening else None
        return ObjectFigures(
            assay=assay,
            fields_counted=len(facts.counted),
            classes=classes,
            uncounted=screening.uncounted if screening else facts.tally(lambda found: found.held & found.by_reviewer),
            unseen_flags=screening.unseen if screening else 0,
            suspicion=screening.suspicion if screening else 0,
            whole=whole,
            covered=facts.area if facts.overlapping else None,
            everything=facts.count(assay.class_names, counts, marked, 0),
            patterns={pattern.name: pattern_status(assay, pattern, classes, whole.count) for pattern in assay.patterns},
            grades=grades,
            screening=screening,
            sizes=Measured.of(facts.counted) if assay.sizes else None,
        )

    def conclusions(self, assay: Assay) -> list[Choice]:
        patterns = [
            Choice(code=pattern.name, text=capitalised(f"{pattern.name} pattern"), pattern=pattern.name)
            for pattern in assay.patterns
        ]
        groups = [
            Choice(code=name, text=capitalised(name), finds=members) for name, members in assay.flagged_groups.items()
        ]
        return patterns + groups
