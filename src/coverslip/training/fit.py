"""Carries out a job: train, export, tune, and write the model's folder."""

import datetime
import hashlib
import math
import time
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from coverslip.assays.storage import write_assay
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress
from coverslip.files.output import output_folder
from coverslip.inference.card import Card, Training
from coverslip.inference.model import CARD, GRAPH, SPLIT, WEIGHTS, write_split
from coverslip.inference.runtime import OnnxNetwork
from coverslip.training import curves, export, machine
from coverslip.training.checkpoint import Checkpoint
from coverslip.training.crops import OVERSAMPLING, Cropper
from coverslip.training.job import Job
from coverslip.training.loop import Budget, Trainer
from coverslip.training.material import Material
from coverslip.training.recipes import load_recipe
from coverslip.training.recipes.base import Recipe
from coverslip.training.tuning import Validation

ASSAY = "assay.toml"
FILES = (GRAPH, CARD, WEIGHTS, SPLIT, ASSAY, *curves.FILES)
_MOST_WATCHED = 200  # validation images behind the curves. The thresholds use all of them.
_FINISHING_SECONDS = 25  # kept back from the budget for export and tuning


def fit(job: Job, progress: Progress) -> None:
    recipe = load_recipe(job.recipe)(job.settings)
    material = Material.of(job.train, job.assay.point_radius, recipe.settings.zoom, job.mpp)
    cropper = Cropper(
        [material.taught(sample) for sample in job.train],
        lambda index: material.view(job.train[index], OVERSAMPLING),
        np.array([material.network_pixels(sample) for sample in job.train]),
        recipe.settings,
    )
    validation = Validation(job.valid, material, job.assay)
    spread = sorted(job.valid, key=lambda sample: not len(sample.findings))[
        :: math.ceil(len(job.valid) / _MOST_WATCHED)
    ]
    watched = replace(validation, samples=spread)

    machine.keep_freed_memory()
    device, network = machine.best_device(), _first_network(job, recipe)
    checkpoint = Checkpoint(job.out, job.digest())
    trainer = Trainer(
        recipe, network, cropper, lambda net: watched.figures(watched.find(export.as_network(net))), job.seed, device
    )
    record = trainer.run(_budget(job, cropper.crops_per_epoch / recipe.settings.batch), checkpoint, progress)

    progress("Exporting and tuning", 0, "")
    network.cpu().eval().load_state_dict(record.best_weights)
    graph = export.to_onnx(network, len(job.assay.classes))
    exported = OnnxNetwork(graph)
    gap = export.difference(exported, network, (material.view(s).pixels[:768, :768] for s in job.valid[:4]))
    decoding, thresholds, quality = validation.tune(exported)
    card = Card(
        name=job.out.resolve().name,
        created=datetime.date.today().isoformat(),
        sha256=hashlib.sha256(graph).hexdigest(),
        assay=job.assay,
        preprocessing=material.preprocessing,
        decoding=decoding,
        thresholds=thresholds,
        data=job.data,
        quality=quality,
        training=Training(
            recipe=job.recipe,
            settings=recipe.settings.model_dump(exclude={"weights"}),
            started_from=_origin(job, recipe),
            seed=job.seed,
            steps=record.steps,
            epochs=round(record.curves[-1]["epoch"], 1),
            minutes=round(record.seconds / 60, 1),
            hardware=machine.describe(device),
            export_difference=round(gap, 5),
        ),
    )
    with output_folder(job.out) as folder:
        (folder / GRAPH).write_bytes(graph)
        (folder / CARD).write_text(card.model_dump_json(indent=1), encoding="utf-8")
        export.save_weights(record.best_weights, folder / WEIGHTS)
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
    network = recipe.network(len(job.assay.classes), "random" if job.start else recipe.settings.weights)
    if job.start:
        weights, fresh = export.load_weights(job.start.folder / WEIGHTS), network.state_dict()
        old = job.start.assay.class_names
        try:
            for key in recipe.class_weights:  # a class that both models have keeps what it learnt
                rows = [
                    weights[key][old.index(c)] if c in old else fresh[key][i]
                    for i, c in enumerate(job.assay.class_names)
                ]
                weights[key] = torch.stack([row.float() for row in rows])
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
    return "random weights" if recipe.settings.weights == "random" else "a pretrained backbone"
