"""From a case's fields to its `Summary`. Analysis and review both go through here."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pydantic import Field as Key

from coverslip.assays import ranking
from coverslip.assays.assay import Assay
from coverslip.assays.cautions import cautions
from coverslip.assays.facts import CaseFacts, was_seen
from coverslip.assays.form import Choice, Verdict
from coverslip.assays.mapped import Mapped
from coverslip.assays.phrases import sentences
from coverslip.assays.ranking import Code, Statement
from coverslip.assays.rules import Count, Evidence, MapRules
from coverslip.assays.signing import chosen_in, disagreements, headline_of
from coverslip.assays.tasks import task_of
from coverslip.assays.tasks.base import Figures
from coverslip.core.field import Field
from coverslip.core.fields import Fields
from coverslip.core.notes import Note
from coverslip.core.schema import Schema
from coverslip.language import ENGLISH, Language


class Rules(Schema):
    """An assay, with what a model has shown that it can see. A result carries its own, so a review needs no model."""

    assay: Assay
    evidence: dict[str, Evidence]
    flags: dict[str, Evidence] = Key(default_factory=dict)  # for each flagged group, and for `ALL_FLAGS`
    flag_threshold: float | None = None
    false_flags_per_field: float | None = None
    map: MapRules | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        """All that a result counts."""
        return task_of(self.assay).labels(self.assay)

    @property
    def confirmable(self) -> tuple[str, ...]:
        """The classes that a reviewer can vouch for."""
        return tuple(dict.fromkeys([*self.assay.class_names, *(self.map.assay.class_names if self.map else ())]))

    def summary(
        self,
        fields: Sequence[Field],
        confirmed: Collection[str] = (),
        *,
        notes: Sequence[Note] = (),
        verdict: Verdict | None = None,
        language: Language = ENGLISH,
    ) -> Summary:
        """`confirmed` are the classes that a reviewer has looked for, and `verdict` is what she signs."""
        task = task_of(self.assay)

        def with_confirmations(evidence: Mapping[str, Evidence]) -> dict[str, Evidence]:
            return {name: replace(entry, confirmed=name in confirmed) for name, entry in evidence.items()}

        facts = CaseFacts(
            assay=self.assay,
            fields=Fields.of(fields),
            notes=notes,
            evidence=with_confirmations(self.evidence),
            flags=self.flags,
            flag_threshold=self.flag_threshold,
            false_flags_per_field=self.false_flags_per_field,
            screens=task.screens(self.assay),
            map=self.map and self.map.model_copy(update={"evidence": with_confirmations(self.map.evidence)}),
        )
        return Summary(facts, task.figures(facts), verdict, language)


@dataclass(frozen=True)
class Conclusion:
    """The leading statement or, once signed, the signer's choice."""

    code: str
    text: str
    emphasis: str = ""
    detail: str = ""
    by_signer: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Mapping[str, Any]):
    """What a report may say of a case.

    It can also be indexed by the keys of `summary` in result.json: `summary["grades"]["eosinophil"]["grade"]`.
    """

    facts: CaseFacts
    figures: Figures
    verdict: Verdict | None
    language: Language

    @property
    def classes(self) -> dict[str, Count]:
        return self.figures.classes

    @cached_property
    def regions(self) -> Mapped | None:
        return Mapped.of(self.facts, self.classes) if self.facts.map else None

    @cached_property
    def statements(self) -> list[Statement]:
        """All that holds of the case, in the order of the ranked table."""
        found = list(self.figures.statements(self.language))
        if not self.facts.counted:
            found = [statement for statement in found if statement.is_caution]
        suspects = self.figures.unjudged_text(self.language)
        return ranking.ranked([*found, *cautions(self.facts, suspects, self.language)])

    @cached_property
    def leading(self) -> Statement:
        """The headline of a draft."""
        return next(statement for statement in self.statements if statement.may_lead)

    @cached_property
    def chosen(self) -> list[Choice]:
        """The signer's choices, her conclusion first."""
        return chosen_in(self.facts.assay, self.verdict) if self.verdict else []

    @cached_property
    def conclusion(self) -> Conclusion:
        if self.verdict and self.chosen:
            text = headline_of(self.facts.assay, self.verdict, self.language)
            return Conclusion(self.chosen[0].code, text, by_signer=True)
        leading = self.leading
        answer = next((statement for statement in self.statements if not statement.is_caution), None)
        if answer and leading.is_caution and answer.code is Code.NONE_FLAGGED:
            aside = self.language.say("In the counted fields: {finding}.", finding=_in_lower_case(answer.text))
            return Conclusion(leading.code.value, leading.text, detail=sentences(leading.detail, aside))
        return Conclusion(leading.code.value, leading.text, leading.emphasis, leading.detail)

    @property
    def priority(self) -> float:
        """From 0 to 1. The worklist is sorted by it."""
        if self.chosen and self.chosen[0].clear:
            return 0.0
        priority = ranking.priority(self.statements, self.figures.suspicion)
        return max(priority, ranking.URGENT) if self.chosen and self.facts.screens else priority

    @property
    def urgent(self) -> bool:
        return self.priority >= ranking.URGENT

    @property
    def cautions(self) -> list[str]:
        """What stands above the headline. Under a signer's conclusion, that is only what she did not look at."""
        if self.chosen:
            return self.unseen
        others = [statement for statement in self.statements if statement is not self.leading]
        others.sort(key=lambda statement: statement.code is not Code.NEED_A_LOOK)
        return [statement.sentence for statement in others if statement.is_caution]

    @property
    def unseen_flags(self) -> int:
        return self.figures.unseen_flags

    @cached_property
    def unseen_fields(self) -> int:
        """Excluded or unreadable fields that no reviewer has looked at, or left out."""
        return self.facts.unjudged.how_many(lambda field: field.status == "unreadable" or not was_seen(field))

    @property
    def unseen(self) -> list[str]:
        found = []
        if self.unseen_flags:
            found.append(self.figures.unseen_text(self.language))
        if self.unseen_fields:
            found.append(
                self.language.count(
                    "The signer did not look at {n} field that the model could not judge.",
                    "The signer did not look at {n} fields that the model could not judge.",
                    self.unseen_fields,
                )
            )
        if self.regions and self.regions.assessed and self.regions.unseen and self.map_stands:
            found.append(
                self.language.count(
                    "The signer did not look closely at the software's map of {n} field.",
                    "The signer did not look closely at the software's map of {n} fields.",
                    self.regions.unseen,
                )
            )
        return found

    @property
    def map_stands(self) -> bool:
        """Whether the map may go on the first page, where nothing may contradict a signer."""
        if self.disagreements or any(choice.clear for choice in self.chosen):
            return False
        in_own_words = any(choice.free_text for choice in self.chosen)
        return not (in_own_words and self.regions and self.regions.unchecked)

    @property
    def reservations(self) -> list[str]:
        """The cautions that still bear on the model's figures once a signer has looked."""
        kept = [statement for statement in self.statements if statement.code is not Code.NEED_A_LOOK]
        return [statement.sentence for statement in kept if statement.is_caution]

    @property
    def unsettled(self) -> list[str]:
        """All that a signer should know before she signs."""
        return self.unseen + self.reservations

    @cached_property
    def disagreements(self) -> list[str]:
        return disagreements(self.figures, self.chosen, self.language) if self.chosen else []

    def to_json(self) -> dict[str, Any]:
        return {
            "conclusion": {"code": self.conclusion.code, "text": self.conclusion.text},
            "priority": self.priority,
            "fields_counted": self.figures.fields_counted,
            "area_read": round(self.facts.area, 2),
            "fields_unfit": self.facts.unfit,
            "mostly_unfit": self.facts.mostly_unfit,
            "classes": {name: count.to_json(self.language) for name, count in self.classes.items()},
            **self.figures.to_json(self.language),
            **({"regions": self.regions.to_json(self.language)} if self.regions else {}),
        }

    @cached_property
    def _document(self) -> dict[str, Any]:
        return self.to_json()

    def __getitem__(self, key: str) -> Any:
        return self._document[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._document)

    def __len__(self) -> int:
        return len(self._document)

    def __repr__(self) -> str:
        return f"Summary({self._document!r})"


def _in_lower_case(text: str) -> str:
    return text[:1].lower() + text[1:]
