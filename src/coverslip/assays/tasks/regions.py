"""The task `regions`: nothing is counted, and each class has an area."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.assays.facts import CaseFacts
from coverslip.assays.form import Choice
from coverslip.assays.mapped import Mapped
from coverslip.assays.phrases import fields_of, names_of, nothing_follows
from coverslip.assays.ranking import Code, Statement
from coverslip.assays.tasks.base import Figures
from coverslip.language import Language, capitalised, translatable

_MOST_CLASSES = 250  # a map has one byte for each pixel


@dataclass(frozen=True)
class AreaFigures(Figures):
    mapped: Mapped

    def statements(self, language: Language) -> Iterator[Statement]:
        mapped = self.mapped
        where = fields_of(self.fields_counted, language)
        doubts = {name: area.doubt for name, area in mapped.classes.items() if area.doubt}
        if not mapped.tissue:
            text = language.say("No tissue was found in {fields}", fields=where)
            yield Statement(Code.NOTHING_FOUND, text, nothing_follows(language))
        elif not mapped.assessed:
            reason = next(iter(doubts.values())).text(language)
            text = language.say("Not mapped: {names}", names=names_of(list(doubts), language))
            yield Statement(Code.NOT_ASSESSED, text, f"{capitalised(reason)}.")
        elif found := self._shares(language):
            tissue = mapped.size_text(mapped.tissue, language)
            detail = language.say("The tissue in {fields} measures {area}.", fields=where, area=tissue)
            yield Statement(Code.COUNTED, capitalised(language.say("{shares} of the tissue", shares=found)), detail)
        else:
            names = names_of(list(mapped.assessed), language)
            text = language.say("No area was marked as {names} in {fields}", names=names, fields=where)
            yield Statement(Code.NOTHING_FOUND, text, language.say("That rules nothing out."))

    def _shares(self, language: Language) -> str:
        """Of the classes that have any area, the largest first."""
        areas = sorted(self.mapped.assessed.items(), key=lambda entry: -entry[1].size)
        shares = [f"{language.term(name)}: {language.percent(area.percent or 0)}" for name, area in areas if area.size]
        return "; ".join(shares)

    def unjudged_text(self, language: Language) -> str:
        return ""

    def unseen_text(self, language: Language) -> str:
        return ""

    def objections(self, chosen: Sequence[Choice], language: Language) -> list[str]:
        conclusion = chosen[0]
        shares = self._shares(language)
        if conclusion.clear and shares:
            return [language.say("These findings still stand against the conclusion: {findings}.", findings=shares)]
        if not (conclusion.clear or conclusion.free_text or shares):
            text = language.term(conclusion.text)
            return [language.say("The map has no area that supports “{conclusion}”.", conclusion=text)]
        return []

    def to_json(self, language: Language) -> dict[str, Any]:
        return {}


class Map:
    labels_fields = False
    has_outlines = True
    title = "Map"
    sections: tuple[str, ...] = ()

    def check(self, assay: Assay) -> None:
        if assay.regions:
            raise ValueError('regions: does not apply to the task "regions", which has a map of its own')
        if len(assay.classes) > _MOST_CLASSES:
            raise ValueError(f"classes: a map can have at most {_MOST_CLASSES}")

    def labels(self, assay: Assay) -> tuple[str, ...]:
        return ()

    def screens(self, assay: Assay) -> bool:
        return False

    def figures(self, facts: CaseFacts) -> AreaFigures:
        return AreaFigures(
            assay=facts.assay,
            fields_counted=len(facts.counted),
            classes={},
            uncounted={},
            unseen_flags=0,
            suspicion=0,
            mapped=Mapped.of(facts, {}),
        )

    def conclusions(self, assay: Assay) -> list[Choice]:
        return [Choice(code="outlined", text=translatable("The regions are as outlined"))]
