"""Finds the limits of a finished two-stage model: what its own specimen looks like, and which stains it can read."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from coverslip.core.progress import silent
from coverslip.datasets.dataset import Sample
from coverslip.files.parallel import each
from coverslip.images.photo import read_photo
from coverslip.images.prepare import View
from coverslip.images.stain import Stain, StainChange, StainRange
from coverslip.inference.card import Stains
from coverslip.inference.descriptions import Description
from coverslip.inference.model import Model
from coverslip.inference.object_model import ObjectModel
from coverslip.inference.options import Options
from coverslip.inference.profiles import Profile, write_profiles
from coverslip.inference.storage import CARD, load_model
from coverslip.inference.two_stage import TwoStageDetector
from coverslip.metrics.detection import Judged

_MOST_DESCRIBED = 200  # fields
_CHANGED_COPIES = 2  # of each, in another stain and at another scale
_ANY_HUE = 0.4  # the share of the copies whose hue may be turned all the way
_LEEWAY = 1.15
_MOST_TRIED = 32  # fields that each change of stain is tried on
_OWN_STAINS = 90  # percent of the fields
_KEPT = 0.85  # of the F1 in the fields' own stain
_FEWEST_LABELS = 10  # of a class whose F1 is counted
_MORE_FALSE = 0.06  # per field, of a class whose false findings the assay limits
# Ever larger changes. The range ends before the first of each row that the model fails under.
_LADDERS: dict[str, tuple[list[float], list[float]]] = {
    "hue": ([-10, -20, -40], [10, 20, 40]),
    "saturation": ([0.7, 0.5, 0.35], [1.25, 1.6]),
    "density": ([0.75, 0.55], [1.3, 1.7]),
}


def write_limits(
    folder: Path, samples: Sequence[Sample], scale_of: Callable[[Sample], float], parent: Model | None
) -> None:
    """`folder` has the model but for its `fitness.npz`, and `samples` are what it learnt from."""
    inherited = parent.profiles if parent else []
    write_profiles(inherited, folder)
    model = load_model(folder)
    assert isinstance(model, ObjectModel)

    def view_of(sample: Sample) -> View:
        scale = scale_of(sample)
        photo = read_photo(sample.path, sample.header, model.pixels_needed(sample.header, scale))
        return model.view(photo, Options(model.assay, scale))

    some = samples[:: math.ceil(len(samples) / _MOST_DESCRIBED)]
    looks = list(each(lambda row: _Look.of(model, view_of(some[row]), row), range(len(some)), "", silent))
    write_profiles(_profile(looks, some) + inherited, folder)

    stains = [look.stain for look in looks if look.stain]
    if stains and model.card.preprocessing.colour:
        labelled = [sample for sample in samples if len(sample.findings)]
        tried = [(sample, view_of(sample)) for sample in labelled[:: math.ceil(len(labelled) / _MOST_TRIED)]]
        measured = _readable(StainRange.of(stains, _OWN_STAINS), model, tried)
        card = model.card.model_copy(update={"stains": Stains(usual=StainRange.of(stains, 50), measured=measured)})
        (folder / CARD).write_text(card.model_dump_json(indent=1), encoding="utf-8")


@dataclass(frozen=True, eq=False)
class _Look:
    stain: Stain | None
    descriptions: list[Description]  # of the field, and of copies as other labs might have it

    @classmethod
    def of(cls, model: ObjectModel, view: View, seed: int) -> "_Look":
        detector = model.detector
        assert isinstance(detector, TwoStageDetector)
        rng = np.random.default_rng(seed)
        copies = [view.pixels, *(_as_another_lab(view.pixels, rng) for _ in range(_CHANGED_COPIES))]
        described = [model.described(pixels, detector.untyped(pixels).features) for pixels in copies]
        return cls(Stain.of(view.pixels), [description for description in described if description])


def _as_another_lab(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    change = StainChange(
        hue=rng.uniform(-180, 180) if rng.random() < _ANY_HUE else rng.uniform(-40, 40),
        saturation=math.exp(rng.uniform(-0.9, 0.4)),
        density=math.exp(rng.uniform(-0.4, 0.4)),
    )
    zoom = math.exp(rng.uniform(-0.2, 0.35))
    height, width = pixels.shape[:2]
    soft = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.1, 1.6))
    return change(np.ascontiguousarray(cv2.resize(soft, None, fx=zoom, fy=zoom)[:height, :width]))


def _profile(looks: Sequence[_Look], samples: Sequence[Sample]) -> list[Profile]:
    descriptions = []
    groups = []
    for look, sample in zip(looks, samples, strict=True):
        descriptions += look.descriptions
        groups += [sample.group or sample.file] * len(look.descriptions)
    profile = Profile.of(descriptions, groups)
    return [replace(profile, leeway=_LEEWAY)] if profile else []


def _readable(own: StainRange, model: ObjectModel, tried: Sequence[tuple[Sample, View]]) -> StainRange:
    plain_f1, plain_false = _figures(model, tried, StainChange())

    def farthest(key: str, steps: Sequence[float]) -> float:
        passed = getattr(StainChange(), key)
        for step in steps:
            f1, false = _figures(model, tried, StainChange(**{key: step}))
            if f1 < _KEPT * plain_f1 or false > plain_false + _MORE_FALSE:
                break
            passed = step
        return passed

    lowest, highest = (
        StainChange(**{key: farthest(key, steps[end]) for key, steps in _LADDERS.items()}) for end in (0, 1)
    )
    return own.widened(lowest, highest)


def _figures(model: ObjectModel, tried: Sequence[tuple[Sample, View]], change: StainChange) -> tuple[float, float]:
    """The mean F1 of the classes that a report tells apart, and the false findings per field of the limited ones."""
    assay = model.assay
    groups = assay.groups or {name: [name] for name in assay.class_names}
    group_of = {name: group for group, names in groups.items() for name in names}

    def judge(entry: tuple[Sample, View]) -> Judged:
        sample, view = entry
        found = model.decide(model.detector(replace(view, pixels=change(view.pixels))))
        return Judged.of(found, found[found.counted], sample.findings, assay.point_radius, sample.ignored)

    judged = list(each(judge, tried, "", silent))
    limited = [entry.name for entry in assay.classes if entry.max_false_per_field is not None]
    false = 0
    for field in judged:
        false += field.counted.are([name for name in limited if name not in field.truth.names]).sum()
    grouped = [field.renamed(list(groups), group_of, assay.point_radius) for field in judged]
    labels = sum(field.truth.counts() for field in grouped)
    counted = sum(field.counted.counts() for field in grouped)
    right = sum(field.counted[field.counted.labels == field.true_labels].counts() for field in grouped)
    f1 = 2 * np.asarray(right) / np.maximum(np.add(labels, counted), 1)
    common = np.asarray(labels) >= min(_FEWEST_LABELS, np.max(labels))
    return float(f1[common].mean()), float(false / len(judged))
