"""`fitness.npz`: what a model's own fields are like, by which it knows a blurred field or another specimen."""

from __future__ import annotations

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path

import numpy as np

from coverslip.inference.descriptions import Description
from coverslip.inference.graphs import damaged_model

FITNESS = "fitness.npz"

_DIRECTIONS = 40
_FEWEST_FIELDS = 8
_FOLDS = 5
_FOCUS_MARGIN = 0.72  # of the sharpness of the softest training fields
_USUAL = 94  # percent of held-out fields lie within the limit. More do, once the cloud is made of all fields.
_PLAINLY_OTHER = 2  # the log odds of another specimen that take up all of the leeway
_LEAST_REACH = 1.3  # times the median distance, for fields that are all much alike


@dataclass(frozen=True, eq=False)
class Profile:
    """What one set of training fields was like."""

    mean: np.ndarray
    deviation: np.ndarray
    directions: np.ndarray  # in which the fields vary most, each shrunk to undo that
    farthest: float = np.inf
    softest: float = 0
    leeway: float = 1  # how many times as far one odd field may lie, in a case whose others are familiar
    # Weights and then a constant, whose sum is the log odds of another specimen. Empty if the model was shown none.
    boundary: np.ndarray = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of(cls, descriptions: Sequence[Description], groups: Sequence[str | None]) -> Profile | None:
        """Its limits come from how far each patient's fields lie from those of the others. None with too few."""
        if len(descriptions) < _FEWEST_FIELDS:
            return None
        described = np.array([description.features for description in descriptions])
        names = [group or str(row) for row, group in enumerate(groups)]
        folds = np.unique(names if len(set(names)) > 1 else range(len(names)), return_inverse=True)[1] % _FOLDS
        apart = np.concatenate([cls._cloud(described[folds != f]).distance(described[folds == f]) for f in set(folds)])
        whole = cls._cloud(described)
        softest = np.percentile([description.sharpness for description in descriptions], 3)
        farthest = max(np.percentile(apart, _USUAL), _LEAST_REACH * np.median(apart)) * (1 + 2 / len(apart))
        return cls(whole.mean, whole.deviation, whole.directions, float(farthest), float(_FOCUS_MARGIN * softest))

    @classmethod
    def _cloud(cls, described: np.ndarray) -> Profile:
        mean = described.mean(axis=0)
        deviation = described.std(axis=0)
        deviation = deviation + 0.1 * np.median(deviation) + 1e-3
        _, lengths, directions = np.linalg.svd((described - mean) / deviation, full_matrices=False)
        variances = lengths**2 / len(described)
        rest = max(variances[_DIRECTIONS:].sum() / len(mean), 0.1)
        shrink = np.sqrt(variances / (variances + rest))[:_DIRECTIONS, None]
        return cls(mean, deviation, directions[:_DIRECTIONS] * shrink)

    def strangeness(self, features: np.ndarray) -> float:
        """Up to 1 for a field among the model's own."""
        beyond_own = float(self.distance(features) / self.farthest)
        if not len(self.boundary):
            return beyond_own
        log_odds = float(features @ self.boundary[:-1] + self.boundary[-1])
        return max(beyond_own, 1 + (self.leeway - 1) * log_odds / _PLAINLY_OTHER)

    def distance(self, described: np.ndarray) -> np.ndarray:
        """Mahalanobis', up to a factor."""
        standard = (described - self.mean) / self.deviation
        along = np.einsum("...f,df->...d", standard, self.directions)
        return np.sqrt(np.maximum((standard**2).sum(axis=-1) - (along**2).sum(axis=-1), 0))


def write_profiles(profiles: Sequence[Profile], folder: Path) -> None:
    arrays = {
        f"{i}.{key}": np.float32(value) for i, profile in enumerate(profiles) for key, value in vars(profile).items()
    }
    np.savez_compressed(folder / FITNESS, allow_pickle=False, **arrays)


def read_profiles(folder: Path) -> list[Profile]:
    """Format 1 has no `leeway` or `boundary`."""
    keys = [attribute.name for attribute in fields(Profile)]
    try:
        with np.load(folder / FITNESS, allow_pickle=False) as stored:
            numbers = range(sum(name.endswith(".mean") for name in stored))
            return [Profile(**{key: stored[f"{i}.{key}"] for key in keys if f"{i}.{key}" in stored}) for i in numbers]
    except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise damaged_model(folder, f"{FITNESS} is missing, or cannot be read") from error
