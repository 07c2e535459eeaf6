"""The pages of a model that maps regions."""

from collections.abc import Mapping
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.inference.card import Card, RegionCard
from coverslip.report.study.figures import FigureTable, figure, parts_of

_COLUMNS = {"iou": "IoU", "dice": "Dice", "recall": "Recall", "precision": "Precision", "area_error": "Area error"}


class RegionPages:
    evaluation = "evaluation_regions.html"
    comparison = "comparison_objects.html"

    def tables(self, metrics: Mapping[str, Any], assay: Assay) -> dict[str, FigureTable]:
        rows = list(metrics["classes"].items())
        if len(rows) > 1:
            rows.append(("mean of the classes", metrics["overall"]))
        return {"classes": FigureTable(_COLUMNS, rows + [(name, part["overall"]) for name, part in parts_of(metrics)])}

    def remarks(self, metrics: Mapping[str, Any]) -> list[str]:
        return []

    def card_remarks(self, card: Card) -> list[str]:
        assert isinstance(card, RegionCard)
        return [f"IoU: {figure(card.quality.iou)}"]
