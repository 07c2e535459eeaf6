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
    every_object: bool = False  # keeps even the faintest, which average precision needs
