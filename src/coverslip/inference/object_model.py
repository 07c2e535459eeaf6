"""A model that finds objects, with boxes or with outlines."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.images.photo import Header, Photo
from coverslip.images.prepare import prepare
from coverslip.images.preview import preview
from coverslip.images.tissue import tissue_area
from coverslip.inference.card import ObjectCard
from coverslip.inference.counting import decide, worth_showing
from coverslip.inference.detector import Detector
from coverslip.inference.fitness import Profile
from coverslip.inference.graphs import open_graph
from coverslip.inference.model import Model
from coverslip.inference.network import Network
from coverslip.inference.options import Options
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

    def find(self, photo: Photo, scale: float | None = None) -> Findings:
        """Every object that the model suspects, whatever its score."""
        return self.detector(prepare(photo, self.card.preprocessing, scale))

    def decide(self, found: Findings, assay: Assay | None = None, min_score: float | None = None) -> Findings:
        """With their final classes, and `counted` by the card's thresholds or from `min_score`."""
        assay = assay or self.assay
        flagging = self.card.flagging_for(assay)
        found = decide(found, assay, self.card.thresholds, flagging.threshold if flagging else None)
        return found if min_score is None else replace(found, counted=found.scores >= min_score)

    def read(self, field: Field, photo: Photo, options: Options, pictured: bool = True) -> Reading:
        trained = self.card.preprocessing
        view = prepare(photo, trained, options.scale)
        found = self.decide(self.detector(view), options.assay, options.min_score)
        if not options.every_object:
            found = found[worth_showing(found, options.assay)]
        fields_shown = view.pixels.size / 3 / trained.network_pixels
        field = replace(
            field,
            objects=counted_first(found),
            area=round(fields_shown * view.lit_share, 2) if options.scale else 1,
            preview=preview(photo.pixels, fields_shown) if pictured else b"",
            mpp=self._pixel_size(photo, options),
            tissue=tissue_area(view) if options.assay.sizes else None,
        )
        return Reading(field, self.appearance(photo.pixels, view.pixels, trained.network_pixels), view)

    def zoom(self, scale: float | None) -> float:
        return self.card.preprocessing.zoom / (scale or 1)

    def _pixel_size(self, photo: Photo, options: Options) -> float | None:
        """The user's, or the model's own where the scale was given or the photograph is of the training size."""
        trained = self.card.preprocessing
        same_size = sorted([photo.width, photo.height]) == sorted([trained.field_width, trained.field_height])
        scale = options.scale or (1 if same_size else None)
        return options.mpp or (trained.mpp / scale if trained.mpp and scale else None)

    def _network_pixels(self, header: Header, scale: float | None) -> float:
        if scale is None:
            return self.card.preprocessing.network_pixels
        return header.width * header.height * self.zoom(scale) ** 2


def counted_first(found: Findings) -> Findings:
    """A field's objects, in the order in which they are listed and with the ids that they keep."""
    return found[np.argsort(~found.counted, kind="stable")].numbered()
