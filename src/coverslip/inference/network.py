"""What every recipe of a task exports, so that nothing after training knows which recipe made a model.

Each network takes `image`: (batch, height, width, 3), uint8 RGB.

detect    One image, whose sides are multiples of 32. `boxes` is (1, n, 4) and `scores` is (1, n, classes), with
          no overlaps removed. A row of scores sums to the chance that the box holds any object.
          A two-stage finder has a row for every eighth pixel across and down. It adds `log_scales`, (1, n), the log
          of the cells' size against those it learnt from, and `features`, (1, height / 32, width / 32, channels).
          Its typer takes a batch of squares, and gives `features`, (batch, channels), and its own `logits`.
segment   The same as detect, and `masks`, (1, n, m, m): a grid over each box, with the chance that
          each of its cells is part of the object.
classify  The image is a square. `scores` is (batch, classes), as logits. `maps` is (batch, classes, rows,
          columns): the logits that each place in the square would get on its own. It adds `features`, (batch,
          rows, columns, channels), by which an unfit field is known. Models of format 1 lack them.
regions   One image, whose sides are multiples of 32. `scores` is (1, rows, columns, classes), a grid over all of it.
          A place's scores sum to the chance that it is of any class.
"""

from collections.abc import Callable, Sequence

import numpy as np

Network = Callable[[np.ndarray], Sequence[np.ndarray]]

OUTPUTS = {
    "detect": ("boxes", "scores"),
    "segment": ("boxes", "scores", "masks"),
    "classify": ("scores", "maps"),
    "regions": ("scores",),
}
CLASSIFIER_OUTPUTS = (*OUTPUTS["classify"], "features")
FINDER_OUTPUTS = (*OUTPUTS["detect"], "log_scales", "features")
