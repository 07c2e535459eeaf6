"""From labelled folders and a user's choices to a job for training. `train` and `compare` share it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay, Task, class_key
from coverslip.assays.storage import assay_for
from coverslip.core.errors import CoverslipError
from coverslip.datasets.dataset import SPLITS, Dataset, Sample
from coverslip.datasets.folder import split_named
from coverslip.datasets.reading import read_dataset
from coverslip.datasets.recognition import recognised
from coverslip.datasets.regions import by_region
from coverslip.datasets.splits import related, scorable
from coverslip.images.fingerprint import Fingerprint
from coverslip.inference.card import TrainingData
from coverslip.inference.model import Model
from coverslip.training.job import Job
from coverslip.training.recipes import entry_of, load_recipe, recipe_name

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
    if not (sources := [read_dataset(path, format, assay) for path in paths]):
        raise CoverslipError("Give at least one dataset to train on.")
    return sources if len(sources) == 1 else [_split_by_name(source) for source in sources]


def assay_to_learn(
    sources: Sequence[Dataset], given: Assay | None, name: str, recipe: str | None, grouping: str | None
) -> Assay:
    """The assay given, or one made from the labels, for the task of `recipe` or else the task that they suit."""
    task = given.task if given else entry_of(recipe).task if recipe else _task_of(sources)
    for source in sources:
        source.require_labels_for(task)
    names: dict[str, str] = {}
    for spelling in (spelling for source in sources for spelling in source.classes):
        names.setdefault(class_key(spelling), spelling)
    assay = given or assay_for(name, list(names.values()), task)
    return assay.grouped(grouping) if grouping else assay


def recipe_and_settings(
    assay: Assay, recipe: str | None, settings: Mapping[str, Any], parent: Model | None = None
) -> tuple[str, dict[str, Any]]:
    """The settings of a parent model and of the assay go only to the recipes that they were made for."""
    name = recipe_name(recipe or (parent.card.training.recipe if parent else assay.recipe), assay.task)
    inherited = parent.card.training.settings if parent and parent.card.training.recipe == name else {}
    inherited = {key: value for key, value in inherited.items() if key != "zoom"}  # the new images may differ
    chosen = {**inherited, **(assay.settings if name == recipe_name(assay.recipe, assay.task) else {}), **settings}
    load_recipe(name)(chosen)  # a wrong setting is refused before the images are read
    return name, chosen


def job_for(dataset: Dataset, assay: Assay, data: Mapping[str, Any], parent: Model | None, **choices: Any) -> Job:
    """`dataset` is checked and split. `data` is the card's credit, terms and datasets, and `choices` the job's."""
    earlier = parent.split() if parent else {}
    learning, validating = _train_and_valid(dataset, earlier.get("train", []))
    members = {name: dataset.split(name) for name in SPLITS}
    members["related"] = related(members["valid"] + members["test"], learning)
    split = {
        name: earlier.get(name, []) + [sample.fingerprint for sample in samples if sample.fingerprint]
        for name, samples in members.items()
    }
    described = TrainingData(images=len(learning), objects=dataset.counts(learning), **data)
    if assay.task == "classify":
        learning, validating = by_region(learning), by_region(validating)
        _require_every_class(assay, learning, validating)
    if choices["minutes"] is None and choices["epochs"] is None:
        choices["minutes"] = DEFAULT_MINUTES
    choices["mpp"] = _pixel_size(dataset, choices["mpp"])
    return Job(assay=assay, train=learning, valid=validating, split=split, data=described, start=parent, **choices)


def _pixel_size(dataset: Dataset, given: float | None) -> float | None:
    """The user's, or that of the slides."""
    sizes = sorted({sample.header.mpp or 0 for sample in dataset.samples} - {0} | ({given} if given else set()))
    if sizes and sizes[-1] > _SAME_SIZE * sizes[0]:
        raise CoverslipError(
            f"The pixel sizes disagree, from {sizes[0]:.3g} to {sizes[-1]:.3g} µm. Slides give their own, so leave out "
            "--mpp, and put slides from several scanners into one dataset, where they are brought to one size."
        )
    return given or max(sizes, default=None)


def _split_by_name(dataset: Dataset) -> Dataset:
    """As in `train data/train data/valid`, where each folder is one split."""
    split = split_named([dataset.root.resolve().name])
    return replace(dataset, samples=[replace(sample, split=sample.split or split) for sample in dataset.samples])


def _task_of(sources: Sequence[Dataset]) -> Task:
    samples = [sample for source in sources for sample in source.samples]
    if any(sample.label for sample in samples):
        return "classify"
    outlined = [bool(s.findings.outline(row)) for s in samples for row in range(len(s.findings))]
    return "segment" if sum(outlined) > 0.9 * len(outlined) else "detect"


def _train_and_valid(dataset: Dataset, seen_before: list[Fingerprint]) -> tuple[list[Sample], list[Sample]]:
    learning = dataset.split("train")
    validating, _ = scorable(dataset.split("valid"), learning + recognised(dataset.samples, seen_before))
    for name, samples in ("train", learning), ("valid", validating):
        if not any(sample.label or len(sample.findings) for sample in samples):
            raise CoverslipError(
                f"No label is left for the {name} split. Training needs labelled images of at least "
                "two patients or slides, and valid may share none with train. `coverslip check` lists the leaks."
            )
    return learning, validating


def _require_every_class(assay: Assay, learning: Sequence[Sample], validating: Sequence[Sample]) -> None:
    for split, samples in ("train", learning), ("valid", validating):
        if missing := [name for name in assay.class_names if name not in {sample.label for sample in samples}]:
            raise CoverslipError(
                f'The {split} split has no example of "{missing[0]}". A classifier needs each class from at least '
                "two patients or slides: one to learn from, and one to calibrate on."
            )
