"""Brings a file's coordinates onto the upright image, or finds that they cannot be placed with certainty."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from coverslip.datasets.labels import OVERSHOOT, Label
from coverslip.images.orientation import turn_points, upright_size
from coverslip.images.photo import Header

Size = tuple[float, float]
_FEWEST_STRAYS = 3  # labels outside an image, to doubt the others
_STRAY_SHARE = 1 / 3


class DrawnOn(StrEnum):
    """How a labelling tool showed a photograph that has an EXIF rotation."""

    UPRIGHT = "upright"
    STORED = "stored"


@dataclass(frozen=True)
class Canvas:
    """What a label file tells of the picture that its labels were drawn on."""

    size: Size | None = None
    drawn_on: DrawnOn | None = None  # if the tool is known
    relative: bool = False  # the labels are shares of `size`, or else of 1, and so fit a copy of any size


class UnplaceableError(Exception):
    """The message gives the cause and the remedy."""


def placed(labels: list[Label], canvas: Canvas, header: Header) -> list[Label]:
    """The labels in pixels of the upright image."""
    if not labels:
        return labels
    upright = header.width, header.height
    sizes = {DrawnOn.UPRIGHT: upright, DrawnOn.STORED: upright_size(*upright, header.orientation)}
    if header.orientation == 1:
        del sizes[DrawnOn.STORED]

    recorded = canvas.size if canvas.size and all(canvas.size) else None
    possible = [side for side, size in sizes.items() if recorded and _matches(recorded, size, canvas.relative)]
    if not possible:
        if recorded and (canvas.relative or not _disproved(recorded, labels, list(sizes.values()))):
            raise UnplaceableError(
                f"they were drawn on a picture of {recorded[0]:g}×{recorded[1]:g}, but the image is "
                f"{header.width}×{header.height}. Give the image that was labelled, or correct the size in this file"
            )
        if not canvas.relative:
            _refuse_strays(labels, list(sizes.values()))
        possible = list(sizes)
    side = possible[0] if len(possible) == 1 else canvas.drawn_on or _only_fit(labels, sizes)

    if canvas.relative:
        scale = np.divide(sizes[side], recorded or 1)
        labels = [label.moved(lambda points: points * scale) for label in labels]
    if side is DrawnOn.UPRIGHT:
        return labels
    return [label.moved(lambda points: turn_points(points, header.orientation, *upright)) for label in labels]


def _matches(recorded: Size, size: Size, any_scale: bool) -> bool:
    if any_scale:
        return abs(recorded[0] * size[1] / (recorded[1] * size[0]) - 1) <= OVERSHOOT
    return bool(np.allclose(recorded, size, rtol=0, atol=1))


def _disproved(recorded: Size, labels: list[Label], sizes: list[tuple[int, int]]) -> bool:
    """A recorded size is only a slip if the labels could not have been drawn on it, and do fit the image."""
    middles = np.array([label.bounds for label in labels]).reshape(-1, 2, 2).mean(axis=1)
    return bool((middles > recorded).any()) and any(_fit(labels, size) for size in sizes)


def _refuse_strays(labels: list[Label], sizes: list[tuple[int, int]]) -> None:
    """Where many labels lie off the image, those on it are hardly in their places either."""
    middles = np.array([label.bounds for label in labels]).reshape(-1, 2, 2).mean(axis=1)
    outside = min(int((middles > np.multiply(size, 1 + OVERSHOOT)).any(axis=1).sum()) for size in sizes)
    if outside >= max(_FEWEST_STRAYS, _STRAY_SHARE * len(labels)):
        raise UnplaceableError(
            f"{outside} of the {len(labels)} lie outside the image, so they were drawn on a larger picture. "
            "Give the image that was labelled"
        )


def _only_fit(labels: list[Label], sizes: dict[DrawnOn, tuple[int, int]]) -> DrawnOn:
    fitting = [side for side, size in sizes.items() if _fit(labels, size)]
    if len(fitting) != 1:
        raise UnplaceableError(
            "it is ambiguous whether they were drawn before or after the image's EXIF rotation. Say which with "
            "--format :stored or --format :upright, and look at the contact sheet of `coverslip check`"
        )
    return fitting[0]


def _fit(labels: list[Label], size: Size) -> bool:
    corners = np.array([label.bounds for label in labels]).reshape(-1, 2)
    return not (corners > np.multiply(size, 1 + OVERSHOOT)).any()
