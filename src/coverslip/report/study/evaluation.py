"""`metrics.json` and `evaluation.html`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core import geometry
from coverslip.core.notebook import html_paragraphs, html_table
from coverslip.datasets.dataset import Sample
from coverslip.files.output import output_folder
from coverslip.images.photo import read_photo
from coverslip.images.preview import PREVIEW_PIXELS, cut_out, square_around
from coverslip.metrics.mistakes import Kind, Mistake
from coverslip.metrics.tasks.base import Scores
from coverslip.report.pages import placed, write_page
from coverslip.report.study.cautions import evaluation_cautions, unfit_wording
from coverslip.report.study.figures import figure
from coverslip.report.study.tasks import TASKS

METRICS = "metrics.json"
PAGE = "evaluation.html"
FILES = (METRICS, PAGE)
_MARGIN = 1.7  # a mistake's picture is this many times its box
_MISTAKES = {
    Kind.WRONG_CLASS: "Given the wrong class",
    Kind.UNLABELLED: "Counted where there is no label",
    Kind.MISSED: "Missed",
}


def write_evaluation(metrics: dict[str, Any], scores: Scores, out: Path) -> Path:
    assay = scores.assay
    task = TASKS[assay.task]
    mistakes: dict[str, list[dict[str, Any]]] = {}
    for mistake in scores.mistakes():
        mistakes.setdefault(_MISTAKES[mistake.kind], []).append(_pictured(mistake, scores.samples[mistake.field]))
    has_points = any(sample.findings.is_point.any() for sample in scores.samples)
    with output_folder(out) as folder:
        (folder / METRICS).write_text(json.dumps(metrics, indent=1))
        write_page(
            task.evaluation,
            folder / PAGE,
            task=task,
            metrics=metrics,
            cautions=evaluation_cautions(metrics),
            colors=assay.colors,
            tables=task.tables(metrics, assay),
            figure=figure,
            unfit_wording=unfit_wording,
            radius=assay.point_radius if has_points else None,
            mistakes=mistakes,
        )
    return out / PAGE


def title(metrics: Mapping[str, Any]) -> str:
    return f"{metrics['model']['name']} on {metrics['images']} images of {metrics['dataset']} ({metrics['split']})"


def headline(figures: Mapping[str, float | None]) -> str:
    return ", ".join(f"{name} {figure(value)}" for name, value in figures.items())


def in_notebook(metrics: Mapping[str, Any], assay: Assay) -> str:
    task = TASKS[assay.task]
    tables = [html_table(table.in_brief()) for table in task.tables(metrics, assay).values()]
    before = html_paragraphs([title(metrics), *evaluation_cautions(metrics)])
    return "".join([before, *tables, html_paragraphs(task.remarks(metrics))])


def _pictured(mistake: Mistake, sample: Sample) -> dict[str, Any]:
    photo = read_photo(sample.path, sample.header, 4 * PREVIEW_PIXELS)
    if mistake.box is None:
        square = square_around(np.array([0, 0, photo.width, photo.height]), photo.width, photo.height, margin=1)
        place = None
    else:
        square = square_around(mistake.box, photo.width, photo.height, margin=_MARGIN)
        left, top, side = square
        place = placed(geometry.clip(mistake.box - (left, top, left, top), side, side), side, side)
    return {**vars(mistake), "file": sample.file, "picture": cut_out(photo.pixels, square, photo.width), "place": place}
