"""`train`: from labelled folders to a model."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.assays.storage import load_assay
from coverslip.core.progress import Progress, silent
from coverslip.datasets import traits
from coverslip.datasets.checks import checked
from coverslip.datasets.dataset import Problem, joined
from coverslip.datasets.leaks import without_leaks
from coverslip.datasets.recognition import seen_by
from coverslip.datasets.splits import with_splits
from coverslip.inference.model import Model
from coverslip.inference.storage import check_new_model, load_model
from coverslip.workflows import preparation
from coverslip.workflows.teaching import set_against_parent


def train(
    datasets: str | Path | Sequence[str | Path],
    out: str | Path,
    assay: Assay | str | Path | None = None,
    *,
    recipe: str | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    folds: int | None = None,
    start: Model | str | Path | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    only: Mapping[str, str] | None = None,
    grouping: str | None = None,
    format: str | None = None,
    mpp: float | None = None,
    mpp_estimated: bool = False,
    credit: str = "",
    terms: str = "",
    progress: Progress = silent,
    on_problems: Callable[[list[Problem]], None] | None = None,
) -> Model:
    """Train a model, and write it to a folder. The same call goes on after an interruption.

    Args:
        datasets: A folder of images and their labels, or several that are trained as one.
        out: The model's folder. A model that is already there is never replaced.
        assay: An assay, its file or a built-in one's name. By default that of `start`, or one made from the labels.
        recipe: A name that `catalogue()` lists. By default that of `start`, or else the assay's.
        minutes: The time for the whole run, 15 by default.
        epochs: Passes over the data, in place of `minutes`.
        folds: Take the thresholds and the card's figures from cross-validation over train and valid, in so many folds.
        start: A model to train on from.
        seed: Decides the splits and every random choice.
        settings: The recipe's settings, as in `{"backbone": "resnet18.a1_in1k"}`.
        only: Use only the images with these values in columns of `groups.csv`, as in `{"magnification": "400x"}`.
        grouping: One of the assay's groupings, whose groups are then learnt as classes.
        format: The label format, for a folder that holds several.
        mpp: The images' microns per pixel.
        mpp_estimated: Whether `mpp` is only an estimate, from the known sizes of cells.
        credit: Who made the data, for the model's card.
        terms: The data's terms of use, which reports print.
        progress: Is called with a stage, the share of it that is done, and a remark.
        on_problems: Is called with what the checks found, before training begins.

    Returns:
        The model, ready for `analyze` and `evaluate`.

    Example:
        model = coverslip.train("blood", "blood-model", minutes=10)
        print(model.card.quality.classes["WBC"].recall)
    """
    began = time.monotonic()
    out = Path(out)
    preparation.check_budget(minutes, epochs, seed, mpp)
    check_new_model(out)
    parent = None if start is None else load_model(start)
    given = parent.assay if parent else None
    if assay is not None:
        given = load_assay(assay)
    sources = preparation.read_sources(datasets, format, given)
    chosen = preparation.assay_to_learn(sources, given, out.resolve().name, recipe, grouping)
    recipe, settings = preparation.recipe_and_settings(chosen, recipe, settings or {}, parent)
    from coverslip.training.fit import fit

    dataset = checked(traits.part_of(joined([source.under(chosen) for source in sources]), only), progress)
    learnt = seen_by(parent.split(), dataset.samples, "valid") if parent else []
    dataset = with_splits(dataset, seed, learnt)
    if on_problems:
        on_problems(without_leaks(dataset).problems)
    if parent:
        credit = _with_inherited(credit, parent.card.data.credit)
        terms = _with_inherited(terms, parent.card.data.terms)
    data = {"datasets": [traits.part_name(source, only) for source in sources], "credit": credit, "terms": terms}
    choices = {"recipe": recipe, "settings": settings, "minutes": minutes, "epochs": epochs, "seed": seed, "mpp": mpp}
    choices |= {"folds": folds, "mpp_estimated": bool(mpp) and mpp_estimated}
    fit(preparation.job_for(dataset, chosen, data, parent, out=out, began=began, **choices), progress)
    model = load_model(out)
    return set_against_parent(model, parent, dataset, progress) if parent else model


def _with_inherited(own: str, inherited: str) -> str:
    return f"{own} {inherited}".strip()
