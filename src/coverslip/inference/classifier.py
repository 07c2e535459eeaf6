"""From a field's squares to its class, for any network whose task is `classify`."""

from dataclasses import dataclass

import cv2
import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core.probability import softmax
from coverslip.images.squares import Squares
from coverslip.inference.card import Calibration
from coverslip.inference.network import Network

_BATCH = 4


@dataclass(frozen=True, eq=False)
class Answer:
    """What a classifier makes of one field, before calibration."""

    logits: np.ndarray  # (classes,)
    maps: np.ndarray  # (squares, classes, rows, columns)
    squares: Squares

    @classmethod
    def of(cls, network: Network, squares: Squares, assay: Assay) -> "Answer":
        """Where the assay has a negative class, the most suspicious square decides. Otherwise all do, equally."""
        batches = [network(squares.pixels[start : start + _BATCH]) for start in range(0, len(squares.pixels), _BATCH)]
        logits, maps = (np.concatenate(output).astype(float) for output in zip(*batches, strict=True))
        if assay.decision and assay.decision.negative:
            harmless = softmax(logits)[:, assay.class_names.index(assay.decision.negative)]
            return cls(logits[harmless.argmin()], maps, squares)
        return cls(logits.mean(axis=0), maps, squares)

    def evidence(self, calibration: Calibration, label: int, size: tuple[int, int], width: int) -> np.ndarray:
        """How much each place speaks for a class, from 0 to 1, in a picture of `size` of a field `width` across."""
        chances = probabilities(np.moveaxis(self.maps, 1, 3), calibration)[..., label]
        return laid_out(chances, self.squares.boxes * size[0] / width, size)


def laid_out(grids: np.ndarray, boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Stretch each grid over its box, and take the mean where boxes overlap."""
    total, cover = np.zeros((2, size[1], size[0]), np.float32)
    for grid, box in zip(grids.astype(np.float32), boxes, strict=True):
        x0, y0 = box[:2].round().astype(int)
        x1, y1 = np.maximum(box[2:].round().astype(int), [x0 + 1, y0 + 1])
        window = np.s_[max(y0, 0) : y1, max(x0, 0) : x1]
        rows, columns = total[window].shape
        total[window] += cv2.resize(grid, (x1 - x0, y1 - y0))[max(-y0, 0) :, max(-x0, 0) :][:rows, :columns]
        cover[window] += 1
    return total / np.maximum(cover, 1)


def probabilities(logits: np.ndarray, calibration: Calibration) -> np.ndarray:
    return softmax(calibration.slope * logits + calibration.offsets)
