"""What a model makes of one photograph, as a field of a result."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from coverslip.assays.assay import UNCERTAIN, Assay
from coverslip.assays.decisions import label_for, mapped_class
from coverslip.core.findings import Findings
from coverslip.core.result import NO_COLOUR, Field
from coverslip.images.illumination import has_colour, is_dark
from coverslip.images.photo import Header, Photo
from coverslip.images.prepare import Preprocessing, prepare
from coverslip.images.preview import PREVIEW_PIXELS, fitted, jpeg, preview
from coverslip.images.tissue import tissue_area
from coverslip.inference.classifier import laid_out
from coverslip.inference.fitness import DARK, unfit_because
from coverslip.inference.model import FieldModel, Model, ObjectModel

_CANDIDATE_SCORE = 0.15
_MAP_PIXELS = PREVIEW_PIXELS / 3


@dataclass(frozen=True)
class Reader:
    model: Model | None  # None leaves all labelling to a reviewer
    assay: Assay
    scale: float | None = None
    mpp: float | None = None  # as the user gave it
    min_score: float | None = None
    keep_unfit: bool = False

    @property
    def classes(self) -> tuple[str, ...]:
        return (self.model.assay if self.model else self.assay).class_names

    def pixels_needed(self, header: Header) -> float:
        return max(self.model.pixels_needed(header, self.scale) if self.model else 0, 0.9 * PREVIEW_PIXELS)

    def __call__(self, field: Field, photo: Photo) -> tuple[Field, np.ndarray]:
        """The field filled in, and a small copy of the photograph by which a repeat of it can be known."""
        if isinstance(self.model, FieldModel):
            return self._classified(field, photo, self.model)
        if isinstance(self.model, ObjectModel):
            return self._searched(field, photo, self.model)
        view = prepare(photo, Preprocessing(field_width=640, field_height=480, zoom=1))
        label, tissue = UNCERTAIN if self.assay.task == "classify" else None, self.assay.sizes and tissue_area(view)
        return replace(field, preview=preview(photo.pixels), label=label, tissue=tissue, mpp=self.mpp), view.pixels

    def _vetted(self, field: Field, photo: Photo, seen: np.ndarray, field_pixels: float, model: Model) -> Field:
        """An unfit field keeps what the model made of it, as candidates."""
        if not (reason := DARK if is_dark(photo.pixels) else unfit_because(seen, field_pixels, model.profiles)):
            return field
        field = replace(field, unfit=True, notes=[reason, *field.notes])
        if self.keep_unfit:
            return field
        everything = Findings.joined([field.findings, field.candidates])
        return replace(
            field, status="excluded", findings=everything[:0], candidates=everything, held=len(field.findings)
        )

    def _searched(self, field: Field, photo: Photo, model: ObjectModel) -> tuple[Field, np.ndarray]:
        trained = model.card.preprocessing
        view = prepare(photo, trained, self.scale)
        found, counts = model.decide(model.detector(view), self.assay, self.min_score)
        grey = trained.colour and counts.any() and not has_colour(view.pixels)
        read = replace(
            field,
            findings=found[counts],
            candidates=self._candidates(found[~counts]),
            notes=[NO_COLOUR] * bool(grey),
            preview=preview(photo.pixels, view.pixels.size / 3 / trained.network_pixels),
            mpp=self._pixel_size(photo, model),
            tissue=tissue_area(view) if self.assay.sizes else None,
        )
        return self._vetted(read, photo, view.pixels, trained.network_pixels, model), view.pixels

    def _candidates(self, rest: Findings) -> Findings:
        worth_showing = rest.scores >= _CANDIDATE_SCORE
        if self.assay.screening:  # the most suspicious are shown however weak they are
            worth_showing[np.argsort(-rest.chance_of(self.assay.flagged))[: self.assay.screening.candidates]] = True
        return rest[worth_showing]

    def _pixel_size(self, photo: Photo, model: Model) -> float | None:
        """The user's, or the model's own where the scale was given or the photograph is of the training size."""
        trained = model.card.preprocessing
        same_size = sorted([photo.width, photo.height]) == sorted([trained.field_width, trained.field_height])
        scale = self.scale or (1 if same_size else None)
        return self.mpp or (trained.mpp / scale if trained.mpp and scale else None)

    def _classified(self, field: Field, photo: Photo, model: FieldModel) -> tuple[Field, np.ndarray]:
        answer, small = model.answer(photo, self.scale), fitted(photo.pixels, _MAP_PIXELS)
        chances, size = model.probabilities(answer), (small.shape[1], small.shape[0])
        thresholds = model.card.thresholds if self.min_score is None else dict.fromkeys(chances, self.min_score)
        grey = model.card.preprocessing.colour and not has_colour(small)
        label = UNCERTAIN if grey else label_for(chances, thresholds)
        mapped = mapped_class(self.assay, chances)
        evidence = answer.evidence(model.card.calibration, model.assay.class_names.index(mapped), size, photo.width)
        pictures = {"evidence": _lit(small, evidence)}
        if (kept := answer.squares.kept) is not None:
            pictures["region"] = _lit(small, laid_out(kept, answer.squares.boxes * size[0] / photo.width, size))
        read = replace(
            field,
            label=label,
            probabilities=chances,
            notes=[NO_COLOUR] * grey,
            preview=preview(photo.pixels),
            maps=pictures,
        )
        return self._vetted(read, photo, answer.squares.side_by_side, model.card.preprocessing.side**2, model), small


def _lit(pixels: np.ndarray, amount: np.ndarray) -> bytes:
    """A JPEG that is dark where `amount` is 0 and unchanged where it is 1, with a line where it passes a half."""
    shaded = (pixels * (0.3 + 0.7 * amount[..., None])).astype(np.uint8)
    contours, _ = cv2.findContours((amount >= 0.5).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return jpeg(cv2.drawContours(shaded, contours, -1, (255, 220, 0), 2, cv2.LINE_AA), 70)
