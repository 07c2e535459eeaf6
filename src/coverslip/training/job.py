"""What to train, on what, and for how long. It can be put together without torch."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.datasets.dataset import Sample
from coverslip.images.fingerprint import Fingerprint
from coverslip.inference.card import TrainingData
from coverslip.inference.model import Model


@dataclass(frozen=True, eq=False)
class Fold:
    train: list[Sample]
    valid: list[Sample]  # none is linked to an image of `train`


@dataclass(frozen=True, eq=False)
class Job:
    out: Path
    assay: Assay
    train: list[Sample]
    valid: list[Sample]
    split: dict[str, list[Fingerprint]]  # stored with the model
    data: TrainingData
    recipe: str
    settings: dict[str, Any]
    start: Model | None
    minutes: float | None
    epochs: int | None
    seed: int
    mpp: float | None
    began: float  # on the monotonic clock; reading the data counts toward `minutes`
    mpp_estimated: bool = False
    folds: list[Fold] = field(default_factory=list)  # with folds, `train` has every image of theirs, and `valid` none

    def digest(self) -> str:
        """The same for two jobs only if one may go on from the other's checkpoint."""
        options = [
            self.assay.model_dump_json(),
            self.recipe,
            sorted(self.settings.items()),
            self.minutes,
            self.epochs,
            len(self.folds),
            self.mpp,
        ]
        digest = hashlib.sha256(repr([*options, self.seed, self.start and self.start.card.sha256]).encode())
        for sample in *self.train, *self.valid:
            digest.update(repr((sample.fingerprint, sample.split, sample.label)).encode())
            for labels in sample.findings, sample.ignored:
                digest.update(repr(labels.names).encode() + labels.boxes.tobytes())
                for outline in filter(None, labels.outlines or ()):
                    digest.update(b"".join(ring.tobytes() for part in outline for ring in part))
        return digest.hexdigest()
