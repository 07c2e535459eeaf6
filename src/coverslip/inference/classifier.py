"""From a field's squares to its class, for any network whose task is `classify`."""

from dataclasses import dataclass

import cv2
import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core.probability import softmax
from coverslip.images.squares import Squares
from coverslip.inference.card import Calibration
from coverslip.inference.descriptions import Description
from coverslip.inference.network import Network

_BATCH = 4
_SMOOTHING = 0.3  # of a cell of the map


@dataclass(frozen=True, eq=False)
class Answer:
    """What a classifier makes of one field, before calibration."""

    logits: np.ndarray  # (classes,)
    maps: np.ndarray  # (squares, classes, rows, columns)
    squares: Squares
    features: np.ndarray | None  # (rows, columns, channels), of `squares.side_by_side`

    @classmethod
    def of(cls, network: Network, squares: Squares, assay: Assay) -> "Answer":
        """Where the assay has a negative class, the most suspicious square decides. Otherwise all do, equally."""
        rows = range(len(squares.pixels))
        batches = []
        judged = []
        for start in rows[::_BATCH]:
            scores, places, *own = network(squares.pixels[start : start + _BATCH])
            batches.append((scores, places))
            for output in own:  # those of every square would fill the memory
                judged += [square for row, square in enumerate(output, start) if row in rows[squares.judged]]
        logits, maps = (np.concatenate(output).astype(float) for output in zip(*batches, strict=True))
        features = np.hstack(judged) if judged else None
        if assay.decision and assay.decision.negative:
            harmless = softmax(logits)[:, assay.class_names.index(assay.decision.negative)]
            return cls(logits[harmless.argmin()], maps, squares, features)
        return cls(logits.mean(axis=0), maps, squares, features)

    @property
    def description(self) -> Description | None:
        seen = self.squares.side_by_side
        if self.features is None:
            return Description.by_shared_network(seen, len(seen) ** 2)
        return Description.of_squares(seen, self.features)

    def evidence(self, calibration: Calibration, label: int, size: tuple[int, int], width: int) -> np.ndarray:
        """How much each place speaks for a class, from 0 to 1, in a picture of `size` of a field `width` across."""
        chances = probabilities(np.moveaxis(self.maps, 1, 3), calibration)[..., label]
        boxes = self.squares.boxes * size[0] / width
        cell = (boxes[0, 2] - boxes[0, 0]) / chances.shape[2]
        # Two squares that only touch leave a step, which no weighting can mend.
        return cv2.GaussianBlur(laid_out(chances, boxes, size), (0, 0), max(_SMOOTHING * cell, 0.1))


def laid_out(grids: np.ndarray, boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Stretch each grid over its box, and let each fade into the next where boxes overlap."""
    total, cover = np.zeros((2, size[1], size[0]), np.float32)
    for grid, box in zip(grids.astype(np.float32), boxes, strict=True):
        x0, y0 = box[:2].round().astype(int)
        x1, y1 = np.maximum(box[2:].round().astype(int), [x0 + 1, y0 + 1])
        window = np.s_[max(y0, 0) : y1, max(x0, 0) : x1]
        rows, columns = total[window].shape
        inside = np.s_[max(-y0, 0) : max(-y0, 0) + rows, max(-x0, 0) : max(-x0, 0) + columns]
        weights = np.outer(_from_the_ends(y1 - y0), _from_the_ends(x1 - x0))[inside]
        total[window] += weights * cv2.resize(grid, (x1 - x0, y1 - y0))[inside]
        cover[window] += weights
    return total / np.maximum(cover, 1)


def _from_the_ends(length: int) -> np.ndarray:
    steps = np.arange(1, length + 1, dtype=np.float32)
    return np.minimum(steps, steps[::-1])


def probabilities(logits: np.ndarray, calibration: Calibration) -> np.ndarray:
    return softmax(calibration.slope * logits + calibration.offsets)
