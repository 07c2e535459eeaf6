"""What a user chooses about how a case is read."""

from dataclasses import dataclass

from coverslip.assays.assay import Assay


@dataclass(frozen=True)
class Options:
    assay: Assay  # it has the model's classes, and may have other rules
    scale: float | None = None  # the image's pixels per pixel of the model's training images
    mpp: float | None = None  # microns per pixel, as the user or the file gave it
    min_score: float | None = None  # in place of the model's thresholds
    keep_unfit: bool = False
    rescales: bool = False  # whether the model may read the case at the scale that it measures
    enlargement: float = 1  # as it measured: how many times as large the cells are as the scale would have them
    every_object: bool = False  # keeps even the faintest, which average precision needs

    @property
    def slide_scale(self) -> float | None:
        """A slide is never taken as one field, so its scale is a plain number."""
        return self.scale and self.scale * self.enlargement
