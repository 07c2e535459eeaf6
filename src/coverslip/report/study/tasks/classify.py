"""The pages of a model that gives each image or region a class."""

from collections.abc import Mapping
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.inference.card import Card, FieldCard
from coverslip.report.study.figures import FigureTable, figure, parts_of

_CLASS_COLUMNS = {
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "f1": "F1",
}
_OVERALL_COLUMNS = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "largest_class_accuracy": "Always the largest class",
    "balanced_accuracy": "Balanced accuracy",
    "macro_f1": "Macro F1",
    "uncertain": "Uncertain",
    "accuracy_when_sure": "Accuracy when sure",
}


class ClassPages:
    evaluation = "evaluation_classes.html"
    comparison = "comparison_classes.html"

    def tables(self, metrics: Mapping[str, Any], assay: Assay) -> dict[str, FigureTable]:
        columns = dict(_OVERALL_COLUMNS)
        if assay.decision and assay.decision.negative:
            columns["sensitivity"] = "Sensitivity"
            columns["specificity"] = "Specificity"
            columns["called_negative"] = f"Wrongly called {assay.decision.negative}"
        rows = [("all scored", metrics["overall"]), *((name, part["overall"]) for name, part in parts_of(metrics))]
        return {
            "overall": FigureTable(columns, rows),
            "classes": FigureTable(_CLASS_COLUMNS, list(metrics["classes"].items())),
        }

    def remarks(self, metrics: Mapping[str, Any]) -> list[str]:
        return []

    def card_remarks(self, card: Card) -> list[str]:
        assert isinstance(card, FieldCard)
        return [f"AUC: {figure(card.quality.auc)}"]
