"""Whether a field is fit for a model: lit, in focus, and of the specimen that it learnt from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coverslip.core.field import Reason
from coverslip.images import quality
from coverslip.images.illumination import is_dark
from coverslip.images.stain import Stain
from coverslip.inference.descriptions import Description, busiest_part
from coverslip.inference.profiles import Profile


@dataclass(frozen=True, eq=False)
class Appearance:
    """What is measured in a field's pixels, before anything is decided about the field."""

    fault: Reason | None = None  # dark, blank or blurred
    familiar: bool | None = None  # whether it lies among the model's own fields; None if that cannot be told
    foreign: bool = False  # whether it lies so far from them that no other field can speak for it
    grey: bool = False  # whether it lacks the colour that the model goes by
    stain: Stain | None = None

    @classmethod
    def of(
        cls, raw: np.ndarray, seen: np.ndarray, description: Description | None, profiles: Sequence[Profile]
    ) -> Appearance:
        """`raw` are the pixels as they came, and `seen` as the network has them.

        A model that was trained on or adapted has several profiles, and a field need fit only one.
        """
        if is_dark(raw):
            return cls(Reason.DARK)
        if not (description and profiles):
            return cls(Reason.BLANK if quality.is_blank(busiest_part(seen)) else None)
        return cls.described(description, profiles)

    @classmethod
    def described(cls, description: Description, profiles: Sequence[Profile]) -> Appearance:
        if all(description.sharpness < profile.softest for profile in profiles):
            return cls(Reason.BLURRED)
        strangeness = np.array([profile.strangeness(description.features) for profile in profiles])
        leeways = np.array([profile.leeway for profile in profiles])
        return cls(familiar=bool((strangeness <= 1).any()), foreign=bool((strangeness > leeways).all()))

    def unfit(self, among_familiar: bool) -> Reason | None:
        """`among_familiar` is whether most fields of its case are."""
        other_specimen = self.foreign if among_familiar else self.familiar is False
        return self.fault or (Reason.OTHER_SPECIMEN if other_specimen else None)


def mostly_familiar(appearances: Sequence[Appearance]) -> bool:
    told = [appearance.familiar for appearance in appearances if appearance.familiar is not None]
    return 2 * sum(told) > len(told)
