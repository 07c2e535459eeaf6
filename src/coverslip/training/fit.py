"""Carries out a job: train, export, tune, and write the model's folder."""

import datetime
import hashlib
import math
import time

import torch
from torch import nn

from coverslip.assays.storage import write_assay
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress
from coverslip.files.output import output_folder
from coverslip.inference.card import Training
from coverslip.inference.fitness import FITNESS, write_profiles
from coverslip.inference.runtime import OnnxNetwork
from coverslip.inference.seen import SPLIT, write_split
from coverslip.inference.storage import CARD, GRAPH, WEIGHTS
from coverslip.training import curves, export, machine
from coverslip.training.checkpoint import Checkpoint
from coverslip.training.job import Job
from coverslip.training.loop import Budget, Record, Trainer
from coverslip.training.recipes import load_recipe
from coverslip.training.recipes.base import Recipe, Stepwise
from coverslip.training.recipes.direct import Direct
from coverslip.training.tasks import TASKS

ASSAY = "assay.toml"
FILES = (GRAPH, CARD, WEIGHTS, SPLIT, FITNESS, ASSAY, *curves.FILES)
_FINISHING_SECONDS = 30  # kept back from the budget for export and tuning


def fit(job: Job, progress: Progress) -> None:
    recipe = load_recipe(job.recipe)(job.settings)
    task = TASKS[job.assay.task](job, recipe)
    machine.keep_freed_memory()
    device, network = machine.best_device(), _first_network(job, recipe)
    checkpoint = Checkpoint(job.out, job.digest())
    if isinstance(recipe, Stepwise):
        budget = _budget(job, task.examples_per_epoch / recipe.settings.batch)
        record = Trainer(recipe, network, task, job.seed, device).run(budget, checkpoint, progress)
        network.load_state_dict(record.best_weights)
    else:
        assert isinstance(recipe, Direct)
        started, rows = time.monotonic(), recipe.learn(network.to(device), task, progress)
        record = Record(len(rows), time.monotonic() - started, rows)

    progress("Exporting and tuning", 0, "")
    network.cpu().eval()
    any_size = task.side is None
    graph, gap = export.checked_graph(network, task.outputs, len(job.assay.classes), task.probes(), any_size)
    training = Training(
        recipe=job.recipe,
        settings=recipe.settings.model_dump(exclude=recipe.PATHS),
        started_from=_origin(job, recipe),
        seed=job.seed,
        steps=record.steps,
        epochs=round(record.curves[-1]["epoch"], 1),
        minutes=round(record.seconds / 60, 1),
        hardware=machine.describe(device),
        export_difference=round(gap, 5),
        parameters=sum(weights.numel() for weights in network.parameters()),
        details=recipe.details,
    )
    terms = job.data.terms if recipe.TERMS in job.data.terms else f"{job.data.terms} {recipe.TERMS}".strip()
    common = {
        "name": job.out.resolve().name,
        "created": datetime.date.today().isoformat(),
        "sha256": hashlib.sha256(graph).hexdigest(),
        "assay": job.assay,
        "data": job.data.model_copy(update={"terms": terms}),
        "training": training,
    }
    card = task.card(OnnxNetwork(graph), common)
    with output_folder(job.out) as folder:
        (folder / GRAPH).write_bytes(graph)
        (folder / CARD).write_text(card.model_dump_json(indent=1), encoding="utf-8")
        export.save_weights(network.state_dict(), folder / WEIGHTS)
        write_profiles(task.profiles() + (job.start.profiles if job.start else []), folder)
        write_split(folder, job.split)
        write_assay(job.assay, folder / ASSAY)
        curves.write_curves(record.curves, folder)
    checkpoint.remove()
    progress("Exporting and tuning", 1, "")


def _budget(job: Job, steps_per_epoch: float) -> Budget:
    if job.epochs is not None:
        return Budget(steps=math.ceil(job.epochs * steps_per_epoch))
    assert job.minutes is not None
    seconds = job.minutes * 60
    return Budget(seconds=max(seconds - (time.monotonic() - job.began) - _FINISHING_SECONDS, seconds / 2))


def _first_network(job: Job, recipe: Recipe) -> nn.Module:
    torch.manual_seed(job.seed)
    if job.start and not isinstance(recipe, Stepwise):
        raise CoverslipError(f'The recipe "{job.recipe}" cannot train on from a model. Leave out --from.')
    network = recipe.network(len(job.assay.classes), "random" if job.start else recipe.settings.weights)
    if job.start:
        weights, fresh = export.load_weights(job.start.folder / WEIGHTS), network.state_dict()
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
