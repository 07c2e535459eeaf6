"""What a signer chooses from: an assay's `[signing]` table, and her answers to it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from coverslip.core.schema import Schema

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

CONCLUSION = "conclusion"  # the key of the first question, whose answer is the headline


class Choice(Schema):
    code: Name
    text: Name
    finds: list[Name] = Field(default_factory=list)  # it says that one of these classes is there, and none worse
    pattern: Name | None = None  # it says that this pattern is there
    no_pattern: bool = False  # it says that none is
    clear: bool = False  # it says that nothing abnormal was seen
    free_text: bool = False  # the signer's own words stand in its place
    only_with: list[Name] = Field(default_factory=list)  # the conclusions that it goes with, if not all
    not_with: list[Name] = Field(default_factory=list)

    def suits(self, conclusion: str) -> bool:
        return conclusion not in self.not_with and (not self.only_with or conclusion in self.only_with)


class Question(Schema):
    key: Name
    label: Name
    choices: list[Choice] = Field(min_length=1)
    required: bool = False
    multiple: bool = False
    in_headline: bool = False  # whether its answer follows the conclusion, as a grade does


class Signing(Schema):
    title: str = ""  # of a signed report, where the assay's own would speak for the model
    loinc: str = Field(default="", pattern=r"^([0-9]+-[0-9])?$")  # the kind of report, for FHIR
    conclusions: list[Choice] = Field(min_length=1)
    questions: list[Question] = Field(default_factory=list)

    @property
    def choices(self) -> list[Choice]:
        return [*self.conclusions, *(choice for question in self.questions for choice in question.choices)]

    def for_classes(self, names: Collection[str]) -> Self:
        """For an assay that has only these classes, and no patterns."""

        def kept(choices: list[Choice]) -> list[Choice]:
            return [
                choice.model_copy(update={"finds": [name for name in choice.finds if name in names], "pattern": None})
                for choice in choices
            ]

        questions = [question.model_copy(update={"choices": kept(question.choices)}) for question in self.questions]
        return self.model_copy(update={"conclusions": kept(self.conclusions), "questions": questions})

    @model_validator(mode="after")
    def _codes_agree(self) -> Self:
        conclusions = [choice.code for choice in self.conclusions]
        _require_distinct("conclusions", conclusions)
        _require_distinct("questions", [CONCLUSION, *(question.key for question in self.questions)])
        for question in self.questions:
            _require_distinct(question.key, [choice.code for choice in question.choices])
            for choice in question.choices:
                for code in choice.only_with + choice.not_with:
                    if code not in conclusions:
                        raise ValueError(f'{question.key}: "{code}" is not one of: {", ".join(conclusions)}')
        return self


@dataclass(frozen=True)
class Verdict:
    """What a signer concluded, as in `Verdict({"conclusion": ["HSIL"], "adequacy": ["satisfactory"]}, "Refer.")`."""

    answers: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the codes chosen, by their question's key
    text: str = ""  # her own words

    def chosen(self, question: Question) -> list[Choice]:
        codes = self.answers.get(question.key, ())
        return [choice for choice in question.choices if choice.code in codes]


def _require_distinct(key: str, codes: Sequence[str]) -> None:
    for code in codes:
        if codes.count(code) > 1:
            raise ValueError(f'{key}: "{code}" is listed twice')
