"""`evaluate`: how well a model does on labelled images that it has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.datasets import tasks as labels
from coverslip.datasets import traits
from coverslip.datasets.checks import checked
from coverslip.datasets.dataset import SPLITS, Dataset, Problem, Sample
from coverslip.datasets.folder import split_named
from coverslip.datasets.leaks import Exclusion, Scorable, scorable
from coverslip.datasets.reading import read_dataset
from coverslip.datasets.recognition import ModelSplit, recognised, seen_by
from coverslip.inference.model import Model
from coverslip.inference.storage import load_model
from coverslip.metrics import tasks as scoring
from coverslip.metrics.bootstrap import patients_of, plain
from coverslip.metrics.tasks.base import Scores
from coverslip.report.study import evaluation as pages
from coverslip.report.study.cautions import EXCLUSIONS, evaluation_cautions
from coverslip.workflows.scoring import score


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    metrics: dict[str, Any]  # the content of metrics.json
    scores: Scores
    problems: list[Problem]

    @property
    def cautions(self) -> list[str]:
        """What to know before trusting the figures, in sentences."""
        return evaluation_cautions(self.metrics)

    def save(self, out: str | Path) -> Path:
        """Write `metrics.json` and `evaluation.html` to the folder `out`. Returns the page's path."""
        return pages.write_evaluation(self.metrics, self.scores, Path(out))

    def __repr__(self) -> str:
        return f"Evaluation({pages.title(self.metrics)}: {pages.headline(self.metrics['headline'])})"

    def _repr_html_(self) -> str:
        return pages.in_notebook(self.metrics, self.scores.assay)


def evaluate(
    dataset: str | Path,
    model: Model | str | Path,
    *,
    split: str | None = None,
    scale: float | None = None,
    by: Sequence[str] = (),
    only: Mapping[str, str] | None = None,
    grouping: str | None = None,
    format: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Score a model on labelled images.

    Images that the model was trained on are left out, with their copies and their patients' other images. So are
    those that its thresholds were tuned on, unless the split is `valid`.

    Args:
        dataset: A folder of images and their labels.
        model: A loaded model, a model's folder, or the name of a bundled one.
        split: "train", "valid" or "test". By default "test", or all of a dataset that has no splits.
        scale: These images' pixels per pixel of the model's training images.
        by: Columns of `groups.csv` to break the figures down by. By default, each that has a few values.
        only: Score only the images with these values in such columns, as in `{"magnification": "400x"}`.
        grouping: One of the assay's groupings, whose groups are then scored as classes.
        format: The label format, for a folder that holds several.
        progress: Is called with a stage, the share of it that is done, and a remark.

    Returns:
        An `Evaluation`, with `metrics`, `cautions` and `save(folder)`.

    Example:
        evaluation = coverslip.evaluate("blood", "blood-model")
        print(evaluation.metrics["overall"]["ap50"])
    """
    model = load_model(model)
    scale = model.scale_for(scale, None)
    if split is not None and not split_named([split]):
        raise CoverslipError(f'There is no split "{split}". Use one of: {", ".join(SPLITS)}.')
    task = model.assay.task
    assay = scoring.TASKS[task].assay_for_grouping(model.assay, grouping) if grouping else model.assay
    source = read_dataset(dataset, format, model.assay)
    labels.TASKS[task].require_to_score(source)
    labelled = checked(source.under(model.assay), progress)
    split = split_named([split or source.root.resolve().name]) or "test"
    known = model.split()
    held_out = traits.having(_held_out(labelled, split, known), only or {})
    chosen = scorable(held_out, seen_by(known, labelled.samples, split), labelled.samples)
    if not chosen.samples:
        raise CoverslipError(
            f"No image in {source.root} can be scored: each was used to train or tune {model.card.name}, shares a "
            "patient with one that was, or is unreadable. Give images that the model has not seen."
        )
    examples = labels.TASKS[task].examples(chosen.samples)
    if not examples:
        raise CoverslipError(f"The {split} split of {dataset} has no labelled region.")
    parts = _parts(examples, [by] if isinstance(by, str) else by)

    def scored(samples: Sequence[Sample]) -> Scores:
        scores = score(model, samples, progress, assay, scale)
        return scores.regrouped(grouping) if grouping else scores

    scores = scored(chosen.samples)
    same_patients = [sample for sample, why in chosen.excluded.items() if why is Exclusion.SAME_PATIENT]
    metrics = {
        "format": 1,
        "model": {"name": model.card.name, "sha256": model.card.sha256},
        "dataset": traits.part_name(source, only),
        "split": split,
        "images": len(chosen.samples),
        "patients": patients_of([sample.group for sample in chosen.samples]),
        "tuned_on": len(recognised(chosen.samples, known["valid"])) if split == "valid" else 0,
        "task": task,
        "headline": _headline(scores),
        **scores.metrics(),
        "by": {
            column: {value: _part(scores.of_only(rows)) for value, rows in values.items()}
            for column, values in parts.items()
        },
        "files": [sample.file for sample in chosen.samples],
        **_not_scored(chosen, labelled),
        "with_known_patients": _part(scores.joined([scores, scored(same_patients)])) if same_patients else None,
        **_unfit(scores),
        "problems": [problem.to_json() for problem in labelled.problems],
    }
    return Evaluation(metrics, scores, labelled.problems)


def _held_out(dataset: Dataset, split: str, known: ModelSplit) -> list[Sample]:
    samples = dataset.split(split) or dataset.split(None)
    if split == "valid" and not dataset.split(split):  # the model may have made its own
        samples = recognised(dataset.samples, known["valid"]) or samples
    present = [name for name in SPLITS if dataset.split(name)]
    if not samples and present:
        raise CoverslipError(f"{dataset.root} has no {split} split. Give --split with one of: {', '.join(present)}.")
    return samples


def _parts(examples: Sequence[Sample], columns: Sequence[str]) -> dict[str, dict[str, list[int]]]:
    """For each column to break down by, the examples that have each of its values."""
    if columns:
        return {column.strip().casefold(): traits.rows_by_value(examples, column) for column in columns}
    return traits.usual_parts(examples)


def _headline(scores: Scores) -> dict[str, float | None]:
    return {name: plain(value) for name, value in scores.headline_figures().items()}


def _part(scores: Scores) -> dict[str, Any]:
    figures = {key: value for key, value in scores.metrics().items() if key != "curves"}
    return {"images": len(scores.samples), "headline": _headline(scores), **figures}


def _not_scored(chosen: Scorable, dataset: Dataset) -> dict[str, Any]:
    """The images that the model forced out, and the labels that went with them."""
    return {
        "not_scored": [
            {"file": sample.file, "code": why.value, "reason": EXCLUSIONS[why]}
            for sample, why in chosen.excluded.items()
        ],
        "labels": {"scored": dataset.counts(chosen.samples), "not_scored": dataset.counts(list(chosen.excluded))},
    }


def _unfit(scores: Scores) -> dict[str, Any]:
    """What `analyze` would have left out, and the figures without it."""
    unfit = {row: reason for row, reason in enumerate(scores.unfit) if reason}
    fit = [row for row in range(len(scores.samples)) if row not in unfit]
    return {
        "unfit": [{"file": scores.samples[row].file, "code": reason.value} for row, reason in unfit.items()],
        "without_unfit": _part(scores.of_only(fit)) if unfit and fit else None,
    }
