"""Whether a field is fit for a model: lit, in focus, and like the fields that it learnt from.

Likeness is judged by one small ImageNet network that all models share. It describes a field by the mean
of its features over the stained parts, and a model keeps the cloud of its own fields' descriptions.
"""

from __future__ import annotations

import functools
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from coverslip.core.errors import CoverslipError
from coverslip.core.field import Reason
from coverslip.images import quality
from coverslip.images.illumination import GLASS
from coverslip.inference.network import Network

FITNESS = "fitness.npz"

_LARGEST = 640  # side of the part of an image that is judged, in network pixels
_DESCRIBED_PIXELS = 256 * 192  # of one field
_CELL = 16
_LEAST_STAINED = 0.01  # share of a field. With less, there is nothing to tell focus or likeness by.
_DIRECTIONS = 40
_FEWEST_FIELDS = 8
_FOLDS = 5
_FOCUS_MARGIN = 0.72  # of the sharpness of the softest training fields
_USUAL = 94  # percent of held-out fields lie within the limit. More do, once the cloud is made of all fields.
_LEAST_REACH = 1.3  # times the median distance, for fields that are all much alike


@dataclass(frozen=True, eq=False)
class Glance:
    sharpness: float
    description: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray, field_pixels: float) -> Glance | None:
        """`pixels` are as a model's network sees them, with `field_pixels` to a field. None if nearly empty."""
        pixels = _busiest_part(pixels)
        if (stained := quality.stained(pixels)).mean() < _LEAST_STAINED:
            return None
        zoom = min(1, np.sqrt(_DESCRIBED_PIXELS / field_pixels))
        cells = np.maximum(np.rint(np.array(pixels.shape[1::-1]) * zoom / _CELL), 2).astype(int)
        [[features]] = _describer()(cv2.resize(pixels, _CELL * cells, interpolation=cv2.INTER_AREA)[None])
        weights = cv2.resize(stained.astype(np.float32), cells, interpolation=cv2.INTER_AREA).ravel()
        return cls(
            quality.sharpness(pixels),
            np.einsum("cn,n->c", features.reshape(len(features), -1), weights / weights.sum()),
        )


@dataclass(frozen=True, eq=False)
class Profile:
    """What one set of training fields was like."""

    mean: np.ndarray
    deviation: np.ndarray
    directions: np.ndarray  # in which the fields vary most, each shrunk to undo that
    farthest: float = np.inf
    softest: float = 0

    @classmethod
    def of(cls, glances: Sequence[Glance], groups: Sequence[str | None]) -> Profile | None:
        """Its limits come from how far each patient's fields lie from those of the others. None with too few."""
        if len(glances) < _FEWEST_FIELDS:
            return None
        described = np.array([glance.description for glance in glances])
        names = [group or str(row) for row, group in enumerate(groups)]
        folds = np.unique(names if len(set(names)) > 1 else range(len(names)), return_inverse=True)[1] % _FOLDS
        apart = np.concatenate([cls._cloud(described[folds != f]).distance(described[folds == f]) for f in set(folds)])
        whole, softest = cls._cloud(described), np.percentile([glance.sharpness for glance in glances], 3)
        farthest = max(np.percentile(apart, _USUAL), _LEAST_REACH * np.median(apart)) * (1 + 2 / len(apart))
        return cls(whole.mean, whole.deviation, whole.directions, float(farthest), float(_FOCUS_MARGIN * softest))

    @classmethod
    def _cloud(cls, described: np.ndarray) -> Profile:
        mean, deviation = described.mean(axis=0), described.std(axis=0)
        deviation = deviation + 0.1 * np.median(deviation) + 1e-3
        _, lengths, directions = np.linalg.svd((described - mean) / deviation, full_matrices=False)
        variances = lengths**2 / len(described)
        rest = max(variances[_DIRECTIONS:].sum() / len(mean), 0.1)
        shrink = np.sqrt(variances / (variances + rest))[:_DIRECTIONS, None]
        return cls(mean, deviation, directions[:_DIRECTIONS] * shrink)

    def distance(self, described: np.ndarray) -> np.ndarray:
        """Mahalanobis', up to a factor."""
        standard = (described - self.mean) / self.deviation
        along = np.einsum("...f,df->...d", standard, self.directions)
        return np.sqrt(np.maximum((standard**2).sum(axis=-1) - (along**2).sum(axis=-1), 0))


def unfit_because(pixels: np.ndarray, field_pixels: float, profiles: Sequence[Profile]) -> Reason | None:
    """A model that was trained on from another has a profile from each, and a field need fit only one."""
    if not (glance := profiles and Glance.of(pixels, field_pixels)):
        return Reason.BLANK if quality.is_blank(_busiest_part(pixels)) else None
    if all(glance.sharpness < profile.softest for profile in profiles):
        return Reason.BLURRED
    unlike = all(profile.distance(glance.description) > profile.farthest for profile in profiles)
    return Reason.OTHER_SPECIMEN if unlike else None


def write_profiles(profiles: Sequence[Profile], folder: Path) -> None:
    arrays = {
        f"{i}.{key}": np.float32(value) for i, profile in enumerate(profiles) for key, value in vars(profile).items()
    }
    np.savez_compressed(folder / FITNESS, allow_pickle=False, **arrays)


def read_profiles(folder: Path) -> list[Profile]:
    if not (folder / FITNESS).exists():
        return []
    try:
        with np.load(folder / FITNESS, allow_pickle=False) as stored:
            keys = list(Profile.__dataclass_fields__)
            return [Profile(*(stored[f"{i}.{key}"] for key in keys)) for i in range(len(stored) // len(keys))]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise CoverslipError(f"{folder / FITNESS} is damaged. Copy the model's whole folder again.") from error


def _busiest_part(pixels: np.ndarray) -> np.ndarray:
    """Of an image that spans many fields, the most stained stretch."""
    height, width = pixels.shape[:2]
    if height * width <= 2 * _LARGEST**2:
        return pixels
    parts = (
        pixels[y : y + _LARGEST, x : x + _LARGEST]
        for y in range(0, height, _LARGEST)
        for x in range(0, width, _LARGEST)
    )
    return max(parts, key=lambda part: (GLASS - part[::4, ::4].astype(int)).sum())


@functools.cache
def _describer() -> Network:
    from coverslip.inference.runtime import OnnxNetwork

    return OnnxNetwork(Path(__file__).with_name("likeness.onnx").read_bytes())
