"""What is printed of a newly trained model."""

from collections.abc import Mapping
from typing import Any

from coverslip.inference.card import Card, PartQuality
from coverslip.report.study.comparison import with_verdict
from coverslip.report.study.figures import figure
from coverslip.report.study.tasks import TASKS

_SIDES = ("old", "new")
_OF_A_PART = {
    "ap50": "AP50",
    "false_per_image_without": "false per image with no label",
    "auc": "AUC",
    "balanced_accuracy": "balanced accuracy",
}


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


def parts_table(card: Card) -> list[list[object]]:
    """The cross-validated figures with their intervals, for all images and for each part. Empty without folds."""
    parts = card.quality.parts
    if not parts:
        return []
    keys = [key for key in _OF_A_PART if any(key in part.figures for part in parts.values())]
    table: list[list[object]] = [["", "images", *(_OF_A_PART[key] for key in keys)]]
    for name, part in parts.items():
        table.append([name, part.images, *(_with_interval(part, key) for key in keys)])
    return table


def _with_interval(part: PartQuality, key: str) -> str:
    value = figure(part.figures.get(key), key)
    if key not in part.intervals:
        return value
    low, high = part.intervals[key]
    return f"{value} ({low:.2f} to {high:.2f})"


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
