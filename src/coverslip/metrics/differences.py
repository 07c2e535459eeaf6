"""Whether one entry of a comparison is better than another, or only luckier."""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import Any

import numpy as np

from coverslip.metrics.bootstrap import RESAMPLES, Groups, Measures, draws, enough_patients, interval, plain

Measure = Callable[[np.ndarray], Measures]  # a run's figures, under a weighting of the test images


class Verdict(StrEnum):
    BEST = "best"
    WORSE = "worse"
    WITHIN_NOISE = "within the noise"
    NONE = ""  # there is nothing to compare it with


def compared(entries: Mapping[str, Sequence[Measure]], groups: Groups) -> dict[str, dict[str, Any]]:
    """For each entry and figure: the mean over its seeds, its interval, and how it stands to the best entry.

    Every entry is measured on the same resamples of the patients, so that what is hard for all cancels out of a
    difference. Each resample also draws the seeds anew.
    """
    weights = np.vstack([np.ones(len(groups)), draws(groups, RESAMPLES)])
    rng = np.random.default_rng(0)
    means = {entry: _means_over_seeds(seeds, weights, rng) for entry, seeds in entries.items()}

    figures: dict[str, dict[str, Any]] = {entry: {} for entry in entries}
    for name in next(iter(means.values())):
        series = {entry: means[entry][name] for entry in entries}
        verdicts = _verdicts(series, enough_patients(groups))
        for entry, values in series.items():
            figures[entry][name] = {
                "value": plain(values[0]),
                "interval": interval(values[1:]),
                "verdict": verdicts[entry].value,
            }
    return figures


def _means_over_seeds(seeds: Sequence[Measure], weights: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Each figure, for each row of `weights`. The first row takes every seed once."""
    measured = [[measure(row) for measure in seeds] for row in weights]
    drawn = rng.multinomial(len(seeds), np.full(len(seeds), 1 / len(seeds)), len(weights) - 1)
    shares = np.vstack([np.ones(len(seeds)), drawn]) / len(seeds)
    return {
        name: (shares * np.array([[run[name] for run in row] for row in measured])).sum(axis=1)
        for name in measured[0][0]
    }


def _verdicts(series: Mapping[str, np.ndarray], can_tell: bool) -> dict[str, Verdict]:
    """Each entry's series is its figure, and then that of each resample."""
    verdicts = dict.fromkeys(series, Verdict.NONE)
    measured = [entry for entry, values in series.items() if not np.isnan(values[0])]
    if len(measured) < 2:
        return verdicts
    best = series[max(measured, key=lambda entry: series[entry][0])]
    for entry in measured:
        gap = interval((series[entry] - best)[1:])
        if series[entry][0] == best[0]:
            verdicts[entry] = Verdict.BEST
        elif can_tell and gap and gap[1] < 0:
            verdicts[entry] = Verdict.WORSE
        else:
            verdicts[entry] = Verdict.WITHIN_NOISE
    return verdicts
