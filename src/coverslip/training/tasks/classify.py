"""Training a network that classifies fields."""

import functools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coverslip.assays.assay import Decision
from coverslip.core.probability import softmax
from coverslip.core.progress import silent
from coverslip.datasets.dataset import Sample
from coverslip.datasets.regions import scale_of
from coverslip.files.parallel import each
from coverslip.images.photo import read_photo
from coverslip.images.squares import Framing, Squares, cut_squares
from coverslip.images.steps import Steps
from coverslip.inference.card import ClassQuality, FieldCard, FieldQuality
from coverslip.inference.classifier import Answer, probabilities
from coverslip.inference.network import OUTPUTS, Network
from coverslip.inference.profiles import Profile
from coverslip.metrics.classification import Classified
from coverslip.training import export
from coverslip.training.augment import random_turn, rephotograph, warped
from coverslip.training.calibration import calibrate, sure_from
from coverslip.training.crops import CACHE_BYTES
from coverslip.training.job import Job
from coverslip.training.material import in_colour
from coverslip.training.profiling import profile_of
from coverslip.training.recipes.base import FieldSettings, Recipe

_MOST_VALIDATED = 400
_LARGEST_CUT_OUT = 512  # pixels. Smaller images, each of its own size, are taken to show one cell.


@dataclass(frozen=True, eq=False)
class Patch:
    pixels: np.ndarray
    label: int


class ClassifyTask:
    outputs = export.Outputs(OUTPUTS["classify"], {}, export.class_gaps, makes_choices=True)

    def __init__(self, job: Job, recipe: Recipe) -> None:
        settings: FieldSettings = recipe.settings
        self.job = job
        self.side = settings.side
        self._settings = settings
        self.framing = _framing(job.train, settings, job.mpp)
        self.labels = self._labels_of(job.train)
        covered = np.array([self._squares_in(sample) for sample in job.train])
        self.examples_per_epoch = float(covered.sum())
        self.squares = functools.lru_cache(max(2, int(CACHE_BYTES / (4 * self.side**2 * covered.mean()))))(self._cut)
        odds = covered / np.bincount(self.labels, covered)[self.labels] ** settings.balance
        self._odds = np.cumsum(odds / odds.sum())

    def example(self, rng: np.random.Generator) -> Patch:
        index = int(np.searchsorted(self._odds, rng.random() * self._odds[-1]))
        squares = self.squares(self.job.train[index]).pixels
        return Patch(self.augmented(squares[rng.integers(len(squares))], rng), int(self.labels[index]))

    def augmented(self, pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        turn = random_turn(self._settings, rng)
        middle = np.full(2, self.side / 2)
        shift = middle - turn @ middle + rng.uniform(-1, 1, 2) * self._settings.shift * self.side
        moved = warped(pixels, turn, shift, (self.side, self.side), mirrored=not self.framing.whole)
        return rephotograph(moved, self._settings, rng)

    def validate(self, network: Network) -> dict[str, float]:
        samples = self.job.valid[:: math.ceil(len(self.job.valid) / _MOST_VALIDATED)]
        chances = softmax(np.array([self._logits(network, sample) for sample in samples]))
        truth = self._labels_of(samples)
        measured = Classified.of(self.job.assay, chances, truth).measures()
        return {
            "validation loss": float(-np.log(chances[np.arange(len(truth)), truth].clip(1e-6)).mean()),
            "AUC": float(np.nan_to_num(measured["auc"])),
            "balanced accuracy": float(np.nan_to_num(measured["balanced_accuracy"])),
        }

    def examples_for_losses(self) -> list[Patch]:
        return []

    def probes(self) -> list[np.ndarray]:
        return [self.squares(sample).pixels[0] for sample in self.job.valid[:: math.ceil(len(self.job.valid) / 8)]]

    def profiles(self) -> list[Profile]:
        return profile_of(self.job.train + self.job.valid, lambda s: self.squares(s).side_by_side, self.side**2)

    def card(self, network: Network, common: dict[str, Any]) -> FieldCard:
        assay = self.job.assay
        valid = self.job.valid
        logits = np.array(list(each(lambda sample: self._logits(network, sample), valid, "", silent)))
        truth = self._labels_of(valid)
        calibration = calibrate(logits, truth)
        chances = probabilities(logits, calibration)
        thresholds = sure_from(chances, assay.class_names, assay.decision or Decision())
        measured = Classified.of(assay, chances, truth, thresholds).report(resamples=0)
        classes = {
            name: ClassQuality(examples=row["examples"], recall=row["sensitivity"], precision=row["precision"])
            for name, row in measured["classes"].items()
        }
        overall = {key: measured["overall"][key] for key in ("auc", "balanced_accuracy", "uncertain")}
        quality = FieldQuality(split="valid", images=len(valid), classes=classes, **overall)
        return FieldCard(
            **common, preprocessing=self.framing, calibration=calibration, thresholds=thresholds, quality=quality
        )

    def _logits(self, network: Network, sample: Sample) -> np.ndarray:
        return Answer.of(network, self.squares(sample), self.job.assay).logits

    def _labels_of(self, samples: Sequence[Sample]) -> np.ndarray:
        return np.array([self.job.assay.class_names.index(sample.label or "") for sample in samples])

    def _squares_in(self, sample: Sample) -> float:
        width = sample.header.width
        height = sample.header.height
        x0, y0, x1, y1 = sample.findings.boxes[0] if len(sample.findings) else (0, 0, width, height)
        return max(1, (x1 - x0) * (y1 - y0) / self.framing.square_side(width, height, scale_of(sample)) ** 2)

    def _cut(self, sample: Sample) -> Squares:
        needed = 4 * self.framing.network_pixels(sample.header.width, sample.header.height, scale_of(sample))
        return cut_squares(
            read_photo(sample.path, sample.header, needed), self.framing, scale_of(sample), sample.findings
        )


def _framing(samples: Sequence[Sample], settings: FieldSettings, mpp: float | None) -> Framing:
    (width, height), usual = Counter((s.header.width, s.header.height) for s in samples).most_common(1)[0]
    regions = any(len(sample.findings) for sample in samples)
    small = np.median([min(s.header.width, s.header.height) for s in samples]) < _LARGEST_CUT_OUT
    cut_outs = bool(not regions and small and usual < len(samples) / 2)
    whole = cut_outs if settings.whole is None else settings.whole
    patch = settings.patch or (settings.side if regions else None)
    return Framing(
        field_width=width,
        field_height=height,
        mpp=mpp,
        colour=in_colour(samples),
        side=settings.side,
        patch=patch if patch and patch < min(width, height) and not whole else None,
        whole=whole,
        compressed=sum(s.path.suffix.lower() in (".jpg", ".jpeg") for s in samples) > len(samples) / 2,
        steps=Steps(**settings.model_dump(include=set(Steps.model_fields))),
    )
