"""The training loop: a budget, a running average of the weights, and checkpoints."""

import copy
import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress
from coverslip.training.checkpoint import Checkpoint
from coverslip.training.crops import Cropper
from coverslip.training.recipes.base import Recipe

_VALIDATIONS = 10
_MOST_TIME_VALIDATING = 0.05
_SAVE_SECONDS = 20
_AVERAGE_OVER = 0.1  # the share of the steps so far that the averaged weights mostly come from
_MAX_GRADIENT = 5.0


@dataclass(frozen=True)
class Budget:
    """Either a time or a number of steps."""

    seconds: float = math.inf
    steps: float = math.inf


@dataclass
class Record:
    steps: int = 0
    seconds: float = 0
    curves: list[dict[str, float]] = field(default_factory=list)
    best_score: float = -math.inf
    best_weights: dict[str, Tensor] = field(default_factory=dict)


@dataclass
class Trainer:
    recipe: Recipe
    network: nn.Module
    cropper: Cropper
    validate: Callable[[nn.Module], dict[str, float]]  # the mean of its figures picks the weights to keep
    seed: int
    device: torch.device

    def __post_init__(self) -> None:
        self.network.to(self.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self._average = copy.deepcopy(self.network).eval()
        self._optimizer = self.recipe.optimizer(self.network)
        self._top_rates = [group["lr"] for group in self._optimizer.param_groups]
        self._tensors = [
            [tensor for tensor in net.state_dict().values() if tensor.is_floating_point()]
            for net in (self._average, self.network)
        ]

    def run(self, budget: Budget, checkpoint: Checkpoint, progress: Progress) -> Record:
        """Train until the budget is spent, going on from the checkpoint if there is one."""
        record = self._resume(state) if (state := checkpoint.load()) else Record()
        started, saved_at, validating = time.monotonic() - record.seconds, -math.inf, 0.0
        losses: Counter[str] = Counter()
        validated_at, remark = record.steps, ""
        if state:
            progress("Resuming", 1, f"at step {record.steps}")

        def spent() -> float:
            return min(1, max(record.seconds / budget.seconds, record.steps / budget.steps))

        while (before := spent()) < 1:
            losses.update(self._step(record.steps, before))
            record.steps += 1
            record.seconds = time.monotonic() - started
            epoch = record.steps * self.recipe.settings.batch / self.cropper.crops_per_epoch
            due = int(spent() * _VALIDATIONS) > int(before * _VALIDATIONS)
            if spent() == 1 or (due and validating < _MOST_TIME_VALIDATING * budget.seconds):
                figures = self._keep_if_best(record)
                means = {f"{name} loss": total / (record.steps - validated_at) for name, total in losses.items()}
                record.curves.append({"epoch": epoch, **means, **figures})
                remark = "".join(f", {name} {value:.3f}" for name, value in figures.items())
                validating += time.monotonic() - started - record.seconds
                losses, validated_at, saved_at = Counter(), record.steps, -math.inf
            if record.seconds - saved_at >= _SAVE_SECONDS:
                checkpoint.save(self._state(record))
                saved_at = record.seconds
            progress("Training", spent(), f"epoch {epoch:.1f}{remark}")
        return record

    def _step(self, step: int, spent: float) -> dict[str, float]:
        rng = np.random.default_rng([self.seed, step])  # seeded by step, so that resuming changes nothing
        torch.manual_seed(int(rng.integers(2**62)))
        crops = [self.cropper(rng) for _ in range(self.recipe.settings.batch)]
        images = torch.from_numpy(np.stack([crop.pixels for crop in crops])).to(self.device)
        for group, top in zip(self._optimizer.param_groups, self._top_rates, strict=True):
            group["lr"] = top * self.recipe.rate(spent)

        losses = self.recipe.losses(self.network, images, crops)
        total = torch.stack(list(losses.values())).sum()
        if not total.isfinite():
            raise CoverslipError("Training diverged. Start again with a lower --set learning_rate.")
        self._optimizer.zero_grad()
        total.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT)
        self._optimizer.step()
        for average, current in zip(*self._tensors, strict=True):
            average.lerp_(current, 1 / (1 + _AVERAGE_OVER * step))
        return {name: loss.item() for name, loss in losses.items()}

    def _keep_if_best(self, record: Record) -> dict[str, float]:
        figures = self.validate(self._average)
        if (score := float(np.mean(list(figures.values())))) >= record.best_score:
            record.best_score = score
            record.best_weights = {k: v.to("cpu", copy=True) for k, v in self._average.state_dict().items()}
        return figures

    def _parts(self) -> dict[str, Any]:
        return {"network": self.network, "average": self._average, "optimizer": self._optimizer}

    def _state(self, record: Record) -> dict[str, Any]:
        return {"record": vars(record)} | {name: part.state_dict() for name, part in self._parts().items()}

    def _resume(self, state: dict[str, Any]) -> Record:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        return Record(**state["record"])
