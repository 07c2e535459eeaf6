"""A loaded model: one that finds objects, or one that classifies whole fields."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core.errors import CoverslipError
from coverslip.core.findings import Findings
from coverslip.images.fingerprint import Fingerprint
from coverslip.images.photo import Header, Photo
from coverslip.images.prepare import prepare
from coverslip.images.squares import cut_squares
from coverslip.inference.card import Card, FieldCard, ObjectCard
from coverslip.inference.classifier import Answer, probabilities
from coverslip.inference.counting import decide
from coverslip.inference.detector import Detector
from coverslip.inference.fitness import Profile
from coverslip.inference.network import Network
from coverslip.inference.seen import read_split

_MAX_NETWORK_MEGAPIXELS = 200


@dataclass(frozen=True, eq=False)
class Model(ABC):
    folder: Path
    card: Card
    network: Network
    profiles: list[Profile]

    @property
    def assay(self) -> Assay:
        return self.card.assay

    def pixels_needed(self, header: Header, scale: float | None) -> float:
        """How many pixels of a photograph are worth decoding."""
        needed = self._network_pixels(header, scale and max(scale, 1e-6))
        if needed > _MAX_NETWORK_MEGAPIXELS * 1e6:
            raise CoverslipError(
                f"At a scale of {scale or 1:g}, a {header.width}×{header.height} image is over the limit of "
                f"{_MAX_NETWORK_MEGAPIXELS} megapixels. The scale is this image's pixels per training pixel."
            )
        return max(4 * needed, 1)  # with room for a surround to be cut away

    def scale_for(self, scale: float | None, mpp: float | None, measures: bool = False) -> float | None:
        """The one scale that a user's `scale` or `mpp` means.

        If the report `measures` objects, `mpp` is of use even to a model that does not know its own.
        """
        for option, value in ("--scale", scale), ("--mpp", mpp):
            if value is not None and not 0 < value < math.inf:
                raise CoverslipError(f"{option} must be a number above 0.")
        own = self.card.preprocessing.mpp
        if mpp is None or (own is None and measures):
            return scale
        if scale is not None:
            raise CoverslipError("Give either --scale or --mpp, not both.")
        if own is None:
            raise CoverslipError(f'The model "{self.card.name}" does not know its own pixel size. Use --scale.')
        return own / mpp

    def split(self) -> dict[str, list[Fingerprint]]:
        """The fingerprints of the images in each split at training."""
        return read_split(self.folder)

    @abstractmethod
    def _network_pixels(self, header: Header, scale: float | None) -> float: ...


@dataclass(frozen=True, eq=False)
class ObjectModel(Model):
    card: ObjectCard

    @property
    def detector(self) -> Detector:
        return Detector(self.network, self.assay.class_names, self.card.decoding)

    def find(self, photo: Photo, scale: float | None = None) -> Findings:
        """Every object that the model suspects, whatever its score."""
        return self.detector(prepare(photo, self.card.preprocessing, scale))

    def decide(
        self, found: Findings, assay: Assay | None = None, min_score: float | None = None
    ) -> tuple[Findings, np.ndarray]:
        """The findings with their final classes, and which of them count: by the card, or from `min_score`."""
        assay = assay or self.assay
        flagging = self.card.flagging_for(assay)
        found, counts = decide(found, assay, self.card.thresholds, flagging.threshold if flagging else None)
        return found, counts if min_score is None else found.scores >= min_score

    def _network_pixels(self, header: Header, scale: float | None) -> float:
        trained = self.card.preprocessing
        return trained.network_pixels if scale is None else header.width * header.height * (trained.zoom / scale) ** 2


@dataclass(frozen=True, eq=False)
class FieldModel(Model):
    card: FieldCard

    def answer(self, photo: Photo, scale: float | None = None, within: Findings | None = None) -> Answer:
        return Answer.of(self.network, cut_squares(photo, self.card.preprocessing, scale, within), self.assay)

    def probabilities(self, answer: Answer) -> dict[str, float]:
        chances = probabilities(answer.logits, self.card.calibration)
        return dict(zip(self.assay.class_names, chances.tolist(), strict=True))

    def _network_pixels(self, header: Header, scale: float | None) -> float:
        return self.card.preprocessing.network_pixels(header.width, header.height, scale)
