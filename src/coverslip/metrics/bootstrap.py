"""Intervals by bootstrap, and figures as `metrics.json` holds them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

RESAMPLES = 500
_FEWEST_PATIENTS = 5  # resamples of fewer agree by chance

Measures = dict[str, float]
Groups = Sequence[str | None]  # each image's patient or slide, where that is known


def count_patients(groups: Groups) -> int:
    """Each image of no known patient counts as one more."""
    return len({group or row for row, group in enumerate(groups)})


def enough_patients(groups: Groups) -> bool:
    """Whether resampling these patients can show how others would differ."""
    return count_patients(groups) >= _FEWEST_PATIENTS


def patients_of(groups: Groups) -> dict[str, Any]:
    """What the figures on these images rest on, as the stored files hold it."""
    return {
        "known": len(set(groups) - {None}),
        "images_without": sum(group is None for group in groups),
        "enough": enough_patients(groups),
    }


def draws(groups: Groups, resamples: int) -> np.ndarray:
    """How often each image (columns) counts in each resample (rows).

    A patient's images are drawn together. Without `enough_patients` that would give intervals of next to no width,
    so images are drawn alone, and the intervals speak only of these patients.
    """
    together = enough_patients(groups)
    numbers: dict[str | int, int] = {}
    columns = []
    for row, group in enumerate(groups):
        key = group if group and together else row
        columns.append(numbers.setdefault(key, len(numbers)))
    chances = np.full(len(numbers), 1 / len(numbers))
    return np.random.default_rng(0).multinomial(len(numbers), chances, resamples)[:, columns]


def with_intervals(measure: Callable[[np.ndarray], list[Measures]], weights: np.ndarray) -> list[dict[str, Any]]:
    """The rows of figures that `measure` gives when every image counts once, each with its `intervals`."""
    drawn = [measure(row) for row in weights]
    rows = []
    for index, row in enumerate(measure(np.ones(weights.shape[1]))):
        values = {key: plain(value) for key, value in row.items()}
        intervals = {key: interval([draw[index][key] for draw in drawn]) for key in row}
        rows.append({**values, "intervals": intervals})
    return rows


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else np.nan


def plain(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 4)


def interval(values: Sequence[float] | np.ndarray) -> list[float] | None:
    defined = np.asarray(values, dtype=float)
    defined = defined[~np.isnan(defined)]
    return np.percentile(defined, [2.5, 97.5]).round(4).tolist() if len(defined) else None
