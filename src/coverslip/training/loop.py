"""The training loop: a budget, a running average of the weights, and checkpoints."""

import contextlib
import copy
import itertools
import math
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress
from coverslip.training import machine
from coverslip.training.checkpoint import Checkpoint
from coverslip.training.export import as_network
from coverslip.training.recipes.base import Stepwise
from coverslip.training.tasks.base import Example, Examples

_AHEAD = 3  # batches that are prepared while the network works
_MOST_TIME_VALIDATING = 0.05  # of the time so far, so that a slow validation is spread over the whole run
_SAVE_SECONDS = 20  # or longer, where a checkpoint is large
_MOST_TIME_SAVING = 0.03
_QUICK_SAVE = 1  # seconds. Such a checkpoint is also written at each validation.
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
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    scores: list[float] = field(default_factory=list)  # the mean of each validation's figures
    finished: bool = False


@dataclass
class Trainer:
    recipe: Stepwise
    network: nn.Module
    task: Examples
    seed: int
    device: torch.device
    keeps_last: bool = False  # the last weights, even if the recipe would keep the best
    held_out: Sequence[Example] = ()  # on which the recipe's losses are measured at each validation

    def __post_init__(self) -> None:
        layout = machine.memory_format(self.device)
        self.network.to(self.device, memory_format=layout).train()  # type: ignore[call-overload]
        self._average = copy.deepcopy(self.network).eval()
        self._optimizer = self.recipe.optimizer(self.network)
        self._top_rates = [group["lr"] for group in self._optimizer.param_groups]
        self._learning = [weights for group in self._optimizer.param_groups for weights in group["params"]]
        self._tensors = [
            [tensor for tensor in net.state_dict().values() if tensor.is_floating_point()]
            for net in (self._average, self.network)
        ]
        self._bfloat16 = self.recipe.BFLOAT16 and machine.has_bfloat16(self.device)

    def run(self, budget: Budget, checkpoint: Checkpoint, progress: Progress) -> Record:
        """Train until the budget is spent, going on from the checkpoint if there is one."""
        record = Record()
        if state := checkpoint.load():
            record = self._resume(state, checkpoint)
            progress("Resuming", 1, f"at step {record.steps}")
        if not record.finished:
            self._train(record, budget, checkpoint, progress)
            record.finished = True
            checkpoint.save(self._state(record))
        return record

    def _train(self, record: Record, budget: Budget, checkpoint: Checkpoint, progress: Progress) -> None:
        started = time.monotonic() - record.seconds
        save_at = 0.0
        saving = 0.0  # the seconds that the last save took
        validating = 0.0  # and that all validations took
        losses: Counter[str] = Counter()
        validated_at = record.steps
        remark = ""
        batches = self._batches(record.steps)
        validations = self.recipe.VALIDATIONS

        def spent() -> float:
            return min(1, max(record.seconds / budget.seconds, record.steps / budget.steps))

        while (before := spent()) < 1 and (rate := self.recipe.rate(before, record.scores)):
            losses.update(self._step(*next(batches), rate))
            torch._foreach_lerp_(self._tensors[0], self._tensors[1], 1 / (1 + _AVERAGE_OVER * record.steps))
            record.steps += 1
            record.seconds = time.monotonic() - started
            epoch = record.steps * self.recipe.settings.batch / self.task.examples_per_epoch
            due = int(spent() * validations) > int(before * validations)
            if spent() == 1 or (due and validating < _MOST_TIME_VALIDATING * budget.seconds * spent()):
                figures = self._validate(record)
                means = {f"{name} loss": total / (record.steps - validated_at) for name, total in losses.items()}
                record.curves.append({"epoch": epoch, **means, **self._validation_losses(), **figures})
                remark = "".join(f", {name} {value:.3f}" for name, value in figures.items())
                validating += time.monotonic() - started - record.seconds
                losses = Counter()
                validated_at = record.steps
            if spent() < 1 and (record.seconds >= save_at or (validated_at == record.steps and saving < _QUICK_SAVE)):
                saving = time.monotonic()
                checkpoint.save(self._state(record))
                saving = time.monotonic() - saving
                save_at = record.seconds + max(_SAVE_SECONDS, saving / _MOST_TIME_SAVING)
            progress("Training", spent(), f"epoch {epoch:.1f}{remark}")

    def _batches(self, first: int) -> Iterator[tuple[list[Example], int]]:
        """Each step's examples, and a seed for torch. They go by the step alone, so resuming changes nothing."""

        def batch(step: int) -> tuple[list[Example], int]:
            rng = np.random.default_rng([self.seed, step])
            return [self.task.example(rng) for _ in range(self.recipe.settings.batch)], int(rng.integers(2**62))

        if not machine.has_spare_core(self.device):
            yield from map(batch, itertools.count(first))
        with ThreadPoolExecutor(_AHEAD - 1) as pool:
            ahead = deque(pool.submit(batch, step) for step in range(first, first + _AHEAD))
            for step in itertools.count(first + _AHEAD):
                ahead.append(pool.submit(batch, step))
                yield ahead.popleft().result()

    def _step(self, examples: list[Example], seed: int, rate: float) -> dict[str, float]:
        torch.manual_seed(seed)
        for group, top in zip(self._optimizer.param_groups, self._top_rates, strict=True):
            group["lr"] = top * rate

        losses = self._losses(self.network, examples)
        parts = torch.stack(list(losses.values()))
        values = parts.tolist()
        if not np.isfinite(values).all():
            raise CoverslipError("Training diverged. Start again with a lower --set learning_rate.")
        self._optimizer.zero_grad()
        parts.sum().backward()
        nn.utils.clip_grad_norm_(self._learning, _MAX_GRADIENT, foreach=self.device.type != "mps")
        self._optimizer.step()
        return dict(zip(losses, values, strict=True))

    def _losses(self, network: nn.Module, examples: list[Example]) -> dict[str, Tensor]:
        images = machine.as_batch(np.stack([example.pixels for example in examples]), self.device)
        with torch.autocast(self.device.type, torch.bfloat16) if self._bfloat16 else contextlib.nullcontext():
            return self.recipe.losses(network, images, examples)

    @torch.no_grad()
    def _validation_losses(self) -> dict[str, float]:
        torch.manual_seed(0)  # some losses sample, and should take the same sample each time
        size = self.recipe.settings.batch
        batches = [list(self.held_out[start : start + size]) for start in range(0, len(self.held_out), size)]
        totals: Counter[str] = Counter()
        for batch in batches:
            totals.update({name: loss.item() for name, loss in self._losses(self._average, batch).items()})
        return {f"validation {name} loss": total / len(batches) for name, total in totals.items()}

    def _validate(self, record: Record) -> dict[str, float]:
        figures = self.task.validate(as_network(self._average))
        scores = [value for name, value in figures.items() if not name.endswith("loss")]
        record.scores.append(float(np.mean(scores or 0)))
        if record.scores[-1] == max(record.scores) or self.keeps_last or not self.recipe.KEEPS_BEST:
            record.best_weights = {k: v.to("cpu", copy=True) for k, v in self._average.state_dict().items()}
        return figures

    def _parts(self) -> dict[str, Any]:
        return {"network": self.network, "average": self._average, "optimizer": self._optimizer}

    def _state(self, record: Record) -> dict[str, Any]:
        return {"record": vars(record)} | {name: part.state_dict() for name, part in self._parts().items()}

    def _resume(self, state: dict[str, Any], checkpoint: Checkpoint) -> Record:
        try:
            for name, part in self._parts().items():
                part.load_state_dict(state[name])
        except (ValueError, RuntimeError) as error:
            raise CoverslipError(
                f"{checkpoint.folder} is from another version of this recipe. Delete it to start again."
            ) from error
        return Record(**state["record"])
