"""The few suspicious cells among many. The model never calls such a case negative."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.assays.facts import CaseFacts, objects_in
from coverslip.assays.phrases import counts_of, sentences
from coverslip.assays.ranking import Code, Statement
from coverslip.assays.rules import ALL_FLAGS, NOT_ASSESSED, Count, doubt
from coverslip.core.fields import Block
from coverslip.language import Language, capitalised


def suspicion_of_smear(gravity: np.ndarray, fields: float) -> float:
    """From 0 to 1: half for the worst flagged cell, and half for how many there are to a field.

    A cell's `gravity` is its chance of being in the worst group, plus a part of its chance of being in a milder one.
    """
    if not len(gravity):
        return 0
    return 0.5 * float(gravity.max()) + 0.5 * (1 - math.exp(-float(gravity.sum()) / (2 * max(fields, 1))))


def _gravity(block: Block, assay: Assay) -> np.ndarray:
    """Of each flagged cell, counted or held."""
    objects = block.once(objects_in)
    groups = list(assay.flagged_groups.values())
    gravity = sum(objects.chance_of(names) * rank / len(groups) for rank, names in enumerate(groups, 1))
    return np.asarray(gravity)[objects.are(assay.flagged) & (objects.counted | objects.held)]


@dataclass(frozen=True)
class Screened:
    name: str  # of what is flagged, such as "abnormal"
    grouping: str
    flagged: Count
    groups: dict[str, Count]
    threshold: float | None
    false_flags_per_field: float | None
    uncounted: dict[str, int]  # flagged cells that a reviewer marked in an excluded field, or whose field she left out
    unjudged: int  # the model's own suspects in fields that need a look
    unseen: int  # flagged cells and suspects that no reviewer has had on her screen
    suspicion: float

    @classmethod
    def of(cls, facts: CaseFacts, counts: Mapping[str, int], marked: Mapping[str, int], total: int) -> Screened:
        assay = facts.assay
        assert assay.screening

        def count(key: str, names: Sequence[str]) -> Count:
            """A group is as proven as its flags are. Once a reviewer has confirmed a class, its classes will do too."""
            found = facts.count(names, counts, marked, total)
            if key in facts.flags and (found.doubt or not set(names) & set(facts.confirmed)):
                return replace(found, doubt=doubt(assay, [key], facts.flags, facts.void))
            return found

        held = facts.tally(lambda objects: objects.held)
        by_hand = facts.tally(lambda objects: objects.held & (objects.by_reviewer | objects.left_out))
        unseen = facts.tally(lambda objects: (objects.counted | objects.held) & ~objects.seen)
        gravity = np.concatenate(facts.fields.by_block(_gravity, assay))
        area = facts.fields.total(lambda field: field.area if field.status in ("ok", "excluded") else 0)
        return cls(
            name=assay.screening.name,
            grouping=assay.screening.grouping,
            flagged=count(ALL_FLAGS, assay.flagged),
            groups={group: count(group, names) for group, names in assay.groups.items()},
            threshold=facts.flag_threshold,
            false_flags_per_field=facts.false_flags_per_field,
            uncounted={name: count if name in assay.flagged else 0 for name, count in by_hand.items()},
            unjudged=sum(held[name] - by_hand[name] for name in assay.flagged),
            unseen=sum(unseen[name] for name in assay.flagged),
            suspicion=suspicion_of_smear(gravity, area),
        )

    def statements(self, assay: Assay, fields: str, language: Language) -> Iterator[Statement]:
        """`fields` says in how many the cells were counted."""
        name = language.term(self.name)
        if uncounted := sum(self.uncounted.values()):
            text = language.count(
                "{n} cell flagged as {name} outside the counted fields ({classes})",
                "{n} cells flagged as {name} outside the counted fields ({classes})",
                uncounted,
                name=name,
                classes=counts_of({entry: self.uncounted[entry] for entry in reversed(assay.flagged)}, language),
            )
            yield Statement(Code.UNCOUNTED_FLAGGED, text)

        if self.flagged.count:
            text = language.count(
                "{n} cell flagged as {name} in {fields}",
                "{n} cells flagged as {name} in {fields}",
                self.flagged.count,
                name=name,
                fields=fields,
            )
            yield Statement(Code.CELLS_FLAGGED, text, self._limits(assay, language), self._by_group(assay, language))
        elif self.flagged.doubt:
            reason = self.flagged.doubt.text(language)
            text = language.say("{name} cells not assessed: {reason}", name=name, reason=reason)
            yield Statement(Code.NOT_ASSESSED, capitalised(text))
        else:
            text = language.say("No cell was flagged in {fields}", fields=fields)
            yield Statement(Code.NONE_FLAGGED, text)

    def _by_group(self, assay: Assay, language: Language) -> str:
        """A group that the model cannot tell gets no zero, and its cells are only possibly of it."""
        parts = []
        for name in reversed(assay.flagged_groups):
            group = self.groups[name]
            values = {"count": group.count, "group": language.term(name)}
            if group.assessed:
                parts.append(language.say("{count} {group}", **values))
                continue
            if group.marked:
                parts.append(language.say("{count} {group}", **values | {"count": group.marked}))
            if unsure := group.count - group.marked:
                parts.append(language.say("{count} possibly {group}", **values | {"count": unsure}))
        if len(assay.flagged_groups) < 2 or not parts:
            return ""
        if any(self.uncounted.values()):
            return language.say("In the counted fields: {groups}.", groups=", ".join(parts))
        return f"{capitalised(', '.join(parts))}."

    def _limits(self, assay: Assay, language: Language) -> str:
        if self.flagged.marked == self.flagged.count:
            return ""
        errs = ""
        if self.false_flags_per_field and not self.flagged.doubt:  # or else it was measured on other fields than these
            errs = language.say(
                "The model errs toward flagging: when it was measured, {rate} flags per field were false.",
                rate=language.number(self.false_flags_per_field, 1),
            )
        *milder, worst = assay.flagged_groups
        if milder and self.groups[worst].doubt:
            return sentences(errs, language.say("Any flagged cell may be {group}.", group=language.term(worst)))
        return errs

    def to_json(self, assay: Assay, language: Language) -> dict[str, Any]:
        return {
            "name": self.name,
            "grouping": self.grouping,
            "flagged": self.flagged.to_json(language),
            "groups": {
                name: group.to_json(language) | {"flagged": name in assay.flagged_groups}
                for name, group in self.groups.items()
            },
            "adequacy": NOT_ASSESSED,
            "threshold": self.threshold,
            "false_flags_per_field": self.false_flags_per_field,
        }
