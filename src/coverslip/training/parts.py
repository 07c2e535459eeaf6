"""Held-out figures for each part of a dataset, such as each microscope."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from coverslip.datasets import traits
from coverslip.datasets.dataset import Sample
from coverslip.inference.card import PartQuality

RESAMPLES = 300  # behind each interval of a card
_ALL = "all"


def by_part(
    samples: Sequence[Sample], measure: Callable[[Sequence[int]], Mapping[str, Any]], keys: Sequence[str]
) -> dict[str, PartQuality]:
    """For all samples, and then under names like "microscope: bench 1".

    `measure` is given a part's rows in `samples`, and gives figures with their "intervals". `keys` are those to keep.
    """
    parts = {_ALL: list(range(len(samples)))}
    for column, values in traits.usual_parts(samples).items():
        parts |= {f"{column}: {value}": rows for value, rows in values.items()}
    measured = {}
    for name, rows in parts.items():
        row = measure(rows)
        figures = {key: row[key] for key in keys if row.get(key) is not None}
        intervals = {key: ends for key, ends in row["intervals"].items() if ends and key in figures}
        measured[name] = PartQuality(images=len(rows), figures=figures, intervals=intervals)
    return measured
