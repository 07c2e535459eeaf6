"""When a count may be trusted. A model's blindness must never read as a negative."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.core.intervals import wilson
from coverslip.core.schema import Schema
from coverslip.language import Language

ASSESSED = "assessed"
NOT_ASSESSED = "not assessed"
ALL_FLAGS = ""  # stands for all flagged groups as one


@dataclass(frozen=True)
class Evidence:
    """How a model did on one class when it was measured. Version 0.1.0 stored its verdict, and no figures."""

    examples: int | None
    recall: float | None
    void: str | None = None  # why that says nothing about this case
    confirmed: bool = False  # whether a reviewer has looked for the class, which makes the rest moot


class MapRules(Schema):
    """Of the model that made a case's map. That may be the case's own, or one that was added to it."""

    assay: Assay
    evidence: dict[str, Evidence]
    model: str
    sha256: str
    terms: str = ""


class Cause(StrEnum):
    NO_MODEL = "no_model"
    MOSTLY_UNFIT = "mostly_unfit"
    GREY = "grey"
    UNFAMILIAR_STAIN = "unfamiliar_stain"
    OFF_SCALE = "off_scale"
    FEW_EXAMPLES = "few_examples"
    LOW_RECALL = "low_recall"
    STORED = "stored"


@dataclass(frozen=True)
class Doubt:
    """Why a model cannot be trusted to have seen something."""

    cause: Cause
    measured: float = 0  # its examples, or its recall
    needed: float = 0
    stored: str = ""  # the words of an earlier version

    def text(self, language: Language) -> str:
        """A clause, which follows a colon."""
        match self.cause:
            case Cause.NO_MODEL:
                return language.say("no model looked at these fields")
            case Cause.MOSTLY_UNFIT:
                return language.say("most of the fields are unfit")
            case Cause.GREY:
                return language.say("the photographs are grey")
            case Cause.UNFAMILIAR_STAIN:
                return language.say("the model was not measured on a stain like this one")
            case Cause.OFF_SCALE:
                return language.say("the cells measure far off the model's scale")
            case Cause.FEW_EXAMPLES:
                return language.say(
                    "the model was measured on {examples} of the {needed} examples needed",
                    examples=int(self.measured),
                    needed=int(self.needed),
                )
            case Cause.LOW_RECALL:
                share = language.percent(100 * self.measured, 0)
                return language.say("the model found only {share} of them when it was measured", share=share)
            case Cause.STORED:
                return self.stored


def doubt(
    assay: Assay, names: Sequence[str], evidence: Mapping[str, Evidence], of_the_case: Doubt | None = None
) -> Doubt | None:
    """Why the model cannot be trusted to have seen these classes, taken together. None if it can."""
    unconfirmed = [evidence[name] for name in names if not evidence[name].confirmed]
    if not unconfirmed:
        return None
    if of_the_case:
        return of_the_case
    if any(entry.examples is None and not entry.void for entry in unconfirmed):
        return None  # version 0.1.0 had proved this class, and so a row that pools it with a rarer one
    for entry in unconfirmed:
        if entry.void:
            return Doubt(Cause.STORED, stored=entry.void)
    examples = sum(entry.examples or 0 for entry in unconfirmed)
    if examples < assay.proof.min_examples:
        return Doubt(Cause.FEW_EXAMPLES, examples, assay.proof.min_examples)
    recall = sum((entry.examples or 0) * (entry.recall or 0) for entry in unconfirmed) / max(examples, 1)
    if recall < assay.proof.min_recall:
        return Doubt(Cause.LOW_RECALL, recall, assay.proof.min_recall)
    return None


@dataclass(frozen=True)
class Count:
    """The objects, or the fields, of a class or of a group of classes."""

    count: int
    total: int  # that it is a share of, or 0 if it is no share
    doubt: Doubt | None = None
    marked: int = 0  # those of them that a reviewer marked, or left in a fully reviewed field
    confirmed: bool = False  # whether a reviewer has looked for them

    @property
    def at_least(self) -> bool:
        """All of them are the reviewer's, and so are facts, but the model may have missed others."""
        return self.doubt is not None and self.marked == self.count > 0

    @property
    def assessed(self) -> bool:
        return self.doubt is None or self.at_least

    @property
    def status(self) -> str:
        return ASSESSED if self.assessed else NOT_ASSESSED

    @property
    def percent(self) -> float | None:
        if self.doubt or not 0 < self.total >= self.count:
            return None
        return round(100 * self.count / self.total, 1)

    @property
    def interval(self) -> list[float] | None:
        if self.percent is None:
            return None
        return [round(100 * end, 1) for end in wilson(self.count, self.total)]

    def to_json(self, language: Language) -> dict[str, Any]:
        entry = {
            "count": self.count,
            "status": self.status,
            "reason": self.doubt.text(language) if self.doubt and not self.assessed else None,
            "percent": self.percent,
            "interval": self.interval,
        }
        if self.at_least:
            entry["at_least"] = True
        return entry
