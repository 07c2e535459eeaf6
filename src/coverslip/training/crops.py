"""Cuts training images of any size into square pieces, with their labels."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coverslip.core import geometry
from coverslip.core.findings import Findings
from coverslip.images.illumination import GLASS
from coverslip.images.prepare import View
from coverslip.training.augment import Augmentation, rephotograph

OVERSAMPLING = 1.4  # pieces are cut from finer copies, so that turning them does not blur them
_WHOLE = 0.6  # an object with less of its box inside the piece is neither taught nor punished
_CACHE_BYTES = 3e9


@dataclass(frozen=True, eq=False)
class Crop:
    pixels: np.ndarray
    boxes: np.ndarray
    labels: np.ndarray
    whole: np.ndarray


class Cropper:
    """An endless supply of pieces. `view(i)` is image `i` at `OVERSAMPLING` times the network's size."""

    def __init__(
        self, labels: Sequence[Findings], view: Callable[[int], View], pixels: np.ndarray, settings: Augmentation
    ) -> None:
        """`pixels` is each image's area at the network's size."""
        self._labels, self._settings = labels, settings
        capacity = max(2, int(_CACHE_BYTES / (3 * OVERSAMPLING**2 * pixels.mean())))
        self._view = functools.lru_cache(capacity)(view)
        self._image_odds = np.cumsum(pixels / pixels.sum())
        self.crops_per_epoch = float(np.maximum(pixels / settings.crop**2, 1).sum())

        self._objects = np.array([(i, row) for i, found in enumerate(labels) for row in range(len(found))])
        classes = np.concatenate([found.labels for found in labels])
        # Rare classes are favoured, but a handful of examples must not be shown until learnt by heart.
        odds = np.maximum(np.bincount(classes), 100)[classes] ** -0.75
        self._object_odds = np.cumsum(odds / odds.sum())

    def __call__(self, rng: np.random.Generator) -> Crop:
        if rng.random() < self._settings.rare:
            image, row = self._objects[_draw(self._object_odds, rng)]
            crop = self._cut(image, row, rng)
        else:
            crop = self._cut(_draw(self._image_odds, rng), None, rng)
        for _ in range(rng.poisson(self._settings.paste)):
            crop = self._paste(crop, rng)
        return Crop(rephotograph(crop.pixels, self._settings, rng), crop.boxes, crop.labels, crop.whole)

    def _cut(self, image: int, row: int | None, rng: np.random.Generator) -> Crop:
        view, side = self._view(image), self._settings.crop
        found = self._labels[image].moved(view.from_photo)
        turn = self._turn(rng)
        extent = np.array(view.pixels.shape[1::-1])
        reach = side / 2 / np.sqrt(abs(np.linalg.det(turn)))
        aim = rng.uniform(0, extent) if row is None else found.centers[row] + rng.uniform(-0.7, 0.7, 2) * reach
        margin = np.minimum(0.9 * reach, extent / 2)  # most of the piece stays on the image
        shift = side / 2 - turn @ np.clip(aim, margin, extent - margin)

        boxes = _turned(found.boxes, turn, shift)
        inside = geometry.clip(boxes, side, side)
        seen = geometry.areas(inside) / geometry.areas(boxes)
        # An object that is larger than the piece can only ever be seen in part.
        most = np.minimum(side / geometry.sizes(boxes), 1).prod(axis=1)
        kept = seen > 0.1 * most
        pixels = _warped(view.pixels, turn, shift, (side, side))
        return Crop(pixels, inside[kept], found.labels[kept], (seen >= _WHOLE * most)[kept])

    def _paste(self, crop: Crop, rng: np.random.Generator) -> Crop:
        """Blend an object from another field into a free spot, so that its class is not tied to its slide."""
        image, row = self._objects[_draw(self._object_odds, rng)]
        view, turn, side = self._view(image), self._turn(rng), self._settings.crop
        source = self._labels[image][[row]].moved(view.from_photo)
        extent = geometry.sizes(_turned(source.boxes, turn, np.zeros(2)))
        patch = np.ceil(extent[0] * 1.3).astype(int)
        if patch.max() >= side:
            return crop
        corners = rng.integers(0, side - patch, (8, 2))
        spots = geometry.around(corners + patch / 2, extent)
        free = np.flatnonzero(geometry.iou(spots, crop.boxes).sum(axis=1) < 0.04)
        if not len(free):
            return crop
        (x, y), (width, height) = corners[free[0]], patch
        pixels = _warped(view.pixels, turn, patch / 2 - turn @ source.centers[0], (width, height))
        radius = (np.linspace(-1, 1, height)[:, None] ** 2 + np.linspace(-1, 1, width) ** 2) ** 0.5
        opacity = np.clip((1 - radius) / 0.25, 0, 1).astype(np.float32)
        under = crop.pixels[y : y + height, x : x + width]
        under[:] = cv2.blendLinear(pixels, under, opacity, 1 - opacity)
        boxes = np.vstack([crop.boxes, spots[free[0]]])
        return Crop(crop.pixels, boxes, np.append(crop.labels, source.labels), np.append(crop.whole, True))

    def _turn(self, rng: np.random.Generator) -> np.ndarray:
        """A random flip, rotation and scale, from a view's pixels to the network's."""
        quarters = rng.uniform(0, 4) if rng.random() < self._settings.rotate else rng.integers(4)
        cos, sin = np.cos(quarters * np.pi / 2), np.sin(quarters * np.pi / 2)
        stretch = np.exp(self._settings.scale * (rng.uniform(-1, 1) + rng.uniform(-0.3, 0.3, 2)))
        return np.array([[cos, -sin], [sin, cos]]) * stretch * [rng.choice([-1, 1]), 1] / OVERSAMPLING


def _draw(cumulative: np.ndarray, rng: np.random.Generator) -> int:
    return int(np.searchsorted(cumulative, rng.random() * cumulative[-1]))


def _turned(boxes: np.ndarray, turn: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Cells are round: turning the ellipse in each box, not its corners, keeps the box tight."""
    return geometry.around(geometry.centers(boxes) @ turn.T + shift, np.sqrt(geometry.sizes(boxes) ** 2 @ turn.T**2))


def _warped(pixels: np.ndarray, turn: np.ndarray, shift: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    # OpenCV counts from a pixel's middle, and boxes from its corner.
    matrix = np.column_stack([turn, shift + turn @ [0.5, 0.5] - 0.5])
    return cv2.warpAffine(pixels, matrix, size, borderValue=(GLASS,) * 3)
