"""Cuts training images of any size into square pieces, with their labels."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from coverslip.core import geometry, outlines
from coverslip.core.findings import Findings
from coverslip.images.prepare import View
from coverslip.training.augment import Augmentation, Share, random_turn, rephotograph, warped

OVERSAMPLING = 1.4  # pieces are cut from finer copies, so that turning them does not blur them
CACHE_BYTES = 3e9
_WHOLE = 0.6  # an object with less of its box inside the piece is neither taught nor punished

Side = Annotated[int, Field(ge=64, le=2048, multiple_of=32)]
Pasted = Annotated[float, Field(ge=0, le=20)]


class Cropping(Augmentation):
    crop: Side = 224  # side of a training piece, in network pixels
    rare: Share = 0.5  # chance that a piece is cut around an object, rare ones favoured
    paste: Pasted = 1  # objects pasted into a piece, on average
    mosaic: Share = 0  # chance that a piece is put together from four images


@dataclass(frozen=True, eq=False)
class Crop:
    pixels: np.ndarray
    found: Findings  # boxes end at the piece's edge, and outlines may run past it
    whole: np.ndarray


class Cropper:
    """An endless supply of pieces. `view(i)` is image `i` at `OVERSAMPLING` times the network's size."""

    def __init__(
        self, labels: Sequence[Findings], view: Callable[[int], View], pixels: np.ndarray, settings: Cropping
    ) -> None:
        """`pixels` is each image's area at the network's size."""

        def source(index: int) -> tuple[np.ndarray, Findings]:
            seen = view(index)
            return seen.pixels, labels[index].moved(seen.from_photo)

        self._settings = settings
        self._source = functools.lru_cache(max(2, int(CACHE_BYTES / (3 * OVERSAMPLING**2 * pixels.mean()))))(source)
        self._image_odds = np.cumsum(pixels / pixels.sum())
        self.crops_per_epoch = float(np.maximum(pixels / settings.crop**2, 1).sum())

        self._objects = np.array([(i, row) for i, found in enumerate(labels) for row in range(len(found))])
        classes = np.concatenate([found.labels for found in labels])
        # Rare classes are favoured, but a handful of examples must not be shown until learnt by heart.
        odds = np.maximum(np.bincount(classes), 100)[classes] ** -0.75
        self._object_odds = np.cumsum(odds / odds.sum())

    def __call__(self, rng: np.random.Generator) -> Crop:
        side = self._settings.crop
        crop = self._mosaic(rng) if rng.random() < self._settings.mosaic else self._cut(side, side, rng)
        for _ in range(rng.poisson(self._settings.paste)):
            crop = self._paste(crop, rng)
        return replace(crop, pixels=rephotograph(crop.pixels, self._settings, rng))

    def _mosaic(self, rng: np.random.Generator) -> Crop:
        side = self._settings.crop
        x, y = rng.integers(side // 4, 3 * side // 4, 2).tolist()
        pixels, found, whole = np.empty((side, side, 3), np.uint8), [], []
        for (x0, x1), (y0, y1) in itertools.product([(0, x), (x, side)], [(0, y), (y, side)]):
            part = self._cut(x1 - x0, y1 - y0, rng)
            pixels[y0:y1, x0:x1] = part.pixels
            found.append(part.found.shifted(x0, y0))
            whole.append(part.whole)
        return Crop(pixels, Findings.joined(found), np.concatenate(whole))

    def _cut(self, width: int, height: int, rng: np.random.Generator) -> Crop:
        around_object = rng.random() < self._settings.rare
        image, row = (
            self._objects[_draw(self._object_odds, rng)] if around_object else (_draw(self._image_odds, rng), 0)
        )
        (pixels, found), turn = self._source(image), random_turn(self._settings, rng) / OVERSAMPLING
        size, extent = np.array([width, height]), np.array(pixels.shape[1::-1])
        reach = size.min() / 2 / np.sqrt(abs(np.linalg.det(turn)))
        aim = found.centers[row] + rng.uniform(-0.7, 0.7, 2) * reach if around_object else rng.uniform(0, extent)
        margin = np.minimum(0.9 * reach, extent / 2)  # most of the piece stays on the image
        shift = size / 2 - turn @ np.clip(aim, margin, extent - margin)

        distance = np.abs(found.centers @ turn.T + shift - size / 2) - geometry.sizes(found.boxes) @ np.abs(turn.T) / 2
        found = _turned(found[(distance < size / 2).all(axis=1)], turn, shift)
        inside = geometry.clip(found.boxes, width, height)
        seen = geometry.areas(inside) / geometry.areas(found.boxes)
        # An object that is larger than the piece can only ever be seen in part.
        most = np.minimum(size / geometry.sizes(found.boxes), 1).prod(axis=1)
        kept = (seen > 0.1 * most) & (geometry.sizes(inside).min(axis=1) >= 1)
        pixels = warped(pixels, turn, shift, (width, height))
        return Crop(pixels, replace(found, boxes=inside)[kept], (seen >= _WHOLE * most)[kept])

    def _paste(self, crop: Crop, rng: np.random.Generator) -> Crop:
        """Blend an object from another field into a free spot, so that its class is not tied to its slide."""
        image, row = self._objects[_draw(self._object_odds, rng)]
        (pixels, found), turn = self._source(image), random_turn(self._settings, rng) / OVERSAMPLING
        source, side = _turned(found[[row]], turn, np.zeros(2)), self._settings.crop
        extent = geometry.sizes(source.boxes)
        patch = np.ceil(extent[0] * 1.3).astype(int)
        if patch.max() >= side:
            return crop
        corners = rng.integers(0, side - patch, (8, 2))
        spots = geometry.around(corners + patch / 2, extent)
        free = np.flatnonzero(geometry.iou(spots, crop.found.boxes).sum(axis=1) < 0.04)
        if not len(free):
            return crop
        (x, y), (width, height), shift = corners[free[0]], patch, patch / 2 - source.centers[0]
        radius = (np.linspace(-1, 1, height)[:, None] ** 2 + np.linspace(-1, 1, width) ** 2) ** 0.5
        opacity = np.clip((1 - radius) / 0.25, 0, 1).astype(np.float32)
        if outline := source.outline(0):  # all of the object, whatever its shape
            opacity = np.maximum(opacity, outlines.drawn(outline, np.append(-shift, patch - shift), (width, height)))
        under = crop.pixels[y : y + height, x : x + width]
        under[:] = cv2.blendLinear(warped(pixels, turn, shift, (width, height)), under, opacity, 1 - opacity)
        pasted = source.shifted(x + shift[0], y + shift[1])
        return Crop(crop.pixels, Findings.joined([crop.found, pasted]), np.append(crop.whole, True))


def _draw(cumulative: np.ndarray, rng: np.random.Generator) -> int:
    return int(np.searchsorted(cumulative, rng.random() * cumulative[-1]))


def _turned(found: Findings, turn: np.ndarray, shift: np.ndarray) -> Findings:
    """Cells are round: where there is no outline, turning the ellipse in a box keeps the box tight."""
    moved = found.moved(lambda points: points @ turn.T + shift)
    boxes = geometry.around(moved.centers, np.sqrt(geometry.sizes(found.boxes) ** 2 @ turn.T**2))
    for row, outline in enumerate(moved.outlines or ()):
        if outline:
            boxes[row] = outlines.bounds(outline)
    return replace(moved, boxes=boxes)
