"""A model that gives a whole field a class."""

import math
from dataclasses import dataclass, replace

import numpy as np

from coverslip.assays.assay import UNCERTAIN
from coverslip.assays.decisions import label_for, mapped_class
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.images.illumination import balance_white
from coverslip.images.photo import Header, Photo
from coverslip.images.preview import PREVIEW_PIXELS, fitted, jpeg, preview
from coverslip.images.squares import cut_squares
from coverslip.images.tissue import tissue_mask
from coverslip.inference.card import FieldCard
from coverslip.inference.classifier import Answer, laid_out, probabilities
from coverslip.inference.model import Model
from coverslip.inference.options import Options
from coverslip.inference.reading import Reading

_HATCH = 12  # pixels between two lines
_MAP_PIXELS = PREVIEW_PIXELS / 3


@dataclass(frozen=True, eq=False, repr=False)
class FieldModel(Model):
    card: FieldCard

    def answer(self, photo: Photo, scale: float | None = None, within: Findings | None = None) -> Answer:
        return Answer.of(self.network, cut_squares(photo, self.card.preprocessing, scale, within), self.assay)

    def probabilities(self, answer: Answer) -> dict[str, float]:
        chances = probabilities(answer.logits, self.card.calibration)
        return dict(zip(self.assay.class_names, chances.tolist(), strict=True))

    def empty_field(self, file: str, width: int = 0, height: int = 0) -> Field:
        return replace(super().empty_field(file, width, height), probabilities={})

    def read(self, field: Field, photo: Photo, options: Options, pictured: bool = True) -> Reading:
        """If `field` comes with an object, only that region of it is classified."""
        answer = self.answer(photo, options.scale, field.objects)
        chances = self.probabilities(answer)
        thresholds = self.card.thresholds if options.min_score is None else dict.fromkeys(chances, options.min_score)
        appearance = self.appearance(photo.pixels, answer.squares.side_by_side, answer.description)
        label = UNCERTAIN if appearance.grey else label_for(chances, thresholds)
        field = replace(field, label=label, probabilities=chances)
        if pictured:
            small = fitted(photo.pixels, _MAP_PIXELS)
            maps = self._maps(small, photo.width, answer, mapped_class(options.assay, chances))
            field = replace(field, preview=preview(photo.pixels), maps=maps)
        return Reading(field, appearance)

    def zoom(self, scale: float | None) -> float:
        width, height = self.grid_field(scale)
        return math.sqrt(self.card.preprocessing.network_pixels(width, height, None) / (width * height))

    def _maps(self, small: np.ndarray, width: int, answer: Answer, mapped: str) -> dict[str, bytes]:
        """`small` is a copy of a photograph `width` across."""
        size = small.shape[1], small.shape[0]
        label = self.assay.class_names.index(mapped)
        evidence = answer.evidence(self.card.calibration, label, size, width)
        amounts = {"evidence": evidence * tissue_mask(balance_white(small))}  # glass speaks for nothing
        if answer.squares.kept is not None:
            amounts["region"] = laid_out(answer.squares.kept, answer.squares.boxes * size[0] / width, size)
        return {kind: _lit(small, amount) for kind, amount in amounts.items()}

    def _network_pixels(self, header: Header, scale: float | None) -> float:
        return self.card.preprocessing.network_pixels(header.width, header.height, scale)


def _lit(pixels: np.ndarray, amount: np.ndarray) -> bytes:
    """A JPEG that is dark where `amount` is 0 and unchanged where it is 1. What is under a half is hatched."""
    shaded = (pixels * (0.3 + 0.7 * amount[..., None])).astype(np.uint8)
    rows, columns = np.indices(amount.shape)
    shaded[(amount < 0.5) & ((rows + columns) % _HATCH < 2)] //= 2
    return jpeg(shaded, 70)
