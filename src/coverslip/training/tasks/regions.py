"""Training a network that maps regions."""

import functools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from coverslip.core.progress import silent
from coverslip.datasets.dataset import Sample
from coverslip.files.parallel import each
from coverslip.images.photo import read_photo
from coverslip.images.prepare import Preprocessing, View
from coverslip.inference.card import AreaQuality, RegionCard, RegionQuality
from coverslip.inference.descriptions import Description
from coverslip.inference.detector import padded
from coverslip.inference.mapping import classes_in
from coverslip.inference.network import OUTPUTS, Network
from coverslip.inference.profiles import Profile
from coverslip.inference.region_model import view_of
from coverslip.metrics import areas
from coverslip.metrics.bootstrap import plain
from coverslip.training import export
from coverslip.training.job import Job
from coverslip.training.map_crops import IGNORED, MapCrop
from coverslip.training.material import in_colour
from coverslip.training.recipes.mapper import Mapper

_FIELD_SIDE = 384  # network pixels, unless the recipe is given a zoom
_OVERSAMPLING = 1.5  # so that an enlarged example is still sharp
_THRESHOLD = 0.5
_KEPT_IN_MEMORY = 1000  # images
_MOST_VALIDATED = 60
_MOST_DESCRIBED = 200
_CHANGED_COPIES = 2  # of each described image, as other labs might have it
_LEEWAY = 1.15


def _gaps(exported: Sequence[np.ndarray], trained: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([[np.abs(exported[0] - trained[0]).max(), 0]])


class RegionTask:
    outputs = export.Outputs(OUTPUTS["regions"], {1: "rows", 2: "columns"}, _gaps, makes_choices=False)
    side = None

    def __init__(self, job: Job, recipe: Mapper) -> None:
        self._job = job
        self._settings = recipe.settings
        self._preprocessing = _preprocessing(job, recipe.settings.zoom)
        self._source = functools.lru_cache(_KEPT_IN_MEMORY)(self._read_source)
        self._whole = functools.lru_cache(_MOST_VALIDATED)(lambda sample: MapCrop.of(sample, self._view(sample)))
        pixels = np.array([self._network_pixels(sample) for sample in job.train])
        self._chances = pixels / pixels.sum()
        self.examples_per_epoch = float(pixels.sum()) / recipe.settings.crop**2
        self._for_curves = job.valid[:: math.ceil(len(job.valid) / _MOST_VALIDATED)]

    def example(self, rng: np.random.Generator) -> MapCrop:
        source, zoom = self._source(self._job.train[rng.choice(len(self._chances), p=self._chances)])
        return source.augmented(zoom, self._settings, rng)

    def examples_for_losses(self) -> list[MapCrop]:
        side = self._settings.crop
        middles = []
        for whole in map(self._whole, self._for_curves):
            top, left = np.maximum(np.subtract(whole.numbers.shape, side) // 2, 0)
            numbers = whole.numbers[top : top + side, left : left + side]
            numbers = np.pad(numbers, [(0, side - length) for length in numbers.shape], constant_values=IGNORED)
            middles.append(MapCrop(padded(whole.pixels[top : top + side, left : left + side], side), numbers))
        return middles

    def validate(self, network: Network) -> dict[str, float]:
        measured = areas.mean_measures(self._areas(network, self._for_curves))
        return {"IoU": float(np.nan_to_num(measured["iou"]))}

    def probes(self) -> list[np.ndarray]:
        return [padded(self._whole(sample).pixels) for sample in self._for_curves[:3]]

    def profiles(self, network: Network) -> list[Profile]:
        """Of the fields, and of copies in other stains and at other scales, which the network has learnt too."""
        samples = self._job.train + self._job.valid
        field_pixels = self._preprocessing.network_pixels
        copying = self._settings.model_copy(update={"crop": round(math.sqrt(field_pixels)), "hue": 0})
        descriptions = []
        groups = []
        for row, sample in enumerate(samples[:: math.ceil(len(samples) / _MOST_DESCRIBED)]):
            rng = np.random.default_rng(row)
            source, zoom = self._source(sample)
            copies = [source.augmented(zoom, copying, rng).pixels for _ in range(_CHANGED_COPIES)]
            for pixels in self._view(sample).pixels, *copies:
                if description := Description.by_shared_network(pixels, field_pixels):
                    descriptions.append(description)
                    groups.append(sample.group or sample.file)
        profile = Profile.of(descriptions, groups)
        return [replace(profile, leeway=_LEEWAY)] if profile else []

    def card(self, network: Network, common: dict[str, Any]) -> RegionCard:
        valid = self._job.valid
        names = self._job.assay.class_names
        table = self._areas(network, valid)
        examples = np.sum([sample.findings.counts() for sample in valid], axis=0).tolist()
        classes = {}
        for name, count, row in zip(names, examples, table, strict=True):
            figures = {key: plain(value) for key, value in areas.measures(row).items()}
            classes[name] = AreaQuality(examples=count, **figures)
        iou = plain(areas.mean_measures(table)["iou"])
        return RegionCard(
            **common,
            preprocessing=self._preprocessing,
            thresholds=dict.fromkeys(names, _THRESHOLD),
            quality=RegionQuality(split="valid", images=len(valid), classes=classes, iou=iou),
        )

    def _areas(self, network: Network, samples: Sequence[Sample]) -> np.ndarray:
        """As `metrics.areas` has them, but counted in the network's pixels, which is quicker."""
        classes = len(self._job.assay.classes)
        numbers = np.arange(1, classes + 1)[:, None]

        def of_one(sample: Sample) -> np.ndarray:
            whole = self._whole(sample)
            judged = whole.numbers != IGNORED
            found = classes_in(whole.pixels, network, [_THRESHOLD] * classes)[judged] == numbers
            labelled = whole.numbers[judged] == numbers
            return np.sum([found & labelled, found, labelled], axis=2).T / judged.size

        return np.sum(list(each(of_one, samples, "", silent)), axis=0)

    def _network_pixels(self, sample: Sample) -> float:
        own = sample.header.width * sample.header.height
        if sample.header.window:
            return own * self._preprocessing.zoom**2
        return min(own, self._preprocessing.network_pixels)

    def _view(self, sample: Sample, finer: float = 1) -> View:
        """A window of a slide is taken pixel for pixel."""
        photo = read_photo(sample.path, sample.header, 4 * finer**2 * self._network_pixels(sample))
        preprocessing = self._preprocessing.model_copy(update={"zoom": self._preprocessing.zoom * finer})
        return view_of(photo, preprocessing, 1 if sample.header.window else None)

    def _read_source(self, sample: Sample) -> tuple[MapCrop, float]:
        """All of an image, as sharp as examples need it, and the network's pixels per pixel of that."""
        sharpest = math.sqrt(sample.header.width * sample.header.height / self._network_pixels(sample))
        finer = min(_OVERSAMPLING, sharpest)
        return MapCrop.of(sample, self._view(sample, finer)), 1 / finer


def _preprocessing(job: Job, zoom: float | None) -> Preprocessing:
    """The usual field is the size of image that has the most pixels in all."""
    pixels: Counter[tuple[int, int]] = Counter()
    for sample in job.train:
        pixels[sample.header.width, sample.header.height] += sample.header.width * sample.header.height
    [((width, height), _)] = pixels.most_common(1)
    return Preprocessing(
        field_width=width,
        field_height=height,
        zoom=zoom or round(min(1, _FIELD_SIDE / math.sqrt(width * height)), 3),
        mpp=job.mpp,
        mpp_estimated=job.mpp_estimated,
        colour=in_colour(job.train),
    )
