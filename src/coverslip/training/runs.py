"""One pass through the training loop, as a part of a job that may need several."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import nn

from coverslip.core.progress import Progress
from coverslip.training.checkpoint import Checkpoint
from coverslip.training.loop import Budget, Record, Trainer
from coverslip.training.recipes.base import Stepwise
from coverslip.training.tasks.base import Example, Examples


@dataclass(frozen=True)
class Run:
    seconds: float | None  # its budget, unless that is in epochs
    epochs: int | None
    seed: int
    device: torch.device
    checkpoint: Checkpoint
    progress: Progress
    keeps_last: bool = False  # the weights, whatever the recipe prefers: held-out labels must choose nothing
    name: str = ""

    def part(self, name: str, share: float) -> "Run":
        """With its own checkpoint, and a share of the time."""
        name = f"{self.name}, {name}" if self.name else name
        seconds = self.seconds and self.seconds * share
        return replace(self, name=name, seconds=seconds, checkpoint=self.checkpoint.part(name))

    def train(
        self,
        recipe: Stepwise,
        network: nn.Module,
        examples: Examples,
        steps_per_epoch: float,
        held_out: Sequence[Example] = (),
    ) -> Record:
        """The network is left on the CPU, with the weights that the run keeps."""

        def progress(stage: str, done: float, remark: str) -> None:
            self.progress(stage, done, f"{self.name}: {remark}" if self.name else remark)

        steps = math.ceil(self.epochs * steps_per_epoch) if self.epochs else math.inf
        trainer = Trainer(recipe, network, examples, self.seed, self.device, self.keeps_last, held_out)
        record = trainer.run(Budget(self.seconds or math.inf, steps), self.checkpoint, progress)
        network.load_state_dict(record.best_weights)
        network.cpu().eval()
        return record
