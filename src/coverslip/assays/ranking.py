"""The one table that says which statement leads a report, and how urgent its case is."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

URGENT = 0.5  # a case is urgent from this priority


class Code(StrEnum):
    FIELDS_FLAGGED = "fields_flagged"
    CELLS_FLAGGED = "cells_flagged"
    UNCOUNTED_FLAGGED = "uncounted_flagged"
    GRADED = "graded"
    NO_MODEL = "no_model"
    NEED_A_LOOK = "need_a_look"
    OTHER_SPECIMEN = "other_specimen"
    NO_USABLE_FIELD = "no_usable_field"
    OFF_SCALE = "off_scale"
    UNFAMILIAR_STAIN = "unfamiliar_stain"
    MOSTLY_UNFIT = "mostly_unfit"
    GREY = "grey"
    UNCERTAIN = "uncertain"
    NOTHING_FOUND = "nothing_found"
    PATTERN = "pattern"
    BORDERLINE = "borderline"
    RAISED = "raised"
    NOT_ASSESSED = "not_assessed"
    TOO_FEW = "too_few"
    COUNTED = "counted"
    NO_PATTERN = "no_pattern"
    NONE_FLAGGED = "none_flagged"
    UNREAD = "unread"
    LEFT_OUT = "left_out"
    NOTE = "note"


@dataclass(frozen=True)
class Rank:
    """A case's priority lies between `lowest` and `highest`, by how suspicious its findings are."""

    lowest: float
    highest: float
    caution: bool = False  # whether it is still printed, above the headline, when another statement leads


# The first that holds of a case is its headline. Whatever is suspicious comes before whatever went wrong, and
# that before whatever reassures. The case's priority is the highest of all that hold.
RANKS = {
    Code.FIELDS_FLAGGED: Rank(0.8, 1.0),
    Code.CELLS_FLAGGED: Rank(0.2, 1.0),
    Code.UNCOUNTED_FLAGGED: Rank(0.6, 1.0, caution=True),
    Code.GRADED: Rank(0.5, 0.8),
    Code.NO_MODEL: Rank(0.5, 1.0, caution=True),
    Code.NEED_A_LOOK: Rank(0.6, 1.0, caution=True),
    Code.OTHER_SPECIMEN: Rank(0.0, 0.0, caution=True),
    Code.NO_USABLE_FIELD: Rank(0.45, 1.0, caution=True),
    Code.OFF_SCALE: Rank(0.6, 1.0, caution=True),
    Code.UNFAMILIAR_STAIN: Rank(0.45, 1.0, caution=True),
    Code.MOSTLY_UNFIT: Rank(0.45, 1.0, caution=True),
    Code.GREY: Rank(0.0, 0.0, caution=True),
    Code.UNCERTAIN: Rank(0.5, 0.8, caution=True),
    Code.NOTHING_FOUND: Rank(0.3, 0.3),
    Code.PATTERN: Rank(0.3, 0.3),
    Code.BORDERLINE: Rank(0.25, 0.25),
    Code.RAISED: Rank(0.2, 0.2),
    Code.NOT_ASSESSED: Rank(0.3, 0.5),
    Code.TOO_FEW: Rank(0.15, 0.15),
    Code.COUNTED: Rank(0.1, 0.1),
    Code.NO_PATTERN: Rank(0.05, 0.05),
    Code.NONE_FLAGGED: Rank(0.0, 0.2),
    Code.UNREAD: Rank(0.0, 0.0, caution=True),
    Code.LEFT_OUT: Rank(0.0, 0.0, caution=True),
    Code.NOTE: Rank(0.0, 0.0, caution=True),
}


@dataclass(frozen=True)
class Statement:
    """One thing that holds of a case."""

    code: Code
    text: str  # as a headline, with no full stop
    detail: str = ""
    emphasis: str = ""  # the figures that belong beside it
    may_lead: bool = True

    @property
    def is_caution(self) -> bool:
        return RANKS[self.code].caution

    @property
    def sentence(self) -> str:
        return f"{self.text.removesuffix('.')}. {self.detail}".strip()


def ranked(statements: Iterable[Statement]) -> list[Statement]:
    order = list(RANKS)
    return sorted(statements, key=lambda statement: order.index(statement.code))


def priority(statements: Iterable[Statement], suspicion: float) -> float:
    """From 0 to 1, as `suspicion` is."""
    ranks = [RANKS[statement.code] for statement in statements]
    return round(max(rank.lowest + suspicion * (rank.highest - rank.lowest) for rank in ranks), 4)
