"""Training a network that finds objects."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from coverslip.core import geometry
from coverslip.inference.card import Decoding, ObjectCard
from coverslip.inference.detector import padded
from coverslip.inference.fitness import Profile
from coverslip.inference.network import OUTPUTS, Network
from coverslip.training import export
from coverslip.training.crops import OVERSAMPLING, Crop, Cropper
from coverslip.training.job import Job
from coverslip.training.material import Material
from coverslip.training.profiling import profile_of
from coverslip.training.recipes.base import Finder
from coverslip.training.tuning import Validation

_MOST_VALIDATED = 200  # validation images behind the curves. The thresholds use all of them.


class DetectTask:
    OUTLINED = False  # whether the examples keep their outlines
    outputs = export.Outputs(OUTPUTS["detect"], {1: "n"}, export.object_gaps, makes_choices=False)

    def __init__(self, job: Job, recipe: Finder) -> None:
        self._job = job
        self._material = material = Material.of(job.train, job.assay.point_radius, recipe.zoom, job.mpp)
        taught = [material.taught(sample, outlined=self.OUTLINED) for sample in job.train]
        zooms = [material.preprocessing.zoom / material.scale(sample) for sample in job.train]
        recipe.study(np.concatenate([geometry.sizes(t.boxes) * zoom for t, zoom in zip(taught, zooms, strict=True)]))
        self._cropper = Cropper(
            taught,
            lambda index: material.view(job.train[index], OVERSAMPLING),
            np.array([material.network_pixels(sample) for sample in job.train]),
            recipe.settings,
        )
        self.examples_per_epoch, self.side = self._cropper.crops_per_epoch, recipe.tile
        decoding = Decoding(largest_object=material.largest_object, tile=recipe.tile, most_objects=recipe.most_objects)
        self._validation = Validation(job.valid, material, job.assay, decoding)
        labelled_first = sorted(job.valid, key=lambda sample: not len(sample.findings))
        self._for_curves = replace(
            self._validation, samples=labelled_first[:: math.ceil(len(job.valid) / _MOST_VALIDATED)]
        )

    def example(self, rng: np.random.Generator) -> Crop:
        return self._cropper(rng)

    def validate(self, network: Network) -> dict[str, float]:
        return self._for_curves.figures(self._for_curves.find(network))

    def probes(self) -> list[np.ndarray]:
        side = self.side or 768
        return [padded(self._material.view(s).pixels[:side, :side], self.side) for s in self._for_curves.samples[:3]]

    def profiles(self) -> list[Profile]:
        field_pixels = self._material.preprocessing.network_pixels
        return profile_of(self._job.train + self._job.valid, lambda s: self._material.view(s).pixels, field_pixels)

    def card(self, network: Network, common: dict[str, Any]) -> ObjectCard:
        return ObjectCard(**common, preprocessing=self._material.preprocessing, **self._validation.tune(network))
