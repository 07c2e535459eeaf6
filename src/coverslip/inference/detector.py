"""From a prepared field to findings, for any network with the detection outputs.

A network takes `image` (batch, height, width, 3; uint8 RGB; sides a multiple of 32) and gives `boxes`
(batch, n, 4) and `scores` (batch, n, classes), with no overlaps removed.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from coverslip.core import geometry
from coverslip.core.findings import Findings
from coverslip.images.illumination import GLASS
from coverslip.images.prepare import SIDE_MULTIPLE, View
from coverslip.images.tiles import tiles
from coverslip.inference.card import Decoding

Network = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

_TILE_SIDE = 768
_FAINTEST = 0.02  # a box that is less likely than this to be any object is not considered
_VOTING_OVERLAP = 0.6
_SEAM_MARGIN = 8  # two tiles may each place one object's centre just on the other's side


@dataclass(frozen=True)
class Detector:
    network: Network
    classes: tuple[str, ...]
    decoding: Decoding

    def __call__(self, view: View) -> Findings:
        """Every object that the network suspects, however faintly, most certain first."""
        height, width = view.pixels.shape[:2]
        overlap = _round_up(min(self.decoding.largest_object * 1.25 + 2 * _SEAM_MARGIN, _TILE_SIDE))
        found = []
        for tile in tiles(width, height, max(_TILE_SIDE, 3 * overlap), overlap):
            x0, y0, x1, y1 = tile.box
            boxes, scores = self._look(view.pixels[y0:y1, x0:x1])
            boxes += (x0, y0, x0, y0)
            middles = geometry.centers(boxes)
            kept = tile.owns(middles, _SEAM_MARGIN) & view.is_lit(middles)
            found.append((boxes[kept], scores[kept], ~tile.owns(middles[kept], -2 * _SEAM_MARGIN)))
        boxes, scores, at_seam = (np.concatenate(column) for column in zip(*found, strict=True))

        seam = np.flatnonzero(at_seam)
        kept = ~at_seam
        kept[seam[_distinct(boxes[seam], scores[seam].sum(axis=1), self.decoding.overlap)]] = True
        findings = Findings.predicted(self.classes, boxes[kept], self._calibrated(scores[kept]))
        return findings[np.argsort(-findings.scores, kind="stable")].moved(view.to_photo)

    def _look(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        height, width = pixels.shape[:2]
        boxes, scores = (output[0] for output in self.network(padded(pixels)[None]))
        likely = scores.sum(axis=1) > _FAINTEST
        boxes, scores = geometry.clip(boxes[likely], width, height), scores[likely].astype(float)
        sized = geometry.sizes(boxes).min(axis=1) >= 1
        return _merged(boxes[sized], scores[sized], self.decoding.overlap)

    def _calibrated(self, scores: np.ndarray) -> np.ndarray:
        total = scores.sum(axis=1, keepdims=True)
        return scores / total / (1 + np.exp(-self.decoding.slope * logit(total) - self.decoding.offset))


def padded(pixels: np.ndarray) -> np.ndarray:
    """Add glass below and to the right, up to a size that a network takes."""
    below, right = (_round_up(side) - side for side in pixels.shape[:2])
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(GLASS,) * 3)


def logit(probability: np.ndarray) -> np.ndarray:
    probability = probability.clip(1e-4, 1 - 1e-4)
    return np.log(probability / (1 - probability))


def _merged(boxes: np.ndarray, scores: np.ndarray, overlap: float) -> tuple[np.ndarray, np.ndarray]:
    """Keep the best box of each object, and let the boxes that agree with it vote on its edges and class."""
    certainty = scores.sum(axis=1)
    kept = _distinct(boxes, certainty, overlap)
    voted = np.empty((len(kept), 4 + scores.shape[1]))
    ballots = np.hstack([boxes, scores / certainty[:, None]])
    for start in range(0, len(kept), 128):  # in blocks, to bound the memory of a crowded tile
        votes = (geometry.iou(boxes[kept[start : start + 128]], boxes) > _VOTING_OVERLAP) * certainty**2
        voted[start : start + 128] = np.einsum("kn,nc->kc", votes, ballots) / votes.sum(axis=1, keepdims=True)
    return voted[:, :4], voted[:, 4:] * certainty[kept, None]


def _distinct(boxes: np.ndarray, certainty: np.ndarray, overlap: float) -> np.ndarray:
    rectangles = np.hstack([boxes[:, :2], geometry.sizes(boxes)])
    return np.array(cv2.dnn.NMSBoxes(rectangles.tolist(), certainty.tolist(), 0, overlap), dtype=np.intp)


def _round_up(side: float) -> int:
    return int(-(-side // SIDE_MULTIPLE) * SIDE_MULTIPLE)
