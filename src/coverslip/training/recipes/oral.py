"""What the published recipes for oral biopsies share."""

from pydantic import Field

from coverslip.training.augment import Share, Strength
from coverslip.training.recipes import base


class Geometric(base.FieldSettings):
    """Rotations, shifts and flips, and no change of colour."""

    rotate: Share = 1
    scale: Share = 0
    stain: Strength = 0
    lamp: Strength = 0
    blur: Share = 0
    noise: Share = 0


class Enhanced(Geometric):
    """Colour constancy, a 4×4 mean filter and CLAHE."""

    colour_constancy: bool = True
    mean_filter: int = Field(default=4, ge=0, le=15)
    clahe: float = Field(default=2, ge=0, le=40)


ENHANCEMENT = Enhanced().model_dump(include={"colour_constancy", "mean_filter", "clahe"})
