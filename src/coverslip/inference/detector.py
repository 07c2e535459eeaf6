"""From a prepared field to findings, for any network whose task is `detect` or `segment`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coverslip.core import geometry, outlines
from coverslip.core.findings import Findings
from coverslip.images.illumination import GLASS
from coverslip.images.prepare import SIDE_MULTIPLE, View
from coverslip.images.tiles import Tile, tiles
from coverslip.inference.card import Decoding
from coverslip.inference.merging import SEAM_MARGIN, across_seams, distinct, owned, voted
from coverslip.inference.network import Network

_TILE_SIDE = 768
_FAINTEST = 0.02  # a box that is less likely than this to be any object is not considered
_FAINT, _MOST_FAINT = 0.2, 4000  # and of the faint ones in a tile, only the likeliest are
_CROWDED = 0.5  # of a network's answers. With more objects than this, it may have had no room for others.
_CLOSER_LOOKS = 3  # each makes room for about 2.5 times as many


@dataclass(frozen=True, eq=False)
class Detection:
    objects: Findings
    features: np.ndarray | None = None  # (rows, columns, channels): a two-stage finder's coarse map of all that it saw


@dataclass(frozen=True)
class Detector:
    network: Network
    classes: tuple[str, ...]
    decoding: Decoding

    @property
    def tiling(self) -> tuple[int, int]:
        """The side of a tile and the overlap of two, in network pixels."""
        overlap = round_up(min(self.decoding.largest_object * 1.25 + 2 * SEAM_MARGIN, _TILE_SIDE))
        side = self.decoding.tile or max(_TILE_SIDE, 3 * overlap, min(6 * overlap, 2 * _TILE_SIDE))
        return side, min(overlap, side // 2)

    def __call__(self, view: View) -> Findings:
        """Every object that the network suspects, however faintly, most certain first."""
        return self.detect(view).objects

    def detect(self, view: View) -> Detection:
        parts = [(tile, self.in_tile(tile, part)) for tile, part in _cut(view.pixels, *self.tiling)]
        found = self._joined((tile, detection.objects) for tile, detection in parts)
        found = found[view.is_lit(found.centers)].surest_first().moved(view.to_photo)
        return Detection(found, self._joined_features(parts))

    def look(self, pixels: np.ndarray) -> Findings:
        """The objects in an image of any size, in one pass."""
        [(tile, _)] = _cut(pixels, max(pixels.shape), 0)
        return self.in_tile(tile, pixels).objects

    def in_tile(self, tile: Tile, pixels: np.ndarray) -> Detection:
        """The objects that a tile owns, in the coordinates of the image that it was cut from."""
        return Detection(owned(tile, self._found(pixels, _CLOSER_LOOKS).shifted(*tile.box[:2])))

    def _joined(self, parts: Iterable[tuple[Tile, Findings]]) -> Findings:
        return Findings.joined(list(across_seams(parts, self.decoding.overlap)))

    def _joined_features(self, parts: Sequence[tuple[Tile, Detection]]) -> np.ndarray | None:
        return None

    def _found(self, pixels: np.ndarray, looks: int) -> Findings:
        """A tile too crowded for the network is looked at again, a quarter at a time."""
        height, width = pixels.shape[:2]
        found = self._decoded(likely(self.network(padded(pixels, self.decoding.tile)[None])), width, height)
        most = self.decoding.most_objects
        sure = found.boxes[found.chance_of(self.classes) > 0.5]
        # Boxes that lie several deep come from a network that has not learnt yet, and not from a crowd.
        if most and looks and len(sure) > _CROWDED * most and geometry.areas(sure).sum() < 2 * width * height:
            overlap = max(width, height) // 4
            quarters = _cut(pixels, (max(width, height) + overlap + 1) // 2, overlap)
            return self._joined(
                (tile, owned(tile, self._found(part, looks - 1).shifted(*tile.box[:2]))) for tile, part in quarters
            )
        return calibrated(found, self.decoding.slope, self.decoding.offset)

    def _decoded(self, outputs: Sequence[np.ndarray], width: int, height: int) -> Findings:
        boxes, scores, *masks = (output[0] for output in outputs)
        if not masks:
            found = Findings.predicted(self.classes, geometry.clip(boxes, width, height), scores.astype(float))
            return voted(found[geometry.sizes(found.boxes).min(axis=1) >= 1], self.decoding.overlap)
        rings = [outlines.traced(mask, box) for mask, box in zip(masks[0], boxes.astype(float), strict=True)]
        shapes = [[[ring[0][0].clip(0, (width, height))]] if ring else None for ring in rings]
        tight = np.array([outlines.bounds(shape) if shape else (0,) * 4 for shape in shapes]).reshape(-1, 4)
        found = Findings.predicted(self.classes, tight, scores.astype(float), shapes)
        found = found[geometry.sizes(tight).min(axis=1) >= 1]
        return found[distinct(found, self.decoding.overlap)]


def calibrated(found: Findings, slope: float, offset: float) -> Findings:
    """With Platt's calibration of each one's chance of being an object."""
    assert found.class_scores is not None
    total = found.class_scores.sum(axis=1, keepdims=True)
    return found.rescored(found.class_scores / total / (1 + np.exp(-slope * logit(total) - offset)))


def likely(outputs: Sequence[np.ndarray]) -> list[np.ndarray]:
    """A network's outputs for one image, without the rows that cannot matter."""
    certainty = outputs[1][0].sum(axis=1)
    rows = np.flatnonzero(certainty > _FAINTEST)
    if len(rows) > (room := int((certainty > _FAINT).sum()) + _MOST_FAINT):
        rows = np.argpartition(-certainty, room)[:room]
    return [output[:, rows] for output in outputs]


def padded(pixels: np.ndarray, side: int | None = None, multiple: int = SIDE_MULTIPLE) -> np.ndarray:
    """Add glass below and to the right, up to `side` or else to a size that a network takes."""
    below, right = ((side or round_up(length, multiple)) - length for length in pixels.shape[:2])
    if not (below or right):
        return np.ascontiguousarray(pixels)
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(GLASS,) * 3)


def logit(probability: np.ndarray) -> np.ndarray:
    probability = probability.clip(1e-4, 1 - 1e-4)
    return np.log(probability / (1 - probability))


def round_up(side: float, multiple: int = SIDE_MULTIPLE) -> int:
    return int(-(-side // multiple) * multiple)


def _cut(pixels: np.ndarray, side: int, overlap: int) -> list[tuple[Tile, np.ndarray]]:
    height, width = pixels.shape[:2]
    return [
        (tile, pixels[tile.box[1] : tile.box[3], tile.box[0] : tile.box[2]])
        for tile in tiles(width, height, side, overlap)
    ]
