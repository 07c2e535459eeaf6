"""What a model makes of one photograph, as a field of a result."""

from dataclasses import dataclass, replace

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
from coverslip.inference.classifier import Answer, laid_out
from coverslip.inference.fitness import DARK, unfit_because
from coverslip.inference.model import FieldModel, Model, ObjectModel

CANDIDATE_SCORE = 0.15
_HATCH = 12  # pixels between two lines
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

    @property
    def undecided(self) -> str | None:
        """The label of a field that no model has looked at."""
        return UNCERTAIN if self.assay.task == "classify" else None

    def __call__(self, field: Field, photo: Photo) -> tuple[Field, np.ndarray]:
        """The field filled in, and a small copy of the photograph by which a repeat of it can be known."""
        if isinstance(self.model, FieldModel):
            return self.classified(replace(field, preview=preview(photo.pixels)), photo, self.model)
        if isinstance(self.model, ObjectModel):
            return self._searched(field, photo, self.model)
        view = prepare(photo, Preprocessing(field_width=640, field_height=480, zoom=1))
        field = replace(field, preview=preview(photo.pixels), label=self.undecided, mpp=self.mpp)
        return replace(field, tissue=tissue_area(view) if self.assay.sizes else None), view.pixels

    def set_aside(self, field: Field) -> Field:
        """An unfit field is excluded, and keeps what the model made of it as candidates."""
        if self.keep_unfit or not field.unfit:
            return field
        everything = Findings.joined([field.findings, field.candidates])
        return replace(
            field, status="excluded", findings=everything[:0], candidates=everything, held=len(field.findings)
        )

    def worth_showing(self, found: Findings, counts: np.ndarray) -> np.ndarray:
        """Which of the objects that do not count are candidates."""
        shown = found.scores >= CANDIDATE_SCORE
        if self.assay.screening:  # the most suspicious are shown however weak they are
            rest = np.flatnonzero(~counts)
            shown[rest[np.argsort(-found.chance_of(self.assay.flagged)[rest])[: self.assay.screening.candidates]]] = (
                True
            )
        return shown & ~counts

    def _vetted(self, field: Field, photo: Photo, seen: np.ndarray, field_pixels: float, model: Model) -> Field:
        reason = DARK if is_dark(photo.pixels) else unfit_because(seen, field_pixels, model.profiles)
        return self.set_aside(replace(field, unfit=True, notes=[reason, *field.notes])) if reason else field

    def _searched(self, field: Field, photo: Photo, model: ObjectModel) -> tuple[Field, np.ndarray]:
        trained = model.card.preprocessing
        view = prepare(photo, trained, self.scale)
        found, counts = model.decide(model.detector(view), self.assay, self.min_score)
        grey = trained.colour and counts.any() and not has_colour(view.pixels)
        read = replace(
            field,
            findings=found[counts],
            candidates=found[self.worth_showing(found, counts)],
            notes=[NO_COLOUR] * bool(grey),
            preview=preview(photo.pixels, view.pixels.size / 3 / trained.network_pixels),
            mpp=self._pixel_size(photo, model),
            tissue=tissue_area(view) if self.assay.sizes else None,
        )
        return self._vetted(read, photo, view.pixels, trained.network_pixels, model), view.pixels

    def _pixel_size(self, photo: Photo, model: Model) -> float | None:
        """The user's, or the model's own where the scale was given or the photograph is of the training size."""
        trained = model.card.preprocessing
        same_size = sorted([photo.width, photo.height]) == sorted([trained.field_width, trained.field_height])
        scale = self.scale or (1 if same_size else None)
        return self.mpp or (trained.mpp / scale if trained.mpp and scale else None)

    def classified(self, field: Field, photo: Photo, model: FieldModel, maps: bool = True) -> tuple[Field, np.ndarray]:
        answer, small = model.answer(photo, self.scale), fitted(photo.pixels, _MAP_PIXELS)
        chances = model.probabilities(answer)
        thresholds = model.card.thresholds if self.min_score is None else dict.fromkeys(chances, self.min_score)
        grey = model.card.preprocessing.colour and not has_colour(small)
        read = replace(
            field,
            label=UNCERTAIN if grey else label_for(chances, thresholds),
            probabilities=chances,
            notes=[NO_COLOUR] * grey,
            maps=_maps(small, photo.width, answer, model, mapped_class(self.assay, chances)) if maps else {},
        )
        return self._vetted(read, photo, answer.squares.side_by_side, model.card.preprocessing.side**2, model), small


def _maps(small: np.ndarray, width: int, answer: Answer, model: FieldModel, mapped: str) -> dict[str, bytes]:
    """`small` is a copy of a photograph `width` across."""
    size = small.shape[1], small.shape[0]
    amounts = {"evidence": answer.evidence(model.card.calibration, model.assay.class_names.index(mapped), size, width)}
    if (kept := answer.squares.kept) is not None:
        amounts["region"] = laid_out(kept, answer.squares.boxes * size[0] / width, size)
    return {kind: _lit(small, amount) for kind, amount in amounts.items()}


def _lit(pixels: np.ndarray, amount: np.ndarray) -> bytes:
    """A JPEG that is dark where `amount` is 0 and unchanged where it is 1. What is under a half is hatched."""
    shaded, (rows, columns) = (pixels * (0.3 + 0.7 * amount[..., None])).astype(np.uint8), np.indices(amount.shape)
    shaded[(amount < 0.5) & ((rows + columns) % _HATCH < 2)] //= 2
    return jpeg(shaded, 70)
