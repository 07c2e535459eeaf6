"""Whether one entry of a comparison is better than another, or only luckier."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from coverslip.metrics.bootstrap import RESAMPLES, Measures, draws, interval, plain

Measure = Callable[[np.ndarray], Measures]  # a run's figures, under a weighting of the test images
_FEWEST_GROUPS = 5  # resamples of fewer agree by chance


def compared(entries: Mapping[str, Sequence[Measure]], groups: Sequence[str | None]) -> dict[str, dict[str, Any]]:
    """For each entry and figure: the mean over its seeds, its interval, and how it stands to the best entry.

    Every entry is measured on the same resamples of the groups, so that what is hard for all cancels out of a
    difference. Each resample also draws the seeds anew.
    """
    weights, rng = np.vstack([np.ones(len(groups)), draws(groups, RESAMPLES)]), np.random.default_rng(0)
    names, means = [], {}
    for entry, seeds in entries.items():
        measured = [[measure(row) for measure in seeds] for row in weights]
        names, values = list(measured[0][0]), np.array([[list(run.values()) for run in row] for row in measured])
        drawn = np.vstack([np.ones(len(seeds)), rng.multinomial(len(seeds), [1 / len(seeds)] * len(seeds), RESAMPLES)])
        means[entry] = np.einsum("rs,rsf->fr", drawn, values) / len(seeds)

    figures: dict[str, dict[str, Any]] = {entry: {} for entry in entries}
    telling = can_tell(groups)
    for column, name in enumerate(names):
        best = list(means)[int(np.nan_to_num([values[column, 0] for values in means.values()]).argmax())]
        for entry, values in means.items():
            gap = interval((values[column] - means[best][column])[1:])
            verdict = "best" if entry == best else "worse" if telling and gap and gap[1] < 0 else "within the noise"
            figures[entry][name] = {
                "value": plain(values[column, 0]),
                "interval": interval(values[column, 1:]),
                "verdict": verdict,
            }
    return figures


def count_cases(groups: Sequence[str | None]) -> int:
    """The patients, with each image of no known patient as one more."""
    return len({group or row for row, group in enumerate(groups)})


def can_tell(groups: Sequence[str | None]) -> bool:
    """Whether there are enough cases to call any difference real."""
    return count_cases(groups) >= _FEWEST_GROUPS
