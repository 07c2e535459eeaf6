"""The keys of an assay file, and what they must satisfy."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from coverslip.assays.form import Name, Signing
from coverslip.core.errors import CoverslipError
from coverslip.core.schema import Schema

Names = Annotated[list[Name], Field(min_length=1)]
Task = Literal["detect", "segment", "classify", "regions"]

UNCERTAIN = "uncertain"  # the label of a field whose class is in doubt

PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#b8a800"),
    *("#8b4513", "#00a6a6", "#c2185b", "#558b2f", "#555555", "#7e57c2"),
)


def class_key(name: str) -> str:
    """What two spellings of one class have in common: case, spacing and underscores do not matter."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


class ObjectClass(Schema):
    name: Name
    title: Name | None = None  # what a report calls it, where its name is an abbreviation
    aliases: list[Name] = Field(default_factory=list)
    color: str | None = None
    max_false_per_field: float | None = Field(default=None, ge=0)
    solid: bool = False  # whether one can never lie on another, as cells can
    wording: Name | None = None  # what a report says of a field with this class, in place of its name

    @field_validator("color")
    @classmethod
    def _is_hex(cls, color: str | None) -> str | None:
        if color is not None and not re.fullmatch(r"#[0-9a-fA-F]{6}", color):
            raise ValueError('write a colour as "#rrggbb"')
        return color


class Denominator(Schema):
    name: Name
    classes: Names
    min_for_patterns: int = Field(default=1, ge=1)


class GradedRow(Schema):
    name: Name
    classes: Names
    limits: list[int] = Field(min_length=1)  # the highest count of 1+, 2+, ...
    raised_from: int | None = Field(default=None, ge=1)  # a headline never passes over this grade or a higher one

    @field_validator("limits")
    @classmethod
    def _rise(cls, limits: list[int]) -> list[int]:
        if limits != sorted(set(limits)) or limits[0] < 1:
            raise ValueError("the limits must rise, from 1 or more")
        return limits


class Grading(Schema):
    source: Name
    fields: int = Field(gt=0)
    min_fields: int = Field(default=1, gt=0)
    rows: list[GradedRow]


class Pattern(Schema):
    name: Name
    over_percent: dict[Name, Annotated[float, Field(gt=0, lt=100)]] = Field(min_length=1)


class Screening(Schema):
    """Flags the few suspicious cells among many, and lists them worst first."""

    name: Name = "abnormal"
    grouping: Name  # the one that a report uses unless another is chosen
    flag: dict[Name, Names]  # for each grouping, the groups to flag, from the mildest to the worst
    max_false_per_field: float = Field(default=3, gt=0)
    candidates: int = Field(default=12, ge=1)  # cells under the threshold that are shown all the same
    statements: list[Name] = Field(default_factory=list)  # printed under every headline


class Sizes(Schema):
    """Reports the objects' sizes, and the share of the tissue that they cover."""

    noun: Name


class Decision(Schema):
    """How a field gets its class. The classes are listed from the mildest to the worst."""

    negative: Name | None = None  # if given, the square of a field that is least like this class decides
    caution: float = Field(default=3, ge=1)  # how much worse a wrong `negative` is than any other wrong class
    max_uncertain: float = Field(default=0.1, ge=0, le=1)  # share of the validation fields
    graded: bool = False  # whether a case has a predominant and a worst class


class Proof(Schema):
    """What a model must have shown for a class before the report may say that there are none."""

    min_examples: int = Field(default=20, ge=0)
    min_recall: float = Field(default=0.5, ge=0, le=1)


DISCLAIMER = "For research and decision support, to be confirmed by a clinician. Not a certified medical device."


class Wording(Schema):
    disclaimer: Name = DISCLAIMER
    not_assessed: Name = "not assessed"
    present: Name = "present"
    borderline: Name = "borderline"
    absent: Name = "not reached"
    no_pattern: Name = "No assessed pattern reaches its cut-off"
    too_few: Name = "Too few cells to tell a pattern"
    notes: list[Name] = Field(default_factory=list)


class Assay(Schema):
    """One kind of specimen: its classes, and the rules by which counts become a report."""

    name: Name
    title: str = ""
    task: Task = "detect"
    recipe: Name | None = None
    settings: dict[str, Any] = Field(default_factory=dict)
    classes: list[ObjectClass] = Field(min_length=1)
    ignore: list[Name] = Field(default_factory=list)
    point_radius: float = Field(default=25, gt=0)  # pixels: how near a finding must be to a point label
    groupings: dict[Name, Annotated[dict[Name, Names], Field(min_length=1)]] = Field(default_factory=dict)
    denominator: Denominator | None = None
    grading: Grading | None = None
    patterns: list[Pattern] = Field(default_factory=list)
    screening: Screening | None = None
    sizes: Sizes | None = None
    regions: str | None = None  # a model whose map is added to each report: its name, or its folder
    decision: Decision | None = None
    signing: Signing | None = None
    proof: Proof = Field(default_factory=Proof)
    wording: Wording = Field(default_factory=Wording)

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.classes)

    @property
    def colors(self) -> dict[str, str]:
        colors = {entry.name: entry.color or PALETTE[i % len(PALETTE)] for i, entry in enumerate(self.classes)}
        return {UNCERTAIN: "#8a8f98"} | colors

    @property
    def whole(self) -> Denominator:
        """What percentages are a share of."""
        return self.denominator or Denominator(name="objects", classes=list(self.class_names))

    @property
    def groups(self) -> dict[str, list[str]]:
        """The classes of each group that a screening report counts."""
        return self.groupings[self.screening.grouping] if self.screening else {}

    @property
    def flagged_groups(self) -> dict[str, list[str]]:
        """Those of `groups` that are flagged, from the mildest to the worst."""
        names = self.screening.flag[self.screening.grouping] if self.screening else []
        return {name: self.groups[name] for name in names}

    @property
    def flagged(self) -> list[str]:
        return [name for members in self.flagged_groups.values() for name in members]

    def title_of(self, name: str) -> str:
        """What a report calls a class."""
        return next((entry.title for entry in self.classes if entry.name == name and entry.title), name)

    def screened_by(self, grouping: str) -> Assay:
        """The same classes, counted and flagged by another grouping."""
        if not self.screening or grouping not in self.screening.flag:
            known = ", ".join(self.screening.flag) if self.screening else "none"
            raise CoverslipError(f'The assay "{self.name}" cannot flag by the grouping "{grouping}". It has: {known}.')
        screening = self.screening.model_copy(update={"grouping": grouping})
        return self.model_copy(update={"screening": screening})

    @cached_property
    def spellings(self) -> dict[str, str | None]:
        """The class that each `class_key` stands for; None for a name that is dropped."""
        return {class_key(spelling): name for _, spelling, name in self._spellings()}

    def grouped(self, grouping: str) -> Assay:
        """An assay whose classes are the groups of `grouping`. Classes in no group are dropped."""
        if grouping not in self.groupings:
            known = ", ".join(self.groupings) or "none"
            raise CoverslipError(f'The assay "{self.name}" has no grouping "{grouping}". It has: {known}.')
        groups = self.groupings[grouping]
        spelt = {entry.name: [entry.name, *entry.aliases] for entry in self.classes}
        classes = [
            ObjectClass(name=group, aliases=[spelling for name in members for spelling in spelt.pop(name)])
            for group, members in groups.items()
        ]
        screening = None
        if self.screening and grouping in self.screening.flag:
            update = {"grouping": grouping, "flag": {grouping: self.screening.flag[grouping]}}
            screening = self.screening.model_copy(update=update)
        decision = self.decision
        if decision and decision.negative:
            negative = next((group for group, members in groups.items() if decision.negative in members), None)
            decision = decision.model_copy(update={"negative": negative})
        return Assay(
            **self.model_dump(
                include={"title", "task", "recipe", "settings", "point_radius", "sizes", "regions", "proof"}
            ),
            screening=screening,
            decision=decision,
            signing=self.signing and self.signing.for_classes(groups),
            groupings={grouping: {group: [group] for group in groups}} if screening else {},
            name=f"{self.name}-{grouping}",
            classes=classes,
            ignore=[*self.ignore, *(spelling for dropped in spelt.values() for spelling in dropped)],
            wording=self.wording.model_copy(update={"notes": []}),  # they speak of the rules left behind
        )

    @field_validator("classes", mode="before")
    @classmethod
    def _plain_names(cls, classes: Any) -> Any:
        return [{"name": c} if isinstance(c, str) else c for c in classes] if isinstance(classes, list) else classes

    def _spellings(self) -> Iterator[tuple[str, str, str | None]]:
        for i, entry in enumerate(self.classes, 1):
            yield f"classes[{i}].name", entry.name, entry.name
            yield from ((f"classes[{i}].aliases", alias, entry.name) for alias in entry.aliases)
        yield from (("ignore", name, None) for name in self.ignore)

    def _references(self) -> Iterator[tuple[str, Sequence[str], Sequence[str]]]:
        """Each key that lists classes, with what it lists and what it may list."""
        for name, groups in self.groupings.items():
            yield f"groupings.{name}", [c for members in groups.values() for c in members], self.class_names
        if self.screening:
            yield "screening.grouping", [self.screening.grouping], list(self.screening.flag)
            yield "screening.flag", list(self.screening.flag), list(self.groupings)
            for name, flagged in self.screening.flag.items():
                yield f"screening.flag.{name}", flagged, list(self.groupings[name])
        if self.decision and self.decision.negative:
            yield "decision.negative", [self.decision.negative], self.class_names
        yield "denominator.classes", self.whole.classes, self.class_names
        for i, row in enumerate(self.grading.rows if self.grading else [], 1):
            yield f"grading.rows[{i}].classes", row.classes, self.class_names
        for i, pattern in enumerate(self.patterns, 1):
            yield f"patterns[{i}].over_percent", list(pattern.over_percent), self.whole.classes
        for choice in self.signing.choices if self.signing else []:
            yield f'signing, "{choice.code}": finds', choice.finds, self.class_names
            if choice.pattern:
                yield f'signing, "{choice.code}": pattern', [choice.pattern], [entry.name for entry in self.patterns]

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        owners: dict[str, str | None] = {}
        for key, spelling, name in self._spellings():
            taken = class_key(spelling) in owners
            if owners.setdefault(class_key(spelling), name) != name or (taken and key.endswith(".name")):
                raise ValueError(f'{key}: "{spelling}" already stands for another class')
        for key, listed, allowed in self._references():
            for name in listed:
                if name not in allowed:
                    raise ValueError(f'{key}: "{name}" is not one of: {", ".join(allowed)}')
                if listed.count(name) > 1:
                    raise ValueError(f'{key}: "{name}" is listed twice')
        for name, groups in self.groupings.items():
            for group, members in groups.items():
                namesakes = [other for other in groups if class_key(other) == class_key(group)]
                if owners.get(class_key(group), members[0]) not in members or len(namesakes) > 1:
                    raise ValueError(f'groupings.{name}: "{group}" already stands for something outside the group')
        for key, named in ("patterns", self.patterns), ("grading.rows", self.grading and self.grading.rows):
            if named and len({entry.name for entry in named}) < len(named):
                raise ValueError(f"{key}: two have the same name")
        return self
