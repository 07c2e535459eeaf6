"""The pages of a model that finds objects."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.inference.card import Card, ObjectCard
from coverslip.report.study.figures import FigureTable, figure, parts_of

_COLUMNS = {
    "ap50": "AP50",
    "ap50_95": "AP50-95",
    "ar": "AR",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "miss_rate": "Miss rate",
    "false_positives_per_image": "False per image",
    "count_error": "Count error",
    "false_per_50_fields_without": "False per 50 fields without",
}
_FLAG_COLUMNS = {
    "ap50": "AP50",
    "recall": "Flagged",
    "recall_in_group": "Flagged in its group",
    "false_flags_per_field": "False flags per field",
}


@dataclass
class ObjectPages:
    matched_by: str = ""  # follows "at IoU 0.5"
    evaluation: str = "evaluation_objects.html"
    comparison: str = "comparison_objects.html"

    def tables(self, metrics: Mapping[str, Any], assay: Assay) -> dict[str, FigureTable]:
        rows = list(metrics["classes"].items())
        if len(rows) > 1:
            rows = [("any cell", metrics["any_cell"]), ("all classes", metrics["overall"]), *rows]
        tables = {"classes": FigureTable(_COLUMNS, rows)}
        parts = parts_of(metrics)
        if screening := metrics.get("screening"):
            flags = [(f"any {screening['name']}", screening["overall"]), *screening["groups"].items()]
            flags += [(name, part["screening"]["overall"]) for name, part in parts]
            tables["screening"] = FigureTable(_FLAG_COLUMNS, flags)
        if parts:
            columns = {key: heading for key, heading in _COLUMNS.items() if key in metrics["overall"]}
            tables["parts"] = FigureTable(columns, [(name, part["overall"]) for name, part in parts])
        return tables

    def remarks(self, metrics: Mapping[str, Any]) -> list[str]:
        remarks = []
        if negatives := metrics["negatives"]:
            false = negatives["false_positives_per_image"]
            remarks.append(f"False findings per image, in the {negatives['images']:,} with no label: {false:.2f}")
        if places := metrics["ignored_places"]:
            remarks.append(f"Ignored places, where a finding is neither right nor wrong: {places:,}")
        return remarks

    def card_remarks(self, card: Card) -> list[str]:
        assert isinstance(card, ObjectCard)
        remarks = [f"Mean AP50: {figure(card.quality.ap50)}"]
        if flagging := card.flagging_for(card.assay):
            overall = flagging.overall
            remarks.append(
                f"Cells are flagged from {flagging.threshold:.2f}: recall {figure(overall.recall)}, "
                f"{overall.false_flags_per_field:.1f} false flags per field"
            )
        return remarks
