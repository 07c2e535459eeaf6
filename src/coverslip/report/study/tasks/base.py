"""What a study's pages need to know of a task."""

from collections.abc import Mapping
from typing import Any, Protocol

from coverslip.assays.assay import Assay
from coverslip.inference.card import Card
from coverslip.report.study.figures import FigureTable


class TaskPages(Protocol):
    evaluation: str  # a template that extends evaluation.html
    comparison: str  # one that extends comparison.html

    def tables(self, metrics: Mapping[str, Any], assay: Assay) -> dict[str, FigureTable]:
        """The figures of metrics.json, by the names that the template knows them by."""

    def remarks(self, metrics: Mapping[str, Any]) -> list[str]:
        """Sentences that follow the tables in the terminal and in a notebook."""

    def card_remarks(self, card: Card) -> list[str]:
        """Sentences that follow a new model's figures for each class."""
