"""From a prepared field to findings, for any network whose task is `detect` or `segment`."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coverslip.core import geometry, outlines
from coverslip.core.findings import Findings
from coverslip.images.illumination import GLASS
from coverslip.images.prepare import SIDE_MULTIPLE, View
from coverslip.images.tiles import tiles
from coverslip.inference.card import Decoding
from coverslip.inference.merging import SEAM_MARGIN, across_seams, distinct, owned, voted
from coverslip.inference.network import Network

_TILE_SIDE = 768
_FAINTEST = 0.02  # a box that is less likely than this to be any object is not considered
_FAINT, _MOST_FAINT = 0.2, 4000  # and of the faint ones in a tile, only the likeliest are
_CROWDED = 0.5  # of a network's answers. With more objects than this, it may have had no room for others.
_CLOSER_LOOKS = 3  # each makes room for about 2.5 times as many


@dataclass(frozen=True)
class Detector:
    network: Network
    classes: tuple[str, ...]
    decoding: Decoding

    @property
    def tiling(self) -> tuple[int, int]:
        """The side of a tile and the overlap of two, in network pixels."""
        overlap = _round_up(min(self.decoding.largest_object * 1.25 + 2 * SEAM_MARGIN, _TILE_SIDE))
        side = self.decoding.tile or max(_TILE_SIDE, 3 * overlap, min(6 * overlap, 2 * _TILE_SIDE))
        return side, min(overlap, side // 2)

    def __call__(self, view: View) -> Findings:
        """Every object that the network suspects, however faintly, most certain first."""
        found = self._in_tiles(view.pixels, *self.tiling, _CLOSER_LOOKS)
        return found[view.is_lit(found.centers)].surest_first().moved(view.to_photo)

    def _in_tiles(self, pixels: np.ndarray, side: int, overlap: int, looks: int) -> Findings:
        parts = (
            (tile, owned(tile, self.look(pixels[y0:y1, x0:x1], looks).shifted(x0, y0)))
            for tile in tiles(pixels.shape[1], pixels.shape[0], side, overlap)
            for x0, y0, x1, y1 in [tile.box]
        )
        return Findings.joined(list(across_seams(parts, self.decoding.overlap)))

    def look(self, pixels: np.ndarray, looks: int = _CLOSER_LOOKS) -> Findings:
        """The objects in one tile. A tile too crowded for the network is looked at again, a quarter at a time."""
        height, width = pixels.shape[:2]
        found = self._decoded(likely(self.network(padded(pixels, self.decoding.tile)[None])), width, height)
        most, sure = self.decoding.most_objects, found.boxes[found.chance_of(self.classes) > 0.5]
        # Boxes that lie several deep come from a network that has not learnt yet, and not from a crowd.
        if most and looks and len(sure) > _CROWDED * most and geometry.areas(sure).sum() < 2 * width * height:
            overlap = max(width, height) // 4
            return self._in_tiles(pixels, (max(width, height) + overlap + 1) // 2, overlap, looks - 1)
        return self._calibrated(found)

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

    def _calibrated(self, found: Findings) -> Findings:
        assert found.class_scores is not None
        total = found.class_scores.sum(axis=1, keepdims=True)
        scores = found.class_scores / total / (1 + np.exp(-self.decoding.slope * logit(total) - self.decoding.offset))
        return Findings.predicted(self.classes, found.boxes, scores, found.outlines or ())


def likely(outputs: Sequence[np.ndarray]) -> list[np.ndarray]:
    """A network's outputs for one image, without the rows that cannot matter."""
    certainty = outputs[1][0].sum(axis=1)
    rows = np.flatnonzero(certainty > _FAINTEST)
    if len(rows) > (room := int((certainty > _FAINT).sum()) + _MOST_FAINT):
        rows = np.argpartition(-certainty, room)[:room]
    return [output[:, rows] for output in outputs]


def padded(pixels: np.ndarray, side: int | None = None) -> np.ndarray:
    """Add glass below and to the right, up to `side` or else to a size that a network takes."""
    below, right = ((side or _round_up(length)) - length for length in pixels.shape[:2])
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(GLASS,) * 3)


def logit(probability: np.ndarray) -> np.ndarray:
    probability = probability.clip(1e-4, 1 - 1e-4)
    return np.log(probability / (1 - probability))


def _round_up(side: float) -> int:
    return int(-(-side // SIDE_MULTIPLE) * SIDE_MULTIPLE)
