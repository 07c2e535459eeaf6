"""From a job's images to a model's graphs and card, for a recipe with one network."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from torch import nn

from coverslip.core.errors import CoverslipError
from coverslip.inference.card import Card, FieldCard
from coverslip.inference.profiles import write_profiles
from coverslip.inference.runtime import OnnxNetwork
from coverslip.inference.storage import GRAPH
from coverslip.training import export
from coverslip.training.job import Job
from coverslip.training.loop import Record
from coverslip.training.recipes.base import Recipe, Stepwise
from coverslip.training.recipes.direct import Direct
from coverslip.training.runs import Run
from coverslip.training.tasks import TASKS
from coverslip.training.tasks.base import CrossValidated
from coverslip.training.tasks.detect import DetectTask


@dataclass(frozen=True)
class Finished:
    card: Card
    files: dict[str, bytes]  # by their names in the model's folder


class Learner:
    """There is one for the model, and one for each fold."""

    def __init__(self, job: Job, recipe: Recipe) -> None:
        self.job = job
        self.recipe = recipe
        self.task = TASKS[job.assay.task](job, recipe)
        self.records: list[Record] = []
        self.graph = b""
        self.export_difference = 0.0

    def learn(self, network: nn.Module, run: Run) -> None:
        """Train the network, and export it."""
        if isinstance(self.recipe, Stepwise):
            steps_per_epoch = self.task.examples_per_epoch / self.recipe.settings.batch
            held_out = self.task.examples_for_losses()
            self.records.append(run.train(self.recipe, network, self.task, steps_per_epoch, held_out))
        else:
            assert isinstance(self.recipe, Direct)
            started = time.monotonic()
            rows = self.recipe.learn(network.to(run.device), self.task, run.progress)
            self.records.append(Record(len(rows), time.monotonic() - started, rows))
        self.graph, self.export_difference = export.checked_graph(
            network.cpu().eval(),
            self.task.outputs,
            len(self.job.assay.classes),
            self.task.probes(),
            self.task.side is None,
        )

    def finish(self, folds: Sequence[Self], common: dict[str, Any]) -> Finished:
        """Tune by the folds, or else on the validation split. `common` has the keys of every card."""
        if not folds:
            return Finished(self.task.card(OnnxNetwork(self.graph), common), {GRAPH: self.graph})
        held_out = [fold.cross_validated.held_out(OnnxNetwork(fold.graph)) for fold in folds]
        return Finished(self.cross_validated.tuned_card(held_out, common), {GRAPH: self.graph})

    def write_limits(self, folder: Path) -> None:
        """Add to a model's folder, which has all else, what it knows an unfit field by."""
        own = self.task.profiles(OnnxNetwork(self.graph))
        inherited = self.job.start.profiles if self.job.start and _describes_alike(self.job.start.card) else []
        write_profiles(own + inherited, folder)

    @property
    def cross_validated(self) -> CrossValidated:
        if not isinstance(self.task, CrossValidated):
            raise CoverslipError("--folds is not for this kind of model. To cross-validate it, use `compare`.")
        return self.task

    @property
    def objects(self) -> DetectTask:
        """The task, for what only a model that finds objects has."""
        assert isinstance(self.task, DetectTask)
        return self.task


def _describes_alike(parent: Card) -> bool:
    """A classifier of format 1 knows its fields by another network's features than one that is trained now."""
    return parent.own_features if isinstance(parent, FieldCard) else True
