"""From labelled folders and a user's choices to a job for training. `train` and `compare` share it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay, class_key
from coverslip.assays.storage import assay_for
from coverslip.core.errors import CoverslipError
from coverslip.datasets import tasks as labels
from coverslip.datasets.dataset import SPLITS, Dataset, Sample
from coverslip.datasets.folder import split_named
from coverslip.datasets.leaks import leaking, linked_to, scorable, without_leaks
from coverslip.datasets.reading import read_dataset
from coverslip.datasets.recognition import seen_by
from coverslip.datasets.splits import in_folds
from coverslip.images.fingerprint import Fingerprint
from coverslip.inference.card import TrainingData
from coverslip.inference.model import Model
from coverslip.training.job import Fold, Job
from coverslip.training.recipes import entry_of, load_recipe, recipe_name
from coverslip.workflows.scoring import has_labels

DEFAULT_MINUTES = 15
_SAME_SIZE = 1.1  # pixel sizes within this ratio


def check_budget(minutes: float | None, epochs: int | None, seed: int, mpp: float | None) -> None:
    if minutes is not None and epochs is not None:
        raise CoverslipError("Give either --minutes or --epochs, not both.")
    for option, value in ("--minutes", minutes), ("--epochs", epochs), ("--mpp", mpp):
        if value is not None and not 0 < value < math.inf:
            raise CoverslipError(f"{option} must be a number above 0.")
    if not 0 <= seed < 2**63:
        raise CoverslipError("--seed must be a whole number from 0 up.")


def read_sources(datasets: str | Path | Sequence[str | Path], format: str | None, assay: Assay | None) -> list[Dataset]:
    paths = [datasets] if isinstance(datasets, str | Path) else datasets
    sources = [read_dataset(path, format, assay) for path in paths]
    if not sources:
        raise CoverslipError("Give at least one dataset to train on.")
    return sources if len(sources) == 1 else [_split_by_name(source) for source in sources]


def assay_to_learn(
    sources: Sequence[Dataset], given: Assay | None, name: str, recipe: str | None, grouping: str | None
) -> Assay:
    """The assay given, or one made from the labels, for the task of `recipe` or else the task that they suit."""
    if given:
        task = given.task
    elif recipe:
        task = entry_of(recipe).task
    else:
        task = labels.task_suiting([sample for source in sources for sample in source.samples])
    spellings: dict[str, str] = {}
    for source in sources:
        labels.TASKS[task].require_to_learn(source)
        for spelling in source.classes:
            spellings.setdefault(class_key(spelling), spelling)
    assay = given or assay_for(name, list(spellings.values()), task)
    return assay.grouped(grouping) if grouping else assay


def recipe_and_settings(
    assay: Assay, recipe: str | None, settings: Mapping[str, Any], parent: Model | None = None
) -> tuple[str, dict[str, Any]]:
    """The settings of a parent model and of the assay go only to the recipes that they were made for."""
    name = recipe_name(recipe or (parent.card.training.recipe if parent else assay.recipe), assay.task)
    chosen: dict[str, Any] = {}
    if parent and parent.card.training.recipe == name:
        chosen |= parent.card.training.settings
        chosen.pop("zoom", None)  # the new images may differ
    if name == recipe_name(assay.recipe, assay.task):
        chosen |= assay.settings
    chosen |= settings
    load_recipe(name)(chosen)  # a wrong setting is refused before the images are read
    return name, chosen


def job_for(dataset: Dataset, assay: Assay, data: Mapping[str, Any], parent: Model | None, **choices: Any) -> Job:
    """`dataset` is checked and split. `data` is the card's credit, terms and datasets, and `choices` the job's."""
    folds = _folds(dataset, count, assay, parent) if (count := choices.pop("folds", None)) else []
    if folds:  # the model learns from all that they hold
        dataset = replace(
            dataset, samples=[replace(s, split="train") if s.split == "valid" else s for s in dataset.samples]
        )
    clean = without_leaks(dataset)
    seen_before = seen_by(parent.split(), dataset.samples, "valid") if parent else []
    learning = clean.split("train")
    validating = scorable(clean.split("valid"), seen_before, dataset.samples).samples
    described = TrainingData(
        images=len(learning),
        objects=dataset.counts(learning),
        leaks=len(leaking(dataset)),
        unreadable=sum(problem.unread for problem in dataset.problems),
        without_patient=sum(sample.group is None for sample in clean.samples),
        **data,
    )
    if choices["minutes"] is None and choices["epochs"] is None:
        choices["minutes"] = DEFAULT_MINUTES
    choices["mpp"] = _pixel_size(dataset, choices["mpp"])
    if parent and not choices["mpp"]:
        choices["mpp"] = _pixel_size_of_parent(learning, parent)
        choices["mpp_estimated"] = bool(choices["mpp"]) and parent.card.preprocessing.mpp_estimated
    return Job(
        assay=assay,
        train=_examples(learning, "train", assay, described.leaks),
        valid=[] if folds else _examples(validating, "valid", assay, described.leaks),
        folds=folds,
        split=_fingerprints(clean, linked_to(seen_before, dataset.samples), parent),
        data=described,
        start=parent,
        **choices,
    )


def _folds(dataset: Dataset, count: int, assay: Assay, parent: Model | None) -> list[Fold]:
    """Of train and valid together. What `parent` has learnt from is scored in none of them."""
    if count < 2:
        raise CoverslipError("--folds must be at least 2.")
    folds = []
    for fold in in_folds(dataset, count):
        seen_before = seen_by(parent.split(), fold.samples, "valid") if parent else []
        held_out = scorable(fold.split("test"), seen_before, fold.samples).samples
        learning = fold.split("train") + fold.split("valid")
        folds.append(Fold(_examples(learning, "train", assay, 0), _examples(held_out, "valid", assay, 0)))
    return folds


def _examples(samples: Sequence[Sample], split: str, assay: Assay, leaks: int) -> list[Sample]:
    """Refuses a split that training cannot do with."""
    cause = ""
    if leaks:
        cause = (
            f" {leaks:,} of the images were left out for sharing a patient or a field with a held-out one. "
            "`coverslip check` lists these leaks. Keep each patient in one split, or give no splits."
        )
    if not has_labels(samples):
        raise CoverslipError(
            f"No label is left for the {split} split. Training needs labelled images of at least two patients or "
            f"slides, and one of them must be new to the model.{cause}"
        )
    task = labels.TASKS[assay.task]
    examples = task.examples(samples)
    if missing := task.missing_classes(assay.class_names, examples):
        raise CoverslipError(
            f'The {split} split has no example of "{missing[0]}". This model needs each class from at least '
            f"two patients or slides: one to learn from, and one to calibrate on.{cause}"
        )
    return examples


def _fingerprints(dataset: Dataset, known: set[Sample], parent: Model | None) -> dict[str, list[Fingerprint]]:
    """The content of split.json. `known` are the images that are linked to what `parent` learnt from."""
    members = {name: dataset.split(name) for name in SPLITS}
    members["related"] = [sample for sample in members["valid"] + members["test"] if sample in known]
    stored = {name: [s.fingerprint for s in samples if s.fingerprint] for name, samples in members.items()}
    if parent:
        earlier = parent.split()
        for name in "train", "valid", "related":  # its test images have not been compared with the new ones
            stored[name] = earlier[name] + stored[name]
    return stored


def _pixel_size(dataset: Dataset, given: float | None) -> float | None:
    """The user's, or the one that the images' files give."""
    of_slides = (sample.header.mpp for sample in dataset.samples if sample.header.window)
    sizes = sorted(size for size in [given, *of_slides] if size)
    if sizes and sizes[-1] > _SAME_SIZE * sizes[0]:
        raise CoverslipError(
            f"The pixel sizes disagree, from {sizes[0]:.3g} to {sizes[-1]:.3g} µm. Slides give their own, so leave out "
            "--mpp, and put slides from several scanners into one dataset, where they are brought to one size."
        )
    return given or max(sizes, default=None)


def _pixel_size_of_parent(samples: Sequence[Sample], parent: Model | None) -> float | None:
    """It holds for photographs of the size that the parent learnt from, as it does in `analyze`."""
    if not parent or not samples:
        return None
    trained = parent.card.preprocessing
    sizes = Counter(frozenset([sample.header.width, sample.header.height]) for sample in samples)
    [(usual, _)] = sizes.most_common(1)
    return trained.mpp if usual == {trained.field_width, trained.field_height} else None


def _split_by_name(dataset: Dataset) -> Dataset:
    """As in `train data/train data/valid`, where each folder is one split."""
    split = split_named([dataset.root.resolve().name])
    return replace(dataset, samples=[replace(sample, split=sample.split or split) for sample in dataset.samples])
