"""Training a network that classifies fields."""

import functools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from coverslip.core.probability import softmax
from coverslip.core.progress import silent
from coverslip.datasets.dataset import Sample
from coverslip.datasets.regions import scale_of
from coverslip.files.parallel import each
from coverslip.images.case import open_case
from coverslip.images.photo import read_photo
from coverslip.images.squares import Framing, Squares, cut_squares
from coverslip.images.steps import Steps
from coverslip.inference.card import FieldCard
from coverslip.inference.classifier import Answer
from coverslip.inference.descriptions import Description
from coverslip.inference.network import CLASSIFIER_OUTPUTS, Network
from coverslip.inference.profiles import Profile
from coverslip.metrics.classification import Classified
from coverslip.training import export
from coverslip.training.augment import random_turn, rephotograph, warped
from coverslip.training.crops import CACHE_BYTES
from coverslip.training.field_tuning import HeldOutField, tuned
from coverslip.training.job import Job
from coverslip.training.material import in_colour
from coverslip.training.recipes.base import Classifier, FieldSettings, Recipe
from coverslip.training.specimen import profiles_of

_MOST_VALIDATED = 400  # validation images behind the curves. The thresholds use all of them.
_MOST_OF_A_FOLD = 60
_MOST_DESCRIBED = 300
_LARGEST_CUT_OUT = 512  # pixels. Smaller images, each of its own size, are taken to show one cell.


@dataclass(frozen=True, eq=False)
class Patch:
    pixels: np.ndarray
    label: int


class ClassifyTask:
    outputs = export.Outputs(CLASSIFIER_OUTPUTS, {}, export.class_gaps, makes_choices=True)

    def __init__(self, job: Job, recipe: Recipe) -> None:
        settings: FieldSettings = recipe.settings
        self.job = job
        self.side = settings.side
        self._settings = settings
        others = settings.other_specimens
        self._others = open_case(Path(others), subfolders=True).photographs if others else []
        self._piece = recipe.piece if isinstance(recipe, Classifier) else None
        self.framing = _framing(job, settings)
        self.labels = self._labels_of(job.train)
        covered = np.array([self._squares_in(sample) for sample in job.train])
        self.examples_per_epoch = float(covered.sum())
        self.squares = functools.lru_cache(max(2, int(CACHE_BYTES / (4 * self.side**2 * covered.mean()))))(self._cut)
        odds = covered / np.bincount(self.labels, covered)[self.labels] ** settings.balance
        self._odds = np.cumsum(odds / odds.sum())

    def example(self, rng: np.random.Generator) -> Patch:
        index = int(np.searchsorted(self._odds, rng.random() * self._odds[-1]))
        squares = self.squares(self.job.train[index]).pixels
        square = squares[rng.integers(len(squares))]
        return Patch(self.augmented(square, rng, self._piece), int(self.labels[index]))

    def augmented(self, pixels: np.ndarray, rng: np.random.Generator, piece: int | None = None) -> np.ndarray:
        """`piece` is the side of what is cut from anywhere in the square. By default all of it is shown."""
        piece = min(piece or self.side, self.side)
        turn = random_turn(self._settings, rng)
        middle = np.full(2, self.side / 2)
        play = max(self._settings.shift * self.side, (self.side - piece) / 2)
        shift = piece / 2 - turn @ middle + rng.uniform(-1, 1, 2) * play
        moved = warped(pixels, turn, shift, (piece, piece), mirrored=not self.framing.whole)
        return rephotograph(moved, self._settings, rng)

    def validate(self, network: Network) -> dict[str, float]:
        samples = _some(self.job.valid, _MOST_OF_A_FOLD if self.job.folds else _MOST_VALIDATED)
        if not samples:
            return {}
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
        return [self.squares(sample).pixels[0] for sample in _some(self.job.valid or self.job.train, 8)]

    def profiles(self, network: Network) -> list[Profile]:
        """Against other specimens, every field comes with a changed copy, so that a stain's colour does not decide."""
        samples = _some(self.job.train + self.job.valid, _MOST_DESCRIBED)

        def described(squares: Squares, seed: int) -> list[Description]:
            looks = [squares.few]
            if self._others:
                rng = np.random.default_rng(seed)
                looks.append(replace(looks[0], pixels=np.stack([self.augmented(one, rng) for one in looks[0].pixels])))
            descriptions = (Answer.of(network, look, self.job.assay).description for look in looks)
            return [description for description in descriptions if description]

        def of_other(row: int) -> list[Description]:
            header = self._others[row].headers()[0]
            photo = self._others[row].read(header, 4 * self.framing.network_pixels(header.width, header.height, None))
            return described(cut_squares(photo, self.framing), row)

        own = list(each(lambda row: described(self.squares(samples[row]), row), range(len(samples)), "", silent))
        groups = [sample.group or sample.file for sample, looks in zip(samples, own, strict=True) for _ in looks]
        foreign = each(of_other, range(len(self._others)), "", silent)
        return profiles_of(list(chain.from_iterable(own)), groups, list(chain.from_iterable(foreign)))

    def card(self, network: Network, common: dict[str, Any]) -> FieldCard:
        return self.tuned_card([self.held_out(network)], common)

    def held_out(self, network: Network) -> list[HeldOutField]:
        valid = self.job.valid
        logits = each(lambda sample: self._logits(network, sample), valid, "", silent)
        return [HeldOutField(*entry) for entry in zip(valid, self._labels_of(valid).tolist(), logits, strict=True)]

    def tuned_card(self, folds: Sequence[Sequence[HeldOutField]], common: dict[str, Any]) -> FieldCard:
        return FieldCard(**common, preprocessing=self.framing, own_features=True, **tuned(folds, self.job.assay))

    def forget_images(self) -> None:
        self.squares.cache_clear()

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


def _some(samples: list[Sample], most: int) -> list[Sample]:
    return samples[:: math.ceil(len(samples) / most) or 1]


def _framing(job: Job, settings: FieldSettings) -> Framing:
    samples = job.train + job.valid if job.folds else job.train  # every fold must see the images in one way
    (width, height), usual = Counter((s.header.width, s.header.height) for s in samples).most_common(1)[0]
    regions = any(len(sample.findings) for sample in samples)
    small = np.median([min(s.header.width, s.header.height) for s in samples]) < _LARGEST_CUT_OUT
    cut_outs = bool(not regions and small and usual < len(samples) / 2)
    whole = cut_outs if settings.whole is None else settings.whole
    patch = settings.patch or (settings.side if regions else None)
    return Framing(
        field_width=width,
        field_height=height,
        mpp=job.mpp,
        mpp_estimated=job.mpp_estimated,
        colour=in_colour(samples),
        side=settings.side,
        patch=patch if patch and patch < min(width, height) and not whole else None,
        whole=whole,
        compressed=sum(s.path.suffix.lower() in (".jpg", ".jpeg") for s in samples) > len(samples) / 2,
        steps=Steps(**settings.model_dump(include=set(Steps.model_fields))),
    )
