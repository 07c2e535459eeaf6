"""Carries out a job: train, export, tune, and write the model's folder."""

import datetime
import hashlib
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import nn

from coverslip.assays.storage import write_assay
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress
from coverslip.files.output import output_folder
from coverslip.files.shipped import CARD
from coverslip.inference.card import Training
from coverslip.inference.seen import write_split
from coverslip.inference.storage import ASSAY, WEIGHTS
from coverslip.training import curves, export, machine
from coverslip.training.checkpoint import Checkpoint
from coverslip.training.job import Job
from coverslip.training.learner import Learner
from coverslip.training.recipes import load_recipe
from coverslip.training.recipes.base import Finder, Recipe, Stepwise
from coverslip.training.recipes.two_stage import TwoStage
from coverslip.training.runs import Run
from coverslip.training.two_stage_learner import TwoStageLearner

_FINISHING_SECONDS = 30  # kept back from the budget for export and tuning


def fit(job: Job, progress: Progress) -> None:
    """With folds, a network is first trained for each, and then the model on every image.

    A detector goes on from the last fold's. A classifier starts afresh, as longer training would make it surer than
    the folds that calibrate it.
    """
    recipe = load_recipe(job.recipe)(job.settings)
    kind: Callable[[Job, Any], Learner] = TwoStageLearner if isinstance(recipe, TwoStage) else Learner
    machine.keep_freed_memory()
    checkpoint = Checkpoint(job.out, job.digest())
    run = Run(_seconds(job), job.epochs, job.seed, machine.best_device(), checkpoint, progress, bool(job.folds))
    share = 1 / (len(job.folds) + 1)

    folds = []
    for number, fold in enumerate(job.folds, 1):
        folds.append(kind(replace(job, train=fold.train, valid=fold.valid), recipe))
        task = folds[-1].cross_validated
        network = _first_network(job, recipe)
        folds[-1].learn(network, run.part(f"fold {number}", share))
        task.forget_images()
    learner = kind(job, recipe)
    if folds:
        run = replace(run.part("all images", share), seed=job.seed + 1)
    if not (folds and isinstance(recipe, Finder)):
        network = _first_network(job, recipe)
    learner.learn(network, run)

    progress("Exporting and tuning", 0, "")
    terms = job.data.terms if recipe.TERMS in job.data.terms else f"{job.data.terms} {recipe.TERMS}".strip()
    common = {
        "name": job.out.resolve().name,
        "created": datetime.date.today().isoformat(),
        "sha256": hashlib.sha256(learner.graph).hexdigest(),
        "assay": job.assay,
        "data": job.data.model_copy(update={"terms": terms}),
        "training": _described(learner, folds, network, run),
    }
    finished = learner.finish(folds, common)
    with output_folder(job.out) as folder:
        for name, content in finished.files.items():
            (folder / name).write_bytes(content)
        (folder / CARD).write_text(finished.card.model_dump_json(indent=1), encoding="utf-8")
        export.save_weights(network.state_dict(), folder / WEIGHTS)
        learner.write_limits(folder)
        write_split(folder, job.split)
        write_assay(job.assay, folder / ASSAY)
        validated = folds[-1] if folds else learner
        curves.write_curves([row for record in validated.records for row in record.curves], folder)
    checkpoint.remove()
    progress("Exporting and tuning", 1, "")


def _seconds(job: Job) -> float | None:
    """The time that is left for learning, if that is the budget."""
    if job.minutes is None:
        return None
    seconds = job.minutes * 60
    finishing = _FINISHING_SECONDS * (len(job.folds) + 1)
    return max(seconds - (time.monotonic() - job.began) - finishing, seconds / 2)


def _described(learner: Learner, folds: Sequence[Learner], network: nn.Module, run: Run) -> Training:
    """Its steps and epochs are those that went into the model's weights, and its minutes those of the whole job."""
    job = learner.job
    recipe = learner.recipe
    lineage = [*folds[-1:], learner] if isinstance(recipe, Finder) else [learner]
    return Training(
        recipe=job.recipe,
        settings=recipe.settings_for_card(),
        started_from=_origin(job, recipe),
        seed=job.seed,
        steps=sum(record.steps for one in lineage for record in one.records),
        epochs=round(sum(one.records[0].curves[-1]["epoch"] for one in lineage), 1),
        minutes=round(sum(record.seconds for one in (*folds, learner) for record in one.records) / 60, 1),
        hardware=machine.describe(run.device),
        export_difference=round(learner.export_difference, 5),
        parameters=sum(weights.numel() for weights in network.parameters()),
        details=recipe.details,
    )


def _first_network(job: Job, recipe: Recipe) -> nn.Module:
    torch.manual_seed(job.seed)
    if job.start and not isinstance(recipe, Stepwise):
        raise CoverslipError(f'The recipe "{job.recipe}" cannot train on from a model. Leave out --from.')
    network = recipe.network(len(job.assay.classes), "random" if job.start else recipe.settings.weights)
    if job.start:
        weights = export.load_weights(job.start.folder / WEIGHTS)
        fresh = network.state_dict()
        old, new = (recipe.class_rows(assay.class_names) for assay in (job.start.assay, job.assay))
        try:
            for key, axis in recipe.CLASS_WEIGHTS.items():  # a class that both models have keeps what it learnt
                learnt, rows = (
                    tensor.float().unflatten(0, (-1, len(names)) if axis else (len(names), -1)).unbind(axis)
                    for tensor, names in [(weights[key], old), (fresh[key], new)]
                )
                kept = [learnt[old.index(name)] if name in old else rows[i] for i, name in enumerate(new)]
                weights[key] = torch.stack(kept, axis).flatten(0, 1)
            network.load_state_dict(weights)
        except (KeyError, RuntimeError) as error:
            raise CoverslipError(
                f"The weights of {job.start.card.name} do not fit this network. With --from, leave the recipe "
                "and the network's own settings as they were."
            ) from error
    return network


def _origin(job: Job, recipe: Recipe) -> str:
    if job.start:
        return f"the model {job.start.card.name} ({job.start.card.sha256[:12]})"
    return "random weights" if recipe.settings.weights == "random" else "pretrained weights"
