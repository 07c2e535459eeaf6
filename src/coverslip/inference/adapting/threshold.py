"""The threshold for a flag, set from cases that are known to be normal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coverslip.inference.card import Flagging

_WANTED = 0.3  # flags per normal field
_LEAST_SENSITIVITY = 0.75  # of the worst group's held-out cells that the model flags, the share that it must still flag
_HIGHEST_UNMEASURED = 0.5  # for a card that does not say what a threshold costs


@dataclass(frozen=True)
class Threshold:
    value: float
    at_its_bound: bool  # whether the normal cases asked for a higher one
    false_flags_per_field: float | None  # each case under a threshold that the others set. None with one case.


def threshold_from(
    suspicions: Sequence[np.ndarray], cases: Sequence[int], flagging: Flagging, least_recall: float
) -> Threshold:
    """`suspicions` are each field's chances of a flagged class. The threshold only ever rises, and only so far."""
    highest = max(_bound(flagging, least_recall), flagging.threshold)

    def asked_for(fields: Sequence[np.ndarray]) -> float:
        falling = np.sort(np.concatenate([*fields, [0]]))[::-1]
        allowed = min(int(_WANTED * len(fields)), len(falling) - 1)
        return float(falling[allowed]) + 1e-3

    def bounded(fields: Sequence[np.ndarray]) -> float:
        return round(float(np.clip(asked_for(fields), flagging.threshold, highest)), 3)

    false = None
    if len(set(cases)) > 1:
        without = {
            left_out: bounded([field for field, case in zip(suspicions, cases, strict=True) if case != left_out])
            for left_out in set(cases)
        }
        flags = [(field >= without[case]).sum() for field, case in zip(suspicions, cases, strict=True)]
        false = round(float(np.mean(flags)), 2)
    return Threshold(bounded(suspicions), asked_for(suspicions) > highest, false)


def sensitivity_at(threshold: float, flagging: Flagging) -> tuple[float, float] | None:
    """The shares of the model's own held-out cells that are flagged: of the worst group, and of all groups."""
    if not flagging.sensitivity:
        return None
    thresholds, worst, every = np.array(flagging.sensitivity).T
    return float(np.interp(threshold, thresholds, worst)), float(np.interp(threshold, thresholds, every))


def _bound(flagging: Flagging, least_recall: float) -> float:
    if not flagging.sensitivity:
        return _HIGHEST_UNMEASURED
    rows = flagging.sensitivity
    least = _LEAST_SENSITIVITY * max((worst for value, worst, _ in rows if value >= flagging.threshold), default=1)
    safe = [value for value, worst, every in rows if worst >= least and every >= least_recall]
    return max(safe, default=0)
