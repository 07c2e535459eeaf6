"""`train`: from labelled folders to a model."""

import importlib.util
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay, class_key
from coverslip.assays.storage import assay_for, load_assay
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.datasets.checks import checked
from coverslip.datasets.dataset import SPLITS, Dataset, Problem, Sample, joined
from coverslip.datasets.folder import split_named
from coverslip.datasets.reading import read_dataset
from coverslip.datasets.recognition import recognised
from coverslip.datasets.splits import related, scorable, with_splits
from coverslip.files.output import check_destination
from coverslip.images.fingerprint import Fingerprint
from coverslip.inference.card import TrainingData
from coverslip.inference.model import CARD, Model, load_model
from coverslip.training.job import Job
from coverslip.training.recipes import load_recipe, recipe_name

DEFAULT_MINUTES = 15
_EXTRA = ("torch", "torchvision", "timm", "safetensors", "onnx", "matplotlib")


def train(
    datasets: str | Path | Sequence[str | Path],
    out: str | Path,
    assay: Assay | str | Path | None = None,
    *,
    recipe: str | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    start: Model | str | Path | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    grouping: str | None = None,
    format: str | None = None,
    mpp: float | None = None,
    credit: str = "",
    terms: str = "",
    progress: Progress = silent,
    on_problems: Callable[[list[Problem]], None] | None = None,
) -> Model:
    """Train a model and write it to the folder `out`. The same call goes on after an interruption.

    Without `assay`, that of the model `start` is used, or else one is made from the datasets' classes.
    `on_problems` is given what the checks found, before training begins.
    """
    began, out = time.monotonic(), Path(out)
    _check_options(out, minutes, epochs, seed, mpp)
    parent = None if start is None else load_model(start)
    chosen = load_assay(assay) if assay is not None else parent and parent.assay
    paths = [datasets] if isinstance(datasets, str | Path) else datasets
    if not (sources := [read_dataset(path, format) for path in paths]):
        raise CoverslipError("Give at least one dataset to train on.")
    for source in sources:
        source.require_objects()
    if len(sources) > 1:
        sources = [_split_by_name(source) for source in sources]
    chosen = chosen or _assay_of(sources, out)
    chosen = chosen.grouped(grouping) if grouping else chosen

    recipe = recipe_name(recipe or (parent.card.training.recipe if parent else chosen.recipe), chosen.task)
    inherited = parent.card.training.settings | {"zoom": None} if parent else {}
    settings = {**inherited, **chosen.settings, **(settings or {})}
    from coverslip.training.fit import FILES, fit

    load_recipe(recipe)(settings)  # a wrong setting is refused before the images are read
    check_destination(out, FILES)

    dataset = checked(joined([source.under(chosen) for source in sources]), progress)
    if on_problems:
        on_problems(dataset.problems)
    dataset = with_splits(dataset, seed)
    earlier = parent.split() if parent else {}
    learning, validating = _train_and_valid(dataset, earlier.get("train", []))
    data = TrainingData(
        datasets=[source.root.resolve().name for source in sources],
        images=len(learning),
        objects=dataset.counts(learning),
        credit=" ".join(filter(None, [credit, parent.card.data.credit if parent else ""])),
        terms=" ".join(filter(None, [terms, parent.card.data.terms if parent else ""])),
    )
    members = {name: dataset.split(name) for name in SPLITS}
    members["related"] = related(members["valid"] + members["test"], learning)
    split = {
        name: earlier.get(name, []) + [sample.fingerprint for sample in samples if sample.fingerprint]
        for name, samples in members.items()
    }
    minutes = DEFAULT_MINUTES if minutes is None and epochs is None else minutes
    fit(
        Job(
            out, chosen, learning, validating, split, data, recipe, settings, parent, minutes, epochs, seed, mpp, began
        ),
        progress,
    )
    return load_model(out)


def _check_options(out: Path, minutes: float | None, epochs: int | None, seed: int, mpp: float | None) -> None:
    if missing := [name for name in _EXTRA if not importlib.util.find_spec(name)]:
        raise CoverslipError(
            f'Training needs the "train" extra ({missing[0]} is missing). '
            'In coverslip\'s folder, run: pip install ".[train]"'
        )
    if minutes is not None and epochs is not None:
        raise CoverslipError("Give either --minutes or --epochs, not both.")
    for option, value in ("--minutes", minutes), ("--epochs", epochs), ("--mpp", mpp):
        if value is not None and not 0 < value < math.inf:
            raise CoverslipError(f"{option} must be a number above 0.")
    if not 0 <= seed < 2**63:
        raise CoverslipError("--seed must be a whole number from 0 up.")
    if (out / CARD).exists():
        raise CoverslipError(
            f"{out} already holds a model, which results may refer to. Delete it, or give another --out."
        )


def _split_by_name(dataset: Dataset) -> Dataset:
    """As in `train data/train data/valid`, where each folder is one split."""
    split = split_named([dataset.root.resolve().name])
    return replace(dataset, samples=[replace(sample, split=sample.split or split) for sample in dataset.samples])


def _assay_of(sources: Sequence[Dataset], out: Path) -> Assay:
    names: dict[str, str] = {}
    for name in (name for source in sources for name in source.classes):
        names.setdefault(class_key(name), name)
    return assay_for(out.resolve().name, list(names.values()))


def _train_and_valid(dataset: Dataset, seen_before: list[Fingerprint]) -> tuple[list[Sample], list[Sample]]:
    learning = dataset.split("train")
    validating, _ = scorable(dataset.split("valid"), learning + recognised(dataset.samples, seen_before))
    for name, samples in ("train", learning), ("valid", validating):
        if not any(len(sample.findings) for sample in samples):
            raise CoverslipError(
                f"No labelled object is left for the {name} split. Training needs labelled images of at least "
                "two patients or slides, and valid may share none with train. `coverslip check` lists the leaks."
            )
    return learning, validating
