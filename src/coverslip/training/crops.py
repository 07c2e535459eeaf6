"""Cuts training images of any size into square pieces, with their labels."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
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
_WIDEST = np.log(2.5)  # a piece at another magnification shows cells from 0.4 to 2.5 times their size
_ALIASING_FROM = 1.9, 2.7  # image pixels per piece pixel. The limit varies, so that sharpness hides the magnification.

Side = Annotated[int, Field(ge=64, le=2048, multiple_of=32)]
Pasted = Annotated[float, Field(ge=0, le=20)]


class Cropping(Augmentation):
    crop: Side = 224  # side of a training piece, in network pixels
    rare: Share = 0.5  # chance that a piece is cut around an object, rare ones favoured
    paste: Pasted = 1  # objects pasted into a piece, on average
    mosaic: Share = 0  # chance that a piece is put together from four images
    magnify: Share = 0  # chance that a piece is shown at quite another magnification


@dataclass(frozen=True, eq=False)
class Crop:
    pixels: np.ndarray
    found: Findings  # boxes end at the piece's edge, and outlines may run past it
    whole: np.ndarray
    ignored: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))  # boxes that are not to count as background
    log_scale: float | None = None  # of its cells against the training images', if it was magnified


@dataclass(frozen=True, eq=False)
class _Source:
    """An image that pieces are cut from, with its labels in its own pixels."""

    pixels: np.ndarray
    found: Findings
    ignored: Findings

    @functools.cached_property
    def mirrored(self) -> "_Source":
        """With the labels of its eight mirror images too."""
        extent = np.array(self.pixels.shape[1::-1])
        shifts = [np.array(shift) for shift in itertools.product((0, -1, 1), repeat=2)]

        def all_around(found: Findings) -> Findings:
            return Findings.joined([found.moved(functools.partial(_reflected, extent, shift)) for shift in shifts])

        return _Source(self.pixels, all_around(self.found), all_around(self.ignored))


class Cropper:
    """An endless supply of pieces."""

    def __init__(
        self,
        labels: Sequence[Findings],
        view: Callable[[int], View],
        pixels: np.ndarray,
        settings: Cropping,
        ignored: Sequence[Findings] = (),
        oversampling: float = OVERSAMPLING,
    ) -> None:
        """`view(i)` is image `i` at `oversampling` times the network's size, and `pixels[i]` its area at that size."""

        def source(index: int) -> _Source:
            seen = self.view(index)
            places = ignored[index] if ignored else labels[index][:0]
            return _Source(seen.pixels, labels[index].moved(seen.from_photo), places.moved(seen.from_photo))

        self._settings = settings
        self._oversampling = oversampling
        cached = functools.lru_cache(max(2, int(CACHE_BYTES / (3 * oversampling**2 * pixels.mean()))))
        self.view = cached(view)
        self._source = cached(source)
        self._image_odds = np.cumsum(pixels / pixels.sum())
        self.crops_per_epoch = float(np.maximum(pixels / settings.crop**2, 1).sum())

        self._objects = np.array([(i, row) for i, found in enumerate(labels) for row in range(len(found))])
        classes = np.concatenate([found.labels for found in labels])
        # Rare classes are favoured, but a handful of examples must not be shown until learnt by heart.
        odds = np.maximum(np.bincount(classes), 100)[classes] ** -0.75
        odds *= np.concatenate([found.scores for found in labels]) ** 2  # doubtful ones are seldom chosen
        self._object_odds = np.cumsum(odds / odds.sum())

    def __call__(self, rng: np.random.Generator) -> Crop:
        chance = self._settings.magnify
        return self.magnified(rng) if chance and rng.random() < chance else self._piece(None, rng)

    def magnified(self, rng: np.random.Generator) -> Crop:
        return self._piece(rng.uniform(-_WIDEST, _WIDEST), rng)

    def _piece(self, log_scale: float | None, rng: np.random.Generator) -> Crop:
        settings = self._settings
        if rng.random() < settings.mosaic:
            crop = self._mosaic(log_scale, rng)
        else:
            crop = self._cut(settings.crop, settings.crop, log_scale, rng)
        for _ in range(rng.poisson(settings.paste)):
            crop = self._paste(crop, rng)
        return replace(crop, pixels=rephotograph(crop.pixels, settings, rng))

    def forget(self) -> None:
        """Free the memory of the images that were kept."""
        self.view.cache_clear()
        self._source.cache_clear()

    def _turn(self, log_scale: float | None, rng: np.random.Generator) -> np.ndarray:
        """From an image's pixels to a piece's."""
        turn = random_turn(self._settings, rng)
        if log_scale is not None:
            turn *= np.exp(log_scale) / _zoom_of(turn)
        return turn / self._oversampling

    def _mosaic(self, log_scale: float | None, rng: np.random.Generator) -> Crop:
        side = self._settings.crop
        x, y = rng.integers(side // 4, 3 * side // 4, 2).tolist()
        pixels = np.empty((side, side, 3), np.uint8)
        parts = []
        for (x0, x1), (y0, y1) in itertools.product([(0, x), (x, side)], [(0, y), (y, side)]):
            part = self._cut(x1 - x0, y1 - y0, log_scale, rng)
            pixels[y0:y1, x0:x1] = part.pixels
            parts.append(replace(part, found=part.found.shifted(x0, y0), ignored=part.ignored + np.tile([x0, y0], 2)))
        return Crop(
            pixels,
            Findings.joined([part.found for part in parts]),
            np.concatenate([part.whole for part in parts]),
            np.concatenate([part.ignored for part in parts]),
            log_scale,
        )

    def _cut(self, width: int, height: int, log_scale: float | None, rng: np.random.Generator) -> Crop:
        around_object = rng.random() < self._settings.rare
        if around_object:
            image, row = self._objects[draw(self._object_odds, rng)]
        else:
            image = draw(self._image_odds, rng)
        # Were there glass around a shrunken image, its edges would give the magnification away.
        mirrored = log_scale is not None
        source = self._source(image).mirrored if mirrored else self._source(image)
        turn = self._turn(log_scale, rng)
        size = np.array([width, height])
        extent = np.array(source.pixels.shape[1::-1])
        reach = size.min() / 2 / _zoom_of(turn)
        aim = source.found.centers[row] + rng.uniform(-0.7, 0.7, 2) * reach if around_object else rng.uniform(0, extent)
        margin = np.minimum(0.9 * reach, extent / 2)  # most of the piece stays on the image
        shift = size / 2 - turn @ np.clip(aim, margin, extent - margin)

        found = _turned(_touching(source.found, turn, shift, size), turn, shift)
        inside = geometry.clip(found.boxes, width, height)
        seen = geometry.areas(inside) / geometry.areas(found.boxes)
        # An object that is larger than the piece can only ever be seen in part.
        most = np.minimum(size / geometry.sizes(found.boxes), 1).prod(axis=1)
        kept = (seen > 0.1 * most) & (geometry.sizes(inside).min(axis=1) >= 1)
        ignored = _turned(_touching(source.ignored, turn, shift, size), turn, shift)
        return Crop(
            _resampled(source.pixels, turn, shift, (width, height), mirrored, rng),
            replace(found, boxes=inside)[kept],
            (seen >= _WHOLE * most)[kept],
            geometry.clip(ignored.boxes, width, height),
            log_scale,
        )

    def _paste(self, crop: Crop, rng: np.random.Generator) -> Crop:
        """Blend an object from another field into a free spot, so that its class is not tied to its slide."""
        image, row = self._objects[draw(self._object_odds, rng)]
        source = self._source(image)
        turn = self._turn(crop.log_scale, rng)
        chosen = _turned(source.found[[row]], turn, np.zeros(2))
        extent = geometry.sizes(chosen.boxes)
        patch = np.ceil(extent[0] * 1.3).astype(int)
        if patch.max() >= self._settings.crop:
            return crop
        corners = rng.integers(0, self._settings.crop - patch, (8, 2))
        spots = geometry.around(corners + patch / 2, extent)
        free = np.flatnonzero(geometry.iou(spots, crop.found.boxes).sum(axis=1) < 0.04)
        if not len(free):
            return crop
        x, y = corners[free[0]]
        width, height = patch
        shift = patch / 2 - chosen.centers[0]
        radius = (np.linspace(-1, 1, height)[:, None] ** 2 + np.linspace(-1, 1, width) ** 2) ** 0.5
        opacity = np.clip((1 - radius) / 0.25, 0, 1).astype(np.float32)
        if outline := chosen.outline(0):  # all of the object, whatever its shape
            opacity = np.maximum(opacity, outlines.drawn(outline, np.append(-shift, patch - shift), (width, height)))
        under = crop.pixels[y : y + height, x : x + width]
        over = _resampled(source.pixels, turn, shift, (width, height), False, rng)
        under[:] = cv2.blendLinear(over, under, opacity, 1 - opacity)
        pasted = chosen.shifted(x + shift[0], y + shift[1])
        return replace(crop, found=Findings.joined([crop.found, pasted]), whole=np.append(crop.whole, True))


def draw(cumulative: np.ndarray, rng: np.random.Generator) -> int:
    """A random index, from the running sum of each index's odds."""
    return int(np.searchsorted(cumulative, rng.random() * cumulative[-1]))


def _zoom_of(turn: np.ndarray) -> float:
    return float(abs(turn[0, 0] * turn[1, 1] - turn[0, 1] * turn[1, 0]) ** 0.5)


def _resampled(
    pixels: np.ndarray,
    turn: np.ndarray,
    shift: np.ndarray,
    size: tuple[int, int],
    mirrored: bool,
    rng: np.random.Generator,
) -> np.ndarray:
    """As `warped`, but what shrinks much is averaged, as a camera would."""
    step = 1 / _zoom_of(turn)
    if step < _ALIASING_FROM[0] or step < rng.uniform(*_ALIASING_FROM):
        return warped(pixels, turn, shift, size, mirrored)
    doubled = warped(pixels, 2 * turn, 2 * shift, (2 * size[0], 2 * size[1]), mirrored)
    return cv2.resize(doubled, size, interpolation=cv2.INTER_AREA)


def _reflected(extent: np.ndarray, shift: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points in the mirror image that lies `shift` images across and down."""
    return np.where(shift == 0, points, (shift + 1) * extent - points)


def _touching(found: Findings, turn: np.ndarray, shift: np.ndarray, size: np.ndarray) -> Findings:
    """Those that reach into a piece of this size."""
    distance = np.abs(found.centers @ turn.T + shift - size / 2) - geometry.sizes(found.boxes) @ np.abs(turn.T) / 2
    return found[(distance < size / 2).all(axis=1)]


def _turned(found: Findings, turn: np.ndarray, shift: np.ndarray) -> Findings:
    """Cells are round: where there is no outline, turning the ellipse in a box keeps the box tight."""
    if not len(found):
        return found
    moved = found.moved(lambda points: points @ turn.T + shift)
    boxes = geometry.around(moved.centers, np.sqrt(geometry.sizes(found.boxes) ** 2 @ turn.T**2))
    for row, outline in enumerate(moved.outlines or ()):
        if outline:
            boxes[row] = outlines.bounds(outline)
    return replace(moved, boxes=boxes)
