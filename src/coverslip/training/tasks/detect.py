"""Training a network that finds objects."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from coverslip.core import geometry
from coverslip.core.findings import Findings
from coverslip.datasets.dataset import Sample
from coverslip.inference.card import Decoding, ObjectCard
from coverslip.inference.detector import Detector, padded
from coverslip.inference.network import OUTPUTS, Network
from coverslip.inference.profiles import Profile
from coverslip.training import export
from coverslip.training.augment import UNCHANGED
from coverslip.training.crops import Crop, Cropper, Cropping
from coverslip.training.doubtful import with_doubtful
from coverslip.training.job import Job
from coverslip.training.material import Material
from coverslip.training.profiling import profile_of
from coverslip.training.recipes.base import Finder
from coverslip.training.tuning import Evidence, Platt
from coverslip.training.validation import HeldOut, figures, found_in, held_out, remembering

_MOST_VALIDATED = 200  # validation images behind the curves. The thresholds use all of them.
_MOST_OF_A_FOLD = 30
_MOST_LOSS_BATCHES = 8


class DetectTask:
    OUTLINED = False  # whether the examples keep their outlines
    outputs = export.Outputs(OUTPUTS["detect"], {1: "n"}, export.object_gaps, makes_choices=False)

    def __init__(self, job: Job, recipe: Finder) -> None:
        self._job = job
        self._recipe = recipe
        sized_by = job.train + job.valid if job.folds else job.train  # every fold must see the images at one size
        material = Material.of(sized_by, job.assay.point_radius, recipe.zoom, job.mpp, job.mpp_estimated)
        self.material = material
        taught = [material.taught(sample) for sample in job.train]
        zooms = [material.preprocessing.zoom / material.scale(sample) for sample in job.train]
        recipe.study(np.concatenate([geometry.sizes(t.boxes) * zoom for t, zoom in zip(taught, zooms, strict=True)]))
        labels = [material.taught(sample, outlined=self.OUTLINED) for sample in job.train]
        self.taught = with_doubtful(job.train, labels, zooms, recipe.doubtful)
        self._cropper = self._cropper_of(job.train, self.taught, recipe.settings)
        self.source = self._cropper.view
        self.magnified_example = self._cropper.magnified
        self.forget_images = self._cropper.forget
        self.examples_per_epoch = self._cropper.crops_per_epoch
        self.side = recipe.tile
        self._decoding = Decoding(
            largest_object=material.largest_object, tile=recipe.tile, most_objects=recipe.most_objects
        )
        labelled_first = sorted(job.valid, key=lambda sample: not len(sample.findings))
        most = _MOST_OF_A_FOLD if job.folds else _MOST_VALIDATED
        self._for_curves = labelled_first[:: math.ceil(len(job.valid) / most) or 1]

    def example(self, rng: np.random.Generator) -> Crop:
        return self._cropper(rng)

    def validate(self, network: Network) -> dict[str, float]:
        if not self._for_curves:
            return {}
        assay = self._job.assay
        answers = len(self.outputs.names)  # a two-stage finder has more
        detector = Detector(lambda images: network(images)[:answers], assay.class_names, self._decoding)
        found = [found_in(sample, self.material.view(sample), detector, assay) for sample in self._for_curves]
        return figures(found, self._for_curves, assay)

    def examples_for_losses(self) -> list[Crop]:
        """They are cut as training pieces are, so that the two sets of losses can be compared."""
        if not any(len(sample.findings) for sample in self._for_curves):
            return []
        settings = self._recipe.settings
        plain = settings.model_copy(update={**UNCHANGED, "paste": 0, "mosaic": 0})
        labels = [self.material.taught(sample, outlined=self.OUTLINED) for sample in self._for_curves]
        cropper = self._cropper_of(self._for_curves, labels, plain)
        batches = min(math.ceil(cropper.crops_per_epoch / settings.batch), _MOST_LOSS_BATCHES)
        rng = np.random.default_rng(0)
        return [cropper(rng) for _ in range(batches * settings.batch)]

    def probes(self) -> list[np.ndarray]:
        side = self.side or 768
        samples = (self._for_curves or self._job.train)[:3]
        return [padded(self.material.view(sample).pixels[:side, :side], self.side) for sample in samples]

    def profiles(self, network: Network) -> list[Profile]:
        field_pixels = self.material.preprocessing.network_pixels
        return profile_of(self._job.train + self._job.valid, lambda s: self.material.view(s).pixels, field_pixels)

    def card(self, network: Network, common: dict[str, Any]) -> ObjectCard:
        return self.tuned_card([self.held_out(network)], common)

    def held_out(self, network: Network) -> list[HeldOut]:
        """What the network finds in the job's validation images."""
        assay = self._job.assay
        once = remembering(network)

        def detector(overlap: float) -> Detector:
            return Detector(once, assay.class_names, self._decoding.model_copy(update={"overlap": overlap}))

        return held_out(self._job.valid, self.material, assay, detector)

    def tuned_card(self, folds: Sequence[Sequence[HeldOut]], common: dict[str, Any]) -> ObjectCard:
        evidence = Evidence.of(folds, self._job.assay, Platt.of)
        tuning = evidence.tuning
        decoding = self._decoding.model_copy(update={"overlap": tuning.overlap, **asdict(tuning.calibration)})
        return ObjectCard(**common, preprocessing=self.material.preprocessing, decoding=decoding, **evidence.for_card())

    def _cropper_of(self, samples: Sequence[Sample], labels: Sequence[Findings], settings: Cropping) -> Cropper:
        finer = self.material.finer(self._recipe.OVERSAMPLING)
        return Cropper(
            labels,
            lambda index: finer.view(samples[index]),
            np.array([self.material.network_pixels(sample) for sample in samples]),
            settings,
            [sample.ignored for sample in samples],
            self._recipe.OVERSAMPLING,
        )
