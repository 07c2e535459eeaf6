"""The examples of a typer: squares around labelled cells, around a finder's mistakes, and around other labs' cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from coverslip.core import geometry
from coverslip.core.findings import Findings
from coverslip.inference.card import Square
from coverslip.training.augment import Augmentation, Share, random_turn, rephotograph, warped
from coverslip.training.crops import draw
from coverslip.training.single_cells import SingleCell

_OFF_CENTRE = 0.03  # of a square's side: the deviation of a finder's aim
_FEW = 60  # a class with fewer examples is favoured no further, lest they be learnt by heart
_ON_A_CELL = 0.25  # IoU. A box that overlaps a label this much shows a cell, however badly it is drawn.


class Sampling(Augmentation):
    background: Share = 0.2  # chance that a square shows one of the finder's mistakes
    enlarged_mistakes: float = Field(default=1, ge=1, le=2)  # they are also sought, and shown, this much larger
    borrowed: Share = 0.25  # chance that it shows one of the single cells, if there are any


@dataclass(frozen=True, eq=False)
class Spots:
    """Places in the training images."""

    images: np.ndarray  # (n,)
    centers: np.ndarray  # (n, 2), in pixels of the views
    labels: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, found: Sequence[Findings]) -> "Spots":
        """From each image's objects."""
        joined = Findings.joined(found)
        return cls(
            np.repeat(np.arange(len(found)), list(map(len, found))), joined.centers, joined.labels, joined.scores
        )


@dataclass(frozen=True, eq=False)
class CellExample:
    pixels: np.ndarray
    classes: np.ndarray  # which it may have. None for background, and several where only its group is known.
    spot: int | None = None  # its row among the labelled cells, if it is one of them
    score: float = 1  # unless it is a doubtful one


class SquareCutter:
    """An endless supply of examples. `view(i)` is the pixels of image `i`."""

    def __init__(
        self,
        cells: Spots,
        mistakes: Spots,
        singles: Sequence[SingleCell],
        view: Callable[[int], np.ndarray],
        classes: int,
        square: Square,
        settings: Sampling,
    ) -> None:
        self._cells = cells
        self._mistakes = mistakes
        # A single cell stands in for a labelled one of its class, so that a foreign look says nothing of the class.
        self._singles = [[single for single in singles if single.classes[label]] for label in range(classes)]
        self._view = view
        self._classes = np.arange(classes)
        self._square = square
        self._settings = settings
        self._cell_odds = np.cumsum(np.maximum(np.bincount(cells.labels), _FEW)[cells.labels] ** -0.5 * cells.scores**2)
        self._mistake_odds = np.cumsum(mistakes.scores)

    def __call__(self, rng: np.random.Generator) -> CellExample:
        settings = self._settings
        side = self._square.pixels
        turn = random_turn(settings, rng) * side / self._square.side
        middle = side * (0.5 + rng.normal(0, _OFF_CENTRE, 2))

        def cut(pixels: np.ndarray, center: np.ndarray) -> np.ndarray:
            return warped(pixels, turn, middle - turn @ center, (side, side))

        kind = rng.random()
        row = draw(self._cell_odds, rng)
        if kind < settings.background and len(self._mistake_odds):
            row = draw(self._mistake_odds, rng)
            if settings.enlarged_mistakes > 1:
                turn *= settings.enlarged_mistakes ** rng.random()
            pixels = cut(self._view(self._mistakes.images[row]), self._mistakes.centers[row])
            example = CellExample(pixels, np.zeros(len(self._classes), bool))
        elif kind > 1 - settings.borrowed and len(singles := self._singles[self._cells.labels[row]]):
            single = singles[rng.integers(len(singles))]
            under = self._view(rng.choice(self._cells.images))
            layer = cut(single.pixels, single.nucleus)  # its alpha is 0 beyond its edge
            opacity = layer[..., 3:] / np.float32(255)
            pixels = opacity * layer[..., :3] + (1 - opacity) * cut(under, rng.uniform(0, under.shape[1::-1]))
            example = CellExample(pixels.astype(np.uint8), single.classes)
        else:
            pixels = cut(self._view(self._cells.images[row]), self._cells.centers[row])
            example = CellExample(pixels, self._classes == self._cells.labels[row], row, self._cells.scores[row])
        return replace(example, pixels=rephotograph(example.pixels, settings, rng))


def mistakes_among(found: Findings, known: np.ndarray, unlabelled_from: float) -> Findings:
    """A finder's findings that show no cell, each with its chance of being one as its score.

    `known` are the boxes of the labels and of the ignored places. A very sure finding is taken for an unlabelled cell.
    """
    chances = found.chance_of(found.classes)
    centers = found.centers[:, None]
    within = ((centers >= known[:, :2]) & (centers <= known[:, 2:])).all(axis=2)
    on_a_cell = (within | (geometry.iou(found.boxes, known) > _ON_A_CELL)).any(axis=1)
    return replace(found, scores=chances)[~on_a_cell & (chances < unlabelled_from)]
