"""Labelled images, brought to one scale for a network."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from coverslip.core import geometry
from coverslip.core.findings import Findings
from coverslip.datasets.dataset import Sample
from coverslip.images.illumination import has_colour
from coverslip.images.photo import read_photo
from coverslip.images.prepare import Preprocessing, View, prepare

_TYPICAL_SIDE = 40  # network pixels across the median object
_SMALLEST_SIDE = 20  # and at least this across the median object of the smallest common class
_COMMON = 20


@dataclass(frozen=True, eq=False)
class Material:
    preprocessing: Preprocessing
    point_side: float  # the box that a point label is taught as, in training pixels
    largest_object: float  # in network pixels
    _pixel_for_pixel: set[tuple[int, int]]  # the image sizes that are not one field

    @classmethod
    def of(
        cls,
        samples: Sequence[Sample],
        point_radius: float,
        zoom_for: Callable[[int, int], float | None],
        mpp: float | None,
        mpp_estimated: bool = False,
    ) -> "Material":
        """`zoom_for` is given a typical image's width and height. If it gives None, the labels' sizes decide."""
        by_size = defaultdict(list)
        for sample in samples:
            by_size[sample.header.width, sample.header.height].append(sample)
        usual = max(by_size, key=lambda size: sum(len(sample.findings) for sample in by_size[size]))
        colour = in_colour([sample for sample in samples if len(sample.findings)])
        field = Preprocessing(
            field_width=usual[0], field_height=usual[1], zoom=1, mpp=mpp, mpp_estimated=mpp_estimated, colour=colour
        )

        # An image of another size is the same field on another camera, or another area on the same
        # camera. The size of its objects tells which.
        usual_side = _median_side(by_size[usual])
        pixel_for_pixel = {(s.header.width, s.header.height) for s in samples if s.header.window}
        for size, members in by_size.items():
            ratio = math.log(_median_side(members) / usual_side)
            if abs(ratio) < abs(ratio - math.log(field.scale_of_field(*size))):
                pixel_for_pixel.add(size)
        material = cls(field, 2 * point_radius if math.isnan(usual_side) else usual_side, 0, pixel_for_pixel)

        sides = np.concatenate([geometry.sizes(material.taught(s).boxes) / material.scale(s) for s in samples])
        labels = np.concatenate([sample.findings.labels for sample in samples])
        zoom = zoom_for(*usual) or _zoom_for(np.sqrt(sides.prod(axis=1)), labels)
        largest = round(float(np.percentile(sides.max(axis=1), 99.5)) * zoom, 1)
        return replace(material, preprocessing=field.model_copy(update={"zoom": zoom}), largest_object=largest)

    def finer(self, factor: float) -> "Material":
        """For a network that sees everything `factor` times as large."""
        preprocessing = self.preprocessing.model_copy(update={"zoom": self.preprocessing.zoom * factor})
        return replace(self, preprocessing=preprocessing, largest_object=self.largest_object * factor)

    def scale(self, sample: Sample) -> float:
        size = sample.header.width, sample.header.height
        return 1 if size in self._pixel_for_pixel else self.preprocessing.scale_of_field(*size)

    def network_pixels(self, sample: Sample) -> float:
        return sample.header.width * sample.header.height * (self.preprocessing.zoom / self.scale(sample)) ** 2

    def view(self, sample: Sample) -> View:
        photo = read_photo(sample.path, sample.header, 4 * self.network_pixels(sample))
        return prepare(photo, self.preprocessing, 1 if (photo.width, photo.height) in self._pixel_for_pixel else None)

    def taught(self, sample: Sample, outlined: bool = False) -> Findings:
        """The sample's labels, each with a box, and with their outlines only if asked."""
        found = sample.findings
        nominal = geometry.around(found.centers, np.full((len(found), 2), self.point_side * self.scale(sample)))
        boxes = np.where(found.is_point[:, None], nominal, found.boxes)
        return replace(found, boxes=boxes, outlines=found.outlines if outlined else None)


def in_colour(samples: Sequence[Sample]) -> bool:
    some = samples[:: math.ceil(len(samples) / 8)]
    return all(has_colour(read_photo(sample.path, sample.header, 256 * 256).pixels) for sample in some)


def _median_side(samples: Sequence[Sample]) -> float:
    areas = np.concatenate([geometry.areas(sample.findings.boxes) for sample in samples])
    return float(np.sqrt(np.median(areas[areas > 0]))) if areas.any() else math.nan


def _zoom_for(sides: np.ndarray, labels: np.ndarray) -> float:
    common = np.flatnonzero(np.bincount(labels) >= _COMMON)
    smallest = min((np.median(sides[labels == label]) for label in common), default=np.inf)
    return round(float(min(1, max(_TYPICAL_SIDE / np.median(sides), _SMALLEST_SIDE / smallest))), 3)
