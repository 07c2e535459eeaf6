"""`evaluate`: how well a model does on labelled images that it has not seen."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.datasets.checks import checked
from coverslip.datasets.dataset import SPLITS, Dataset, Problem, Sample
from coverslip.datasets.folder import split_named
from coverslip.datasets.reading import read_dataset
from coverslip.datasets.recognition import recognised
from coverslip.datasets.regions import by_region
from coverslip.datasets.splits import scorable
from coverslip.images.fingerprint import Fingerprint
from coverslip.inference.model import Model
from coverslip.inference.storage import load_model
from coverslip.metrics.mistakes import worst_labels, worst_mistakes
from coverslip.report.study.evaluation import write_evaluation
from coverslip.workflows.scoring import Scores, regrouped, score

_MOST_PARTS = 20  # of a breakdown


@dataclass(frozen=True, eq=False)
class Evaluation:
    metrics: dict[str, Any]  # the content of metrics.json
    scores: Scores
    problems: list[Problem]

    def save(self, out: str | Path) -> Path:
        """Write `metrics.json` and `evaluation.html` to the folder `out`. Returns the page's path."""
        assay, samples, answers = self.scores.assay, self.scores.samples, self.scores.answers
        mistakes = (
            worst_labels(samples, [a.chances for a in answers]) if assay.task == "classify" else worst_mistakes(answers)
        )
        return write_evaluation(self.metrics, assay, samples, mistakes, Path(out))


def evaluate(
    dataset: str | Path,
    model: Model | str | Path,
    *,
    split: str | None = None,
    scale: float | None = None,
    by: Sequence[str] = (),
    grouping: str | None = None,
    format: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Score a model on one split, by default `test`, or on all of a dataset that has no splits.

    Images that the model was trained on are left out, with their copies and their patients' other images.
    So are those that its thresholds were tuned on, unless the split is `valid`. The figures are broken down
    `by` columns of groups.csv: by default, by each that has a few values. `grouping` scores its groups as classes.
    """
    model = load_model(model)
    scale = model.scale_for(scale, None)
    if split is not None and not split_named([split]):
        raise CoverslipError(f'There is no split "{split}". Use one of: {", ".join(SPLITS)}.')
    assay = model.assay
    if grouping:
        assay.grouped(grouping)  # an unknown one is refused before the images are read
        if assay.task == "classify":
            raise CoverslipError("A classifier is scored in the classes that it learnt. Train one with --grouping.")
        assay = assay.screened_by(grouping) if assay.screening and grouping in assay.screening.flag else assay
    source = read_dataset(dataset, format, model.assay)
    source.require_labels_for("classify" if assay.task == "classify" else "detect")
    labelled = checked(source.under(model.assay), progress)
    split = split_named([split or source.root.resolve().name]) or "test"
    seen = model.split()
    samples, skipped = _unseen(labelled, split, seen, model.card.name)
    examples = by_region(samples) if assay.task == "classify" else samples
    if not examples:
        raise CoverslipError(f"The {split} split of {dataset} has no labelled region.")
    parts = _parts(examples, [column.strip().casefold() for column in by])

    scores = score(model, examples, assay, scale, progress)
    scores = regrouped(scores, grouping) if grouping else scores
    metrics = {
        "format": 1,
        "model": {"name": model.card.name, "sha256": model.card.sha256},
        "dataset": source.root.resolve().name,
        "split": split,
        "images": len(samples),
        "tuned_on": len(recognised(samples, seen["valid"])),
        "task": assay.task,
        **scores.metrics(),
        "by": {
            column: {value: _part(scores.of_only(rows)) for value, rows in values.items()}
            for column, values in parts.items()
        },
        "files": [sample.file for sample in samples],
        "not_scored": [{"file": file, "reason": reason} for file, reason in skipped.items()],
        "problems": [problem.to_json() for problem in labelled.problems],
    }
    return Evaluation(metrics, scores, labelled.problems)


def _parts(samples: Sequence[Sample], columns: Sequence[str]) -> dict[str, dict[str, list[int]]]:
    """For each column to break down by, the samples that have each of its values."""
    known = list(dict.fromkeys(column for sample in samples for column in sample.traits))
    parts = {}
    for column in columns or known:
        if column not in [*known, "group"]:
            raise CoverslipError(f'groups.csv has no column "{column}". It has: {", ".join(["group", *known])}.')
        spelt: dict[str, str] = {}
        values = defaultdict(list)
        for row, sample in enumerate(samples):
            value = (sample.group if column == "group" else sample.traits.get(column)) or "not given"
            values[spelt.setdefault(value.casefold(), value)].append(row)
        if columns or 1 < len(values) <= _MOST_PARTS:
            parts[column] = dict(sorted(values.items()))
    return parts


def _part(scores: Scores) -> dict[str, Any]:
    return {"images": len(scores.samples)} | {key: value for key, value in scores.metrics().items() if key != "curves"}


def _unseen(
    dataset: Dataset, split: str, seen: dict[str, list[Fingerprint]], model_name: str
) -> tuple[list[Sample], dict[str, str]]:
    present = [name for name in SPLITS if dataset.split(name)]
    samples = dataset.split(split) or dataset.split(None)
    if split == "valid" and not dataset.split(split):  # the model may have made its own
        samples = recognised(dataset.samples, seen["valid"]) or samples
    if not samples and present:
        raise CoverslipError(f"{dataset.root} has no {split} split. Give --split with one of: {', '.join(present)}.")

    off_limits = seen["train"] + seen["related"] + (seen["valid"] if split != "valid" else [])
    scored = set(samples)
    others = [sample for sample in dataset.split("train") if sample not in scored]
    kept, skipped = scorable(samples, recognised(dataset.samples, off_limits) + others)
    if not kept:
        raise CoverslipError(
            f"No image in {dataset.root} can be scored: each was used to train or tune {model_name}, shares a "
            "patient with one that was, or is unreadable. Give images that the model has not seen."
        )
    return kept, skipped
