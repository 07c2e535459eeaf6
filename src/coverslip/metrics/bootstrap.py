"""Intervals by bootstrap, and figures as `metrics.json` holds them."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

RESAMPLES = 500
Measures = dict[str, float]


def draws(groups: Sequence[Hashable | None], resamples: int) -> np.ndarray:
    """How often each item counts in each resample. A group is drawn whole, and an item of no group alone."""
    numbers: dict[Hashable, int] = {}
    units = [numbers.setdefault((i,) if group is None else group, len(numbers)) for i, group in enumerate(groups)]
    return np.random.default_rng(0).multinomial(len(numbers), np.full(len(numbers), 1 / len(numbers)), resamples)[
        :, units
    ]


def with_intervals(measure: Callable[[np.ndarray], list[Measures]], weights: np.ndarray) -> list[dict[str, Any]]:
    """The rows of figures that `measure` gives when every item counts once, each with its `intervals`."""
    drawn = [measure(row) for row in weights]
    return [
        {key: plain(value) for key, value in row.items()}
        | {"intervals": {key: interval([draw[i][key] for draw in drawn]) for key in row}}
        for i, row in enumerate(measure(np.ones(weights.shape[1])))
    ]


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else np.nan


def plain(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 4)


def interval(values: Sequence[float]) -> list[float] | None:
    defined = [value for value in values if not np.isnan(value)]
    return np.percentile(defined, [2.5, 97.5]).round(4).tolist() if defined else None
