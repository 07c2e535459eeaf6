"""A model that maps regions, such as tumour."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.core.regions import Box, Regions
from coverslip.images.illumination import whitened
from coverslip.images.photo import Header, Photo
from coverslip.images.prepare import SIDE_MULTIPLE, Preprocessing, View, prepare
from coverslip.images.preview import preview
from coverslip.images.survey import Survey
from coverslip.images.tissue import tissue_mask
from coverslip.inference.card import RegionCard
from coverslip.inference.descriptions import Description
from coverslip.inference.fitness import Appearance
from coverslip.inference.mapping import CONTEXT, classes_in, traced
from coverslip.inference.model import Model
from coverslip.inference.options import Options
from coverslip.inference.reading import Reading

Mapped = tuple[Regions, Appearance]
_WIDEST_CLEFT = np.ones((15, 15), np.uint8)  # in the network's pixels


@dataclass(frozen=True, eq=False, repr=False)
class RegionModel(Model):
    card: RegionCard

    def empty_field(self, file: str, width: int = 0, height: int = 0) -> Field:
        return Field(file, width, height, Findings.labelled(()))

    def read(self, field: Field, photo: Photo, options: Options, pictured: bool = True) -> Reading:
        view = view_of(photo, self.card.preprocessing, options.scale)
        regions, appearance = self.in_photo(photo, view, options.min_score)
        field = replace(
            field,
            regions=regions,
            preview=preview(photo.pixels) if pictured else b"",
            mpp=options.mpp or self._own_pixel_size(photo, options.scale),
        )
        return Reading(field, appearance)

    def in_photo(self, photo: Photo, view: View, min_score: float | None = None) -> Mapped:
        regions = self._mapped(view, (0, 0, photo.width, photo.height), min_score)
        return regions, self._appearance(photo.pixels, view.pixels)

    def in_slide(self, survey: Survey, box: Box, scale: float | None, min_score: float | None = None) -> Mapped:
        """The part `box` is read with its surroundings, and on one grid with all others, so that no seam shows."""
        zoom = self.zoom(scale)
        first, last = np.reshape(box, (2, 2)) * zoom
        slide_end = np.ceil(np.array([survey.slide.width, survey.slide.height]) * zoom)
        start = np.maximum((first - CONTEXT) // SIDE_MULTIPLE * SIDE_MULTIPLE, 0)
        end = np.minimum(np.ceil((last + CONTEXT) / SIDE_MULTIPLE) * SIDE_MULTIPLE, slide_end)
        width, height = (end - start).astype(int).tolist()
        raw = survey.slide.read((np.append(start, end) / zoom).tolist(), (width, height), survey.glass.tolist())
        view = View(whitened(raw, survey.glass), start / zoom, np.full(2, zoom), None)
        own = _window(view, box)
        return self._mapped(view, box, min_score), self._appearance(raw[own], view.pixels[own])

    def zoom(self, scale: float | None) -> float:
        return self.card.preprocessing.zoom / (scale or 1)

    def _mapped(self, view: View, box: Box, min_score: float | None) -> Regions:
        classes = self.assay.class_names
        thresholds = [self.card.thresholds[name] if min_score is None else min_score for name in classes]
        numbers = classes_in(view.pixels, self.network, thresholds)
        if view.lit is not None:
            numbers[view.lit == 0] = 0
        covered = tissue_mask(view.pixels) | numbers
        tissue = cv2.countNonZero(covered[_window(view, box)]) / view.zoom.prod()
        bare = cv2.morphologyEx((covered == 0).astype(np.uint8), cv2.MORPH_OPEN, _WIDEST_CLEFT)
        [glass] = traced(bare, ["glass"], view, box).values()
        return Regions(traced(numbers, classes, view, box), box, float(tissue), glass=glass)

    def _appearance(self, raw: np.ndarray, seen: np.ndarray) -> Appearance:
        description = Description.by_shared_network(seen, self.card.preprocessing.network_pixels)
        return self.appearance(raw, seen, description)

    def _own_pixel_size(self, photo: Photo, scale: float | None) -> float | None:
        """It holds at a given scale, or for a photograph like those of training. An estimate never gives microns."""
        trained = self.card.preprocessing
        as_trained = sorted([photo.width, photo.height]) == sorted([trained.field_width, trained.field_height])
        if not trained.mpp or trained.mpp_estimated or not (scale or as_trained):
            return None
        return trained.mpp / (scale or 1)

    def _network_pixels(self, header: Header, scale: float | None) -> float:
        if scale is None:
            return self.card.preprocessing.network_pixels
        return header.width * header.height * self.zoom(scale) ** 2


def view_of(photo: Photo, preprocessing: Preprocessing, scale: float | None) -> View:
    """Without a scale a photograph is taken as one field, but a small one is never enlarged: that adds only blur."""
    if scale is None and photo.width * photo.height < preprocessing.network_pixels:
        scale = preprocessing.zoom
    return prepare(photo, preprocessing, scale)


def _window(view: View, box: Box) -> tuple[slice, slice]:
    """The rows and columns of a view that show `box`. There is at least one of each."""
    (left, top), (right, bottom) = view.from_photo(np.reshape(box, (2, 2))).round().clip(0).astype(int)
    left = min(left, view.pixels.shape[1] - 1)
    top = min(top, view.pixels.shape[0] - 1)
    return slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))
