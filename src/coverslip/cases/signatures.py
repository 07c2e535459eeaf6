"""What a signed result says of its review. It is all data: a report finds the words."""

from dataclasses import dataclass, field
from typing import Literal

Answers = dict[str, list[str]]
"""The codes that a signer chose, by the key of the assay's question."""

ChangeKind = Literal[
    "added",
    "rejected",
    "relabelled",
    "reshaped",
    "field_left_out",
    "field_brought_back",
    "region_drawn",
    "region_removed",
]


@dataclass(frozen=True)
class Signature:
    number: int  # of the signed version, from 1
    revision: int  # of the corrections that were signed
    time: str  # ISO 8601, with its offset
    name: str
    comment: str  # the signer's free text
    answers: Answers = field(default_factory=dict)
    language: str = "en"
    earlier: list[str] = field(default_factory=list)  # the folders of the earlier visits that the signer confirmed
    request: str = ""  # by which a repeated request is known


@dataclass(frozen=True)
class Change:
    """`count` corrections of one kind."""

    kind: ChangeKind
    before: str | None  # the model's class
    after: str | None  # the reviewer's
    counted: bool  # whether they lie in counted fields
    count: int


@dataclass(frozen=True)
class Agreement:
    """The findings of one class, in the counted fields that the reviewer corrected or marked as fully reviewed."""

    model: int
    kept: int
    signed: int


@dataclass(frozen=True)
class Difference:
    """One thing that an amendment changed. An empty text stands for nothing."""

    kind: Literal[
        "detail",
        "conclusion",
        "answer",
        "comment",
        "signer",
        "count",
        "area",
        "fields_counted",
        "photographs",
        "model",
        "scale",
        "earlier",
        "language",
    ]
    name: str  # of a detail, as in `Details.info`; of a counted class; or the label of a question
    before: str
    after: str


@dataclass(frozen=True)
class Amendment:
    supersedes: int  # the number of the version before
    signed: str  # the time of that one
    differences: list[Difference]  # empty if only the marks on the fields changed


@dataclass(frozen=True)
class Visit:
    """The last signed result of another case of the same patient and assay."""

    case: str
    accession: str
    date: str  # ISO 8601: of collection where that is known, or else of analysis
    signer: str
    conclusion: str  # as it was signed. Empty for a case that was signed without one.
    answers: Answers
    counts: dict[str, int | None]  # None for a class that was not assessed
    percents: dict[str, float | None]
    grades: dict[str, str | None]
    counts_at_least: list[str] = field(default_factory=list)  # those of which the model may have missed others
    grades_at_least: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Review:
    signature: Signature
    changes: list[Change]  # the commonest first
    agreement: dict[str, Agreement]
    confirmed: list[str]  # the classes that the reviewer looked for
    fields_reviewed: int  # marked as fully reviewed
    fields_compared: int  # that `agreement` is over
    fields_seen: int = 0  # counted fields that the signer looked at
    unseen_flags: int = 0  # flagged cells, or positive fields, that the signer did not look at
    unseen_fields: int = 0  # excluded or unreadable fields, likewise
    amendment: Amendment | None = None
    earlier: list[Visit] = field(default_factory=list)  # the oldest first
