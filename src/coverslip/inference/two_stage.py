"""Find, then type: a light network finds the cells at half size, and a second types each from a sharp crop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from coverslip.core import geometry
from coverslip.core.findings import Findings
from coverslip.images import quality
from coverslip.images.prepare import SIDE_MULTIPLE, View
from coverslip.images.tiles import Tile
from coverslip.inference.card import Stages
from coverslip.inference.detector import Detection, Detector, padded, round_up
from coverslip.inference.merging import owned, voted
from coverslip.inference.typer import Typer

LOG_SCALE = "log_scale"  # its key in `Findings.data`: the log of a cell's magnification against the training images'
SHRINK = 2  # view pixels per pixel of the finder
FEATURE_CELL = SHRINK * SIDE_MULTIPLE  # view pixels along one cell of `Detection.features`
_STRIDE = 8  # finder pixels between two of its answers
_LEAST_VOTE = 0.5  # of `Stages.faintest`. A fainter box has no say in a finding's edges.
_TELLING_REACH = 1 / 3  # of the finder's reach. All that lies further off changes a score by less than .01.
_OVERLAPS_PER_TILE = 6
_SURE = 0.25  # the chance from which a cell tells of the scale
_MOSTLY_STAINED = 0.8


@dataclass(frozen=True)
class TwoStageDetector(Detector):
    """Its findings have `embeddings`, and `LOG_SCALE` in their data if it has learnt to read that."""

    stages: Stages
    typer: Typer

    @property
    def tiling(self) -> tuple[int, int]:
        """Tiles start on the finder's grid, and each sees what matters to the findings that it owns."""
        margin = _TELLING_REACH * self.stages.reach + self.decoding.largest_object / 4
        overlap = round_up(2 * margin, FEATURE_CELL)
        return round_up(_OVERLAPS_PER_TILE * overlap, FEATURE_CELL), overlap

    def in_tile(self, tile: Tile, pixels: np.ndarray) -> Detection:
        left, top = tile.box[:2]
        detection = self.untyped(pixels)
        found = owned(tile, detection.objects.shifted(left, top))
        assert found.class_scores is not None
        embeddings = self.typer.embed(pixels, found.centers - (left, top), found.class_scores)
        return replace(detection, objects=self.retyped(found.with_data(embeddings=embeddings)))

    def retyped(self, found: Findings) -> Findings:
        """With the scores that the typer's head gives their embeddings."""
        assert found.embeddings is not None
        return found.rescored(self.typer.head.scores(found.embeddings))

    def untyped(self, pixels: np.ndarray) -> Detection:
        """The finder's findings alone, in one pass. They tell the scale, at a fraction of the cost."""
        height, width = pixels.shape[:2]
        boxes, scores, log_scales, features = (output[0] for output in self.network(_halved(pixels)[None]))
        rows = np.flatnonzero(scores.sum(axis=1) > _LEAST_VOTE * self.stages.faintest)
        inside = geometry.clip(SHRINK * boxes[rows].astype(float), width, height)
        found = Findings.predicted(self.classes, inside, scores[rows].astype(float))
        if reading := self.stages.scale:
            found = found.with_data(**{LOG_SCALE: reading.slope * log_scales[rows] + reading.offset})
        found = voted(found[geometry.sizes(inside).min(axis=1) >= 1], self.decoding.overlap)
        return Detection(found[found.chance_of(self.classes) >= self.stages.faintest], features)

    def sized(self, pixels: np.ndarray) -> Findings:
        """What tells the scale: the finder's findings, or else one point for each of its answers on tissue."""
        reading = self.stages.scale
        if self.stages.scale_from == "cells" or not reading:
            return self.untyped(pixels).objects
        small = _halved(pixels)
        log_scales = self.network(small[None])[2][0]
        on_tissue = stained_shares(small, _STRIDE) > _MOSTLY_STAINED
        points = (np.argwhere(on_tissue)[:, ::-1] + 0.5) * _STRIDE * SHRINK
        places = Findings.predicted(self.classes, np.tile(points, 2), np.ones((len(points), len(self.classes))))
        return places.with_data(**{LOG_SCALE: reading.slope * log_scales[on_tissue.ravel()] + reading.offset})

    def embed(self, view: View, centers: np.ndarray) -> np.ndarray:
        """Embeddings at any places of a photograph, such as those of cells that a reviewer added."""
        centers = view.from_photo(centers)
        small = _halved(view.pixels)
        scores = self.network(small[None])[1].reshape(len(small) // _STRIDE, -1, len(self.classes))
        column, row = (centers // (SHRINK * _STRIDE)).astype(int).clip(0, np.array(scores.shape[1::-1]) - 1).T
        return self.typer.embed(view.pixels, centers, scores[row, column])

    def _joined_features(self, parts: Sequence[tuple[Tile, Detection]]) -> np.ndarray | None:
        features = [detection.features for _, detection in parts if detection.features is not None]
        right, bottom = (round_up(edge, FEATURE_CELL) // FEATURE_CELL for edge in parts[-1][0].box[2:])
        joined = np.empty((bottom, right, features[0].shape[2]), np.float32)
        for (tile, _), part in zip(parts, features, strict=True):  # each tile overwrites the margins of earlier ones
            left, top = (edge // FEATURE_CELL for edge in tile.box[:2])
            x, y = (int(max(edge, 0)) // FEATURE_CELL for edge in tile.core[:2])
            joined[y : top + part.shape[0], x : left + part.shape[1]] = part[y - top :, x - left :]
        return joined


def measured_scale(found: Findings) -> float | None:
    """How many times as large the cells appear as in training. None if no finding is sure enough to tell."""
    chances = found.chance_of(found.classes)
    sure = chances >= _SURE
    if LOG_SCALE not in found.data or not sure.any():
        return None
    return float(np.exp(np.average(found.data[LOG_SCALE][sure], weights=chances[sure])))


def stained_shares(pixels: np.ndarray, stride: int) -> np.ndarray:
    """How much is stained around each of a finder's answers."""
    size = pixels.shape[1] // stride, pixels.shape[0] // stride
    return cv2.resize(quality.stained(pixels).astype(np.float32), size, interpolation=cv2.INTER_AREA)


def _halved(pixels: np.ndarray) -> np.ndarray:
    """As the finder takes them."""
    even = padded(pixels, multiple=SHRINK)
    return padded(cv2.resize(even, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA))
