"""`metrics.json` and `evaluation.html`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.core import geometry
from coverslip.datasets.dataset import Sample
from coverslip.files.output import output_folder
from coverslip.images.photo import read_photo
from coverslip.images.preview import PREVIEW_PIXELS, cut_out, square_around
from coverslip.metrics.mistakes import Mistake
from coverslip.report.pages import placed, write_page

FILES = METRICS, PAGE = "metrics.json", "evaluation.html"
_OBJECT_COLUMNS = {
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
_CLASS_COLUMNS = {
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "f1": "F1",
}
_FIELD_COLUMNS = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "largest_class_accuracy": "Always the largest class",
    "balanced_accuracy": "Balanced accuracy",
    "macro_f1": "Macro F1",
    "uncertain": "Uncertain",
    "accuracy_when_sure": "Accuracy when sure",
}


@dataclass(frozen=True)
class Table:
    """Figures with intervals, as the page and the terminal print them."""

    columns: dict[str, str]  # headings, by their keys in a row
    rows: list[tuple[str, dict[str, Any]]]


def write_evaluation(
    metrics: dict[str, Any], assay: Assay, samples: Sequence[Sample], mistakes: Sequence[Mistake], out: Path
) -> Path:
    with output_folder(out) as folder:
        (folder / METRICS).write_text(json.dumps(metrics, indent=1))
        write_page(
            "evaluation_classes.html" if assay.task == "classify" else "evaluation_objects.html",
            folder / PAGE,
            metrics=metrics,
            colors=assay.colors,
            tables=tables(metrics, assay),
            figure=figure,
            radius=assay.point_radius if any(sample.findings.is_point.any() for sample in samples) else None,
            mistakes=[_pictured(mistake, samples[mistake.field]) for mistake in mistakes],
        )
    return out / PAGE


def tables(metrics: dict[str, Any], assay: Assay) -> dict[str, Table]:
    parts = [(f"{column}: {value}", part) for column, values in metrics["by"].items() for value, part in values.items()]
    if assay.task == "classify":
        negative = assay.decision and assay.decision.negative
        against = {key: _CLASS_COLUMNS[key] for key in ("sensitivity", "specificity")}
        against["called_negative"] = f"Wrongly called {negative}"
        return {
            "overall": Table(
                _FIELD_COLUMNS | (against if negative else {}),
                [("all", metrics["overall"]), *((name, part["overall"]) for name, part in parts)],
            ),
            "classes": Table(_CLASS_COLUMNS, list(metrics["classes"].items())),
        }
    rows = [("any cell", metrics["any_cell"]), ("all classes", metrics["overall"])] if len(assay.classes) > 1 else []
    found = {"classes": Table(_OBJECT_COLUMNS, [*rows, *metrics["classes"].items()])}
    if screening := metrics.get("screening"):
        flags = [(f"any {screening['name']}", screening["overall"]), *screening["groups"].items()]
        found["screening"] = Table(
            _FLAG_COLUMNS, flags + [(name, part["screening"]["overall"]) for name, part in parts]
        )
    if parts:
        columns = {key: heading for key, heading in _OBJECT_COLUMNS.items() if key in metrics["overall"]}
        found["parts"] = Table(columns, [(name, part["overall"]) for name, part in parts])
    return found


def figure(key: str, value: float | None) -> str:
    if value is None:
        return "–"
    return format(value, "+.0%" if key == "count_error" else ".2f" if key.startswith("false") else ".3f")


def _pictured(mistake: Mistake, sample: Sample) -> dict[str, Any]:
    photo = read_photo(sample.path, sample.header, 4 * PREVIEW_PIXELS)
    left, top, side = square = square_around(
        mistake.box, photo.width, photo.height, margin=1.7 if len(sample.findings) or not sample.label else 1
    )
    box = geometry.clip(mistake.box - (left, top, left, top), side, side)
    return vars(mistake) | {
        "file": sample.file,
        "picture": cut_out(photo.pixels, square, photo.width),
        "place": placed(box, side, side) if len(sample.findings) or not sample.label else None,
    }
