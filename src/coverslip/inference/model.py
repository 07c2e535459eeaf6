"""What every loaded model has, whatever its task."""

import hashlib
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core.errors import CoverslipError
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.core.notebook import html_paragraphs, html_table
from coverslip.images.fingerprint import Fingerprint
from coverslip.images.illumination import has_colour
from coverslip.images.photo import Header, Photo
from coverslip.images.stain import Stain
from coverslip.inference.card import Card
from coverslip.inference.descriptions import Description
from coverslip.inference.fitness import Appearance
from coverslip.inference.network import Network
from coverslip.inference.options import Options
from coverslip.inference.profiles import Profile
from coverslip.inference.reading import Reading
from coverslip.inference.seen import read_split

_MAX_NETWORK_MEGAPIXELS = 200


@dataclass(frozen=True, eq=False, repr=False)
class Model(ABC):
    """A `Reader` with a network."""

    folder: Path
    card: Card
    network: Network
    profiles: list[Profile]

    @classmethod
    def opened(cls, folder: Path, card: Any, network: Network, profiles: list[Profile]) -> Self:
        """With whatever else its kind of model keeps in the folder."""
        return cls(folder, card, network, profiles)

    def __repr__(self) -> str:
        return f"Model({self.card.name!r}, task={self.assay.task!r}, classes={list(self.assay.class_names)})"

    def _repr_html_(self) -> str:
        card = self.card
        table: list[list[object]] = [["", "held-out labels", "recall", "precision"]]
        for name, quality in card.quality.classes.items():
            shares = ["–" if share is None else f"{share:.2f}" for share in (quality.recall, quality.precision)]
            table.append([name, quality.examples, *shares])
        origin = f"{card.name}: {card.assay.title}. Trained on {card.data.images:,} images. {card.data.credit}"
        return html_paragraphs([origin]) + html_table(table) + html_paragraphs([card.data.terms])

    @property
    def assay(self) -> Assay:
        return self.card.assay

    def empty_field(self, file: str, width: int = 0, height: int = 0) -> Field:
        return Field(file, width, height, Findings.labelled(self.assay.class_names))

    def pixels_needed(self, header: Header, scale: float | None) -> float:
        needed = self._network_pixels(header, scale and max(scale, 1e-6))
        if needed > _MAX_NETWORK_MEGAPIXELS * 1e6:
            raise CoverslipError(
                f"At a scale of {scale or 1:g}, a {header.width}×{header.height} image is over the limit of "
                f"{_MAX_NETWORK_MEGAPIXELS} megapixels. The scale is this image's pixels per training pixel."
            )
        return max(4 * needed, 1)  # with room for a surround to be cut away

    @abstractmethod
    def read(self, field: Field, photo: Photo, options: Options, pictured: bool = True) -> Reading: ...

    def grid_field(self, scale: float | None) -> np.ndarray:
        trained = self.card.preprocessing
        return np.array([trained.field_width, trained.field_height]) * (scale or 1.0)

    @abstractmethod
    def zoom(self, scale: float | None) -> float: ...

    @property
    def checksum(self) -> str:
        """That of the network, and of all that `adapt` has changed."""
        if not self.card.microscope:
            return self.card.sha256
        return hashlib.sha256(self.card.model_dump_json(exclude={"name", "created"}).encode()).hexdigest()

    @property
    def scale_spread(self) -> float | None:
        """The standard deviation of the log of one field's measured scale. None if the model measures none."""
        return None

    def rescales(self, assay: Assay, mpp: float | None = None) -> bool:
        """Whether it reads a case at the scale that it measures. In screening, that would shrink enlarged nuclei."""
        trained = self.card.preprocessing
        scale_is_known = mpp and trained.mpp and not trained.mpp_estimated
        return self.scale_spread is not None and not (assay.screening or self.assay.screening or scale_is_known)

    def sized_cells(self, photo: Photo, options: Options) -> Findings | None:
        """The cells that tell a photograph's scale, if the model measures it."""
        return None

    def appearance(self, raw: np.ndarray, seen: np.ndarray, description: Description | None) -> Appearance:
        """`raw` are a field's pixels as they came, and `seen` as the network has them."""
        grey = self.card.preprocessing.colour and not has_colour(raw)
        stain = Stain.of(seen) if self.card.stains and not grey else None
        return replace(Appearance.of(raw, seen, description, self.profiles), grey=grey, stain=stain)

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
