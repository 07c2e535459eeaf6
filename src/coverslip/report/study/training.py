"""What is printed of a newly trained model."""

from collections.abc import Mapping
from typing import Any

from coverslip.inference.card import Card
from coverslip.report.study.comparison import with_verdict
from coverslip.report.study.figures import figure
from coverslip.report.study.tasks import TASKS

_SIDES = ("old", "new")


def title(card: Card) -> str:
    epochs = card.training.epochs
    return f"Trained on {card.data.images} images for {epochs:g} epochs. On {card.quality.images} set aside:"


def quality_table(card: Card) -> list[list[object]]:
    table: list[list[object]] = [["", "labels", "recall", "precision", "threshold"]]
    for name, quality in card.quality.classes.items():
        shown = f"{name} (the old model's figures)" if name in card.quality.inherited else name
        threshold = f"{card.thresholds[name]:.2f}"
        table.append([shown, quality.examples, figure(quality.recall), figure(quality.precision), threshold])
    return table


def remarks(card: Card) -> list[str]:
    return TASKS[card.assay.task].card_remarks(card)


def against_tables(against: Mapping[str, Any]) -> list[list[list[object]]]:
    """Of old-against-new.json: the main figures, and the recall of each class."""
    overall: list[list[object]] = [["", *against["old"]]]
    for side in _SIDES:
        overall.append([side, *(with_verdict(entry["value"], entry["verdict"]) for entry in against[side].values())])
    by_class: list[list[object]] = [["", "labels", "old recall", "new recall"]]
    for name, row in against["classes"].items():
        by_class.append([name, row["examples"], *(_recall(row[side]) for side in _SIDES)])
    return [overall, by_class]


def _recall(entry: Mapping[str, Any]) -> str:
    return with_verdict(entry["recall"], "" if entry["assessed"] else "not assessed")
