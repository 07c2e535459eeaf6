"""`evaluate`: how well a model does on labelled images that it has not seen."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.datasets.checks import checked
from coverslip.datasets.dataset import SPLITS, Dataset, Problem, Sample
from coverslip.datasets.folder import split_named
from coverslip.datasets.reading import read_dataset
from coverslip.datasets.recognition import recognised
from coverslip.datasets.splits import scorable
from coverslip.files.parallel import each
from coverslip.images.fingerprint import Fingerprint
from coverslip.images.photo import read_photo
from coverslip.inference.model import Model, load_model
from coverslip.metrics.detection import Judged, measure
from coverslip.metrics.mistakes import Mistake, worst_mistakes
from coverslip.report.evaluation import write_evaluation


@dataclass(frozen=True, eq=False)
class Evaluation:
    metrics: dict[str, Any]  # the content of metrics.json
    assay: Assay
    samples: list[Sample]
    mistakes: list[Mistake]
    problems: list[Problem]

    def save(self, out: str | Path) -> Path:
        """Write `metrics.json` and `evaluation.html` to the folder `out`. Returns the page's path."""
        return write_evaluation(self.metrics, self.assay, self.samples, self.mistakes, Path(out))


def evaluate(
    dataset: str | Path,
    model: Model | str | Path,
    *,
    split: str | None = None,
    scale: float | None = None,
    format: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Score a model on one split, by default `test`, or on all of a dataset that has no splits.

    Images that the model was trained on are left out, with their copies and their patients' other images.
    So are those that its thresholds were tuned on, unless the split is `valid`.
    """
    model = load_model(model)
    scale = model.scale_for(scale, None)
    if split is not None and not split_named([split]):
        raise CoverslipError(f'There is no split "{split}". Use one of: {", ".join(SPLITS)}.')
    source = read_dataset(dataset, format)
    source.require_objects()
    labelled = checked(source.under(model.assay), progress)
    split = split_named([split or source.root.resolve().name]) or "test"
    seen = model.split()
    samples, skipped = _unseen(labelled, split, seen, model.card.name)

    def judge(sample: Sample) -> Judged:
        found = model.find(read_photo(sample.path, sample.header, model.pixels_needed(sample.header, scale)), scale)
        return Judged.of(found, found[model.passes(found)], sample.findings, model.assay.point_radius)

    fields = list(each(judge, samples, "Evaluating", progress))
    metrics = {
        "format": 1,
        "model": {"name": model.card.name, "sha256": model.card.sha256},
        "dataset": source.root.resolve().name,
        "split": split,
        "images": len(samples),
        "tuned_on": len(recognised(samples, seen["valid"])),
        **measure(fields, model.assay),
        "files": [sample.file for sample in samples],
        "not_scored": [{"file": file, "reason": reason} for file, reason in skipped.items()],
        "problems": [problem.to_json() for problem in labelled.problems],
    }
    return Evaluation(metrics, model.assay, samples, worst_mistakes(fields), labelled.problems)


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
