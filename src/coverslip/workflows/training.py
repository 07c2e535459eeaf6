"""`train`: from labelled folders to a model."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.assays.storage import load_assay
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.datasets.checks import checked
from coverslip.datasets.dataset import Problem, joined
from coverslip.datasets.splits import with_splits
from coverslip.files.output import check_destination, output_folder
from coverslip.inference.model import Model
from coverslip.inference.storage import CARD, load_model
from coverslip.workflows import preparation
from coverslip.workflows.teaching import AGAINST_PARENT, old_against_new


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
    preparation.check_budget(minutes, epochs, seed, mpp)
    if (out / CARD).exists():
        raise CoverslipError(
            f"{out} already holds a model, which results may refer to. Delete it, or give another --out."
        )
    parent = None if start is None else load_model(start)
    given = load_assay(assay) if assay is not None else parent.assay if parent else None
    sources = preparation.read_sources(datasets, format, given)
    chosen = preparation.assay_to_learn(sources, given, out.resolve().name, recipe, grouping)
    recipe, settings = preparation.recipe_and_settings(chosen, recipe, settings or {}, parent)
    from coverslip.training.fit import FILES, fit

    check_destination(out, FILES)
    dataset = checked(joined([source.under(chosen) for source in sources]), progress)
    if on_problems:
        on_problems(dataset.problems)
    data = {
        "datasets": [source.root.resolve().name for source in sources],
        "credit": " ".join(filter(None, [credit, parent.card.data.credit if parent else ""])),
        "terms": " ".join(filter(None, [terms, parent.card.data.terms if parent else ""])),
    }
    choices = {"recipe": recipe, "settings": settings, "minutes": minutes, "epochs": epochs, "seed": seed, "mpp": mpp}
    dataset = with_splits(dataset, seed)
    fit(preparation.job_for(dataset, chosen, data, parent, out=out, began=began, **choices), progress)
    model = load_model(out)
    if parent and (figures := old_against_new(parent, model, dataset, progress)):
        with output_folder(out) as folder:
            (folder / AGAINST_PARENT).write_text(json.dumps(figures, indent=1))
    return model
