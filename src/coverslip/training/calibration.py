"""Turns a classifier's logits into probabilities that can be believed, and says which are too weak to act on."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from coverslip.assays.assay import Decision
from coverslip.inference.card import Calibration

_LEAST_DOUBT = 0.2  # a class that is 80% probable is never called uncertain, unless it is the negative one


def calibrate(logits: np.ndarray, truth: np.ndarray) -> Calibration:
    """The slope and offsets that make the labels most probable."""
    rows = np.arange(len(truth))

    def loss(line: np.ndarray) -> float:  # the pull toward no change matters only with few fields
        fit = log_softmax(np.exp(line[0]) * logits + line[1:], axis=1)[rows, truth].sum()
        return float(-fit + (line**2).sum())

    line = minimize(loss, np.zeros(1 + logits.shape[1])).x
    return Calibration(slope=round(float(np.exp(line[0])), 4), offsets=line[1:].round(4).tolist())


def sure_from(chances: np.ndarray, classes: Sequence[str], decision: Decision) -> dict[str, float]:
    """Each class's threshold: the strictest that leave at most `max_uncertain` of these fields below all.

    A class is named if the chance of being wrong, weighed by what that costs, is within one common limit.
    """
    costs = np.array([decision.caution if name == decision.negative else 1 for name in classes])
    risks = np.sort(((1 - chances) * costs).min(axis=1))[::-1]
    allowed = min(int(decision.max_uncertain * len(risks)), len(risks) - 1)
    limit = max(risks[allowed] + 0.001, _LEAST_DOUBT)
    return dict(zip(classes, (1 - limit / costs).clip(0, 1).round(4).tolist(), strict=True))
