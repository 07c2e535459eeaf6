"""`metrics.json` and `evaluation.html`."""

import json
from collections.abc import Sequence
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


def write_evaluation(
    metrics: dict[str, Any], assay: Assay, samples: Sequence[Sample], mistakes: Sequence[Mistake], out: Path
) -> Path:
    with output_folder(out) as folder:
        (folder / METRICS).write_text(json.dumps(metrics, indent=1))
        write_page(
            "evaluation.html",
            folder / PAGE,
            metrics=metrics,
            colors=assay.colors,
            columns=_COLUMNS,
            rows=measured_rows(metrics),
            figure=figure,
            mistakes=[_pictured(mistake, samples[mistake.field]) for mistake in mistakes],
        )
    return out / PAGE


def measured_rows(metrics: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    return [("any cell", metrics["any_cell"]), ("all classes", metrics["overall"]), *metrics["classes"].items()]


def figure(key: str, value: float | None) -> str:
    if value is None:
        return "–"
    return format(value, "+.0%" if key == "count_error" else ".2f" if key.startswith("false") else ".3f")


def _pictured(mistake: Mistake, sample: Sample) -> dict[str, Any]:
    photo = read_photo(sample.path, sample.header, 4 * PREVIEW_PIXELS)
    left, top, side = square = square_around(mistake.box, photo.width, photo.height, margin=1.7)
    box = geometry.clip(mistake.box - (left, top, left, top), side, side)
    return vars(mistake) | {
        "file": sample.file,
        "picture": cut_out(photo.pixels, square, photo.width),
        "place": placed(box, side, side),
    }
