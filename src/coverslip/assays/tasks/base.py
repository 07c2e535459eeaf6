"""What a task must say for its cases to be summed up and signed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from coverslip.assays.assay import Assay
from coverslip.assays.facts import CaseFacts
from coverslip.assays.form import Choice
from coverslip.assays.ranking import Statement
from coverslip.assays.rules import Count
from coverslip.language import Language


@dataclass(frozen=True)
class Figures(ABC):
    """The numbers of one case. Each task adds its own."""

    assay: Assay
    fields_counted: int
    classes: dict[str, Count]
    uncounted: dict[str, int]  # by class: what a reviewer marked outside the counted fields, or left out with them
    unseen_flags: int  # flagged cells or fields that no reviewer has had on her screen
    suspicion: float  # from 0 to 1: it places the case within its rank

    @abstractmethod
    def statements(self, language: Language) -> Iterator[Statement]:
        """All that the numbers say. At least one must be able to lead."""

    @abstractmethod
    def unjudged_text(self, language: Language) -> str:
        """What the model suspects in the fields that need a look. Empty if nothing."""

    @abstractmethod
    def unseen_text(self, language: Language) -> str:
        """The sentence for `unseen_flags`."""

    @abstractmethod
    def to_json(self, language: Language) -> dict[str, Any]:
        """Its keys of the summary in result.json."""

    def name_of(self, label: str, language: Language) -> str:
        return language.term(label)

    def objections(self, chosen: Sequence[Choice], language: Language) -> list[str]:
        """What speaks against a signer's choices, beyond the classes that they name."""
        return []


class AssayTask(Protocol):
    labels_fields: bool  # whether a whole field gets a class, in place of the objects in it
    has_outlines: bool
    title: str  # of an assay that is made from a list of classes
    sections: tuple[str, ...]  # the tables of an assay file that are particular to it

    def check(self, assay: Assay) -> None:
        """Raise a ValueError that starts with the key at fault."""

    def labels(self, assay: Assay) -> tuple[str, ...]:
        """All that a result counts."""

    def screens(self, assay: Assay) -> bool:
        """Whether one field can hold a cancer, so that each which the model cannot judge needs a look."""

    def figures(self, facts: CaseFacts) -> Figures: ...

    def conclusions(self, assay: Assay) -> list[Choice]:
        """Those that follow from the rules, for an assay that lists none."""
