"""Pooled features of a task's training squares, and of the augmented copies that balance its classes."""

import hashlib
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from coverslip.core.progress import Progress
from coverslip.training.augment import Augmentation
from coverslip.training.tasks.classify import ClassifyTask

_BATCH = 32
_MOST_COPIES = 20  # of one square


@dataclass(frozen=True, eq=False)
class Balanced:
    """The largest class gets `copies` extra of each square, and the others as many as make them its equal."""

    task: ClassifyTask
    copies: int
    balance: float

    @property
    def _times(self) -> np.ndarray:
        """How often each training image's squares appear."""
        labels = self.task.labels
        totals = np.bincount(labels, self._squares)
        return (
            ((1 + self.copies) * (totals.max() / totals[labels]) ** self.balance)
            .round()
            .clip(1, 1 + _MOST_COPIES)
            .astype(int)
        )

    @property
    def _squares(self) -> list[int]:
        return [len(self.task.squares(sample).pixels) for sample in self.task.job.train]

    @property
    def labels(self) -> np.ndarray:
        return np.repeat(self.task.labels, self._times * self._squares)

    def pixels(self) -> Iterator[np.ndarray]:
        rng = np.random.default_rng(self.task.job.seed)
        for sample, times in zip(self.task.job.train, self._times, strict=True):
            for square in self.task.squares(sample).pixels:
                yield square
                yield from (self.task.augmented(square, rng) for _ in range(times - 1))

    def digest(self, augmentation: dict[str, object]) -> bytes:
        """The same only if `pixels` gives the same."""
        job = self.task.job
        images = [(s.fingerprint and s.fingerprint.checksum, s.findings.boxes.tolist()) for s in job.train]
        return repr([self.task.framing, augmentation, job.seed, self._times.tolist(), images]).encode()


def pooled(source: nn.Module, squares: Balanced, device: torch.device, stage: str, progress: Progress) -> np.ndarray:
    total, rows, batch = len(squares.labels), [], []
    for done, square in enumerate(squares.pixels(), 1):
        batch.append(square)
        if len(batch) == _BATCH or done == total:
            with torch.no_grad():
                rows.append(source(torch.from_numpy(np.stack(batch)).to(device)).mean(dim=(2, 3)).cpu().numpy())
            batch = []
            progress(stage, done / total, f"{done} of {total}")
    return np.concatenate(rows)


def cache_file(folder: Path, source: nn.Module, squares: Balanced, settings: Augmentation) -> Path:
    """Named by all that the features depend on, the network's weights included."""
    digest = hashlib.sha256(squares.digest(settings.model_dump(include={*Augmentation.model_fields, "shift"})))
    for tensor in source.state_dict().values():
        digest.update(tensor.cpu().numpy().tobytes())
    return folder / f"{digest.hexdigest()[:32]}.npy"


def store(features: np.ndarray, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f"{secrets.token_hex(6)}.partial.npy")  # several runs may share the folder
    np.save(partial, features)
    partial.replace(file)
