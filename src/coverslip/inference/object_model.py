"""A model that finds objects, with boxes or with outlines."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.images.photo import Header, Photo
from coverslip.images.prepare import View, prepare
from coverslip.images.preview import preview
from coverslip.images.tissue import tissue_area
from coverslip.inference.card import ObjectCard
from coverslip.inference.counting import decide, without_parts, worth_showing
from coverslip.inference.descriptions import Description
from coverslip.inference.detector import Detector
from coverslip.inference.graphs import open_graph
from coverslip.inference.model import Model
from coverslip.inference.network import Network
from coverslip.inference.options import Options
from coverslip.inference.profiles import Profile
from coverslip.inference.reading import Reading
from coverslip.inference.two_stage import TwoStageDetector
from coverslip.inference.typer import TYPER, Head, Typer


@dataclass(frozen=True, eq=False, repr=False)
class ObjectModel(Model):
    card: ObjectCard
    typer: Typer | None = None

    @classmethod
    def opened(cls, folder: Path, card: ObjectCard, network: Network, profiles: list[Profile]) -> Self:
        if not (stages := card.stages):
            return cls(folder, card, network, profiles)
        head = Head.read(folder, len(card.assay.classes), stages.embedding)
        return cls(
            folder, card, network, profiles, Typer(open_graph(folder, TYPER, stages.sha256), head, stages.square)
        )

    @property
    def detector(self) -> Detector:
        classes = self.assay.class_names
        if self.card.stages and self.typer:
            return TwoStageDetector(self.network, classes, self.card.decoding, self.card.stages, self.typer)
        return Detector(self.network, classes, self.card.decoding)

    @property
    def scale_spread(self) -> float | None:
        reading = self.card.stages and self.card.stages.scale
        return (reading.spread or 0) if reading else None

    def view(self, photo: Photo, options: Options) -> View:
        """A photograph at the scale and in the stain that the model knows."""
        trained = self.card.preprocessing
        enlarged = trained.model_copy(update={"zoom": trained.zoom / self._enlargement(options)})
        view = prepare(photo, enlarged, options.scale)
        return replace(view, pixels=self.restained(view.pixels))

    def restained(self, pixels: np.ndarray) -> np.ndarray:
        return self.card.microscope.stain(pixels) if self.card.microscope else pixels

    def retyped(self, found: Findings) -> Findings:
        retyping = self.card.microscope and self.card.microscope.retyping
        return retyping(found) if retyping else found

    def find(self, photo: Photo, scale: float | None = None) -> Findings:
        """Every object that the model suspects, whatever its score."""
        return self.retyped(self.detector(self.view(photo, Options(self.assay, scale))))

    def sized_cells(self, photo: Photo, options: Options) -> Findings | None:
        detector = self.detector
        if not isinstance(detector, TwoStageDetector):
            return None
        return detector.sized(self.view(photo, options).pixels)

    def described(self, seen: np.ndarray, features: np.ndarray | None) -> Description | None:
        """`features` are the finder's map of the pixels `seen`, if it gives one."""
        if features is None:
            return Description.by_shared_network(seen, self.card.preprocessing.network_pixels)
        return Description.by_own_features(seen, features)

    def decide(self, found: Findings, assay: Assay | None = None, min_score: float | None = None) -> Findings:
        """With their final classes, and `counted` by the card's thresholds or from `min_score`."""
        assay = assay or self.assay
        flagging = self.card.flagging_for(assay)
        found = decide(found, assay, self.card.thresholds, flagging.threshold if flagging else None)
        if min_score is None:
            return found
        return without_parts(replace(found, counted=found.scores >= min_score), assay)

    def read(self, field: Field, photo: Photo, options: Options, pictured: bool = True) -> Reading:
        view = self.view(photo, options)
        detection = self.detector.detect(view)
        found = self.decide(self.retyped(detection.objects), options.assay, options.min_score)
        if not options.every_object:
            found = found[worth_showing(found, options.assay)]
        fields_shown = view.pixels.size / 3 / self.card.preprocessing.network_pixels
        field = replace(
            field,
            objects=counted_first(found),
            area=self._area(view, options),
            preview=preview(photo.pixels, fields_shown) if pictured else b"",
            mpp=self._pixel_size(photo, options),
            tissue=tissue_area(view) if options.assay.sizes else None,
        )
        description = self.described(view.pixels, detection.features)
        return Reading(field, self.appearance(photo.pixels, view.pixels, description), view, description)

    def zoom(self, scale: float | None) -> float:
        return self.card.preprocessing.zoom / (scale or 1)

    def _enlargement(self, options: Options) -> float:
        """A lab's microscope says how large cells are in its photographs. A scale or a pixel size says it too."""
        microscope = None if options.scale else self.card.microscope
        return options.enlargement * (microscope.enlargement if microscope else 1)

    def _area(self, view: View, options: Options) -> float:
        """In the protocol's fields. Where nothing tells the scale, a photograph is one."""
        enlargement = self._enlargement(options)
        if not (options.scale or options.rescales or enlargement != 1):
            return 1
        as_one_field = self.card.preprocessing.scale_of_field(*(view.pixels.shape[1::-1] / view.zoom))
        scale = enlargement * (options.scale or as_one_field)
        return round(view.lit_share * (as_one_field / scale) ** 2, 3)

    def _pixel_size(self, photo: Photo, options: Options) -> float | None:
        """The user's, or the model's own where the scale is known. An estimate never gives microns."""
        if options.mpp:
            return options.mpp
        size = sorted([photo.width, photo.height])
        unchanged = options.enlargement == 1 and not options.scale
        camera = self.card.microscope and self.card.microscope.camera
        if camera and unchanged and size == sorted([camera.width, camera.height]):
            return camera.mpp
        trained = self.card.preprocessing
        if not trained.mpp or trained.mpp_estimated:
            return None
        if options.scale:
            return trained.mpp / options.scale
        as_trained = self._enlargement(options) == 1 and size == sorted([trained.field_width, trained.field_height])
        return trained.mpp if as_trained else None

    def _network_pixels(self, header: Header, scale: float | None) -> float:
        if scale is None:
            return self.card.preprocessing.network_pixels / self._enlargement(Options(self.assay)) ** 2
        return header.width * header.height * self.zoom(scale) ** 2


def counted_first(found: Findings) -> Findings:
    """A field's objects, in the order in which they are listed and with the ids that they keep."""
    return found[np.argsort(~found.counted, kind="stable")].numbered()
