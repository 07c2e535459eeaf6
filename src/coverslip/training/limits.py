"""Finds the limits of a finished two-stage model: what its own specimen looks like, and which stains it can read."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from coverslip.core.progress import silent
from coverslip.datasets.dataset import Sample
from coverslip.files.parallel import each
from coverslip.files.shipped import CARD
from coverslip.images.photo import read_photo
from coverslip.images.prepare import View
from coverslip.images.sources import Source
from coverslip.images.stain import StainChange, StainRange
from coverslip.inference.card import Stains
from coverslip.inference.model import Model
from coverslip.inference.object_model import ObjectModel
from coverslip.inference.options import Options
from coverslip.inference.profiles import write_profiles
from coverslip.inference.storage import load_model
from coverslip.metrics.detection import Judged
from coverslip.training.specimen import specimen_of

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
    folder: Path,
    samples: Sequence[Sample],
    scale_of: Callable[[Sample], float],
    parent: Model | None,
    others: Sequence[Source] = (),
) -> None:
    """`folder` has the model but for its `fitness.npz`. `samples` are what it learnt from, and `others` are not."""
    inherited = parent.profiles if parent else []
    write_profiles(inherited, folder)
    model = load_model(folder)
    assert isinstance(model, ObjectModel)

    def view_of(sample: Sample) -> View:
        scale = scale_of(sample)
        photo = read_photo(sample.path, sample.header, model.pixels_needed(sample.header, scale))
        return model.view(photo, Options(model.assay, scale))

    profiles, stains = specimen_of(model, samples, view_of, others)
    write_profiles(profiles + inherited, folder)
    if stains and model.card.preprocessing.colour:
        labelled = [sample for sample in samples if len(sample.findings)]
        tried = [(sample, view_of(sample)) for sample in labelled[:: math.ceil(len(labelled) / _MOST_TRIED)]]
        measured = _readable(StainRange.of(stains, _OWN_STAINS), model, tried)
        card = model.card.model_copy(update={"stains": Stains(usual=StainRange.of(stains, 50), measured=measured)})
        (folder / CARD).write_text(card.model_dump_json(indent=1), encoding="utf-8")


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
