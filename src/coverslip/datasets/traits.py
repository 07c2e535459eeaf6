"""Parts of a dataset, by the columns of `groups.csv` or the magnification in a file's name."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from coverslip.core.errors import CoverslipError
from coverslip.datasets.dataset import Dataset, Sample

_GROUP = "group"
_NOT_GIVEN = "not given"
_MOST_PARTS = 20  # of a breakdown that was not asked for


def columns_of(samples: Sequence[Sample]) -> list[str]:
    return list(dict.fromkeys(column for sample in samples for column in sample.traits))


def rows_by_value(samples: Sequence[Sample], column: str) -> dict[str, list[int]]:
    """The samples that have each value of a column, under that value's first spelling."""
    known = [_GROUP, *columns_of(samples)]
    column = column.strip().casefold()
    if column not in known:
        raise CoverslipError(f'groups.csv has no column "{column}". It has: {", ".join(known)}.')
    spellings: dict[str, str] = {}
    rows = defaultdict(list)
    for row, sample in enumerate(samples):
        value = (sample.group if column == _GROUP else sample.traits.get(column)) or _NOT_GIVEN
        rows[spellings.setdefault(_key(value), value)].append(row)
    return dict(sorted(rows.items()))


def usual_parts(samples: Sequence[Sample]) -> dict[str, dict[str, list[int]]]:
    """`rows_by_value` of each column that divides the samples into a few parts."""
    parts = {column: rows_by_value(samples, column) for column in columns_of(samples)}
    return {column: values for column, values in parts.items() if 1 < len(values) <= _MOST_PARTS}


def having(samples: Sequence[Sample], wanted: Mapping[str, str]) -> list[Sample]:
    """The samples that have the wanted value in each of these columns."""
    kept = list(samples)
    for column, value in wanted.items():
        by_value = rows_by_value(kept, column)
        rows = next((rows for spelling, rows in by_value.items() if _key(spelling) == _key(str(value))), None)
        if rows is None:
            raise CoverslipError(f'No image has the {column} "{value}". Use one of: {", ".join(by_value)}.')
        kept = [kept[row] for row in rows]
    return kept


def part_of(dataset: Dataset, wanted: Mapping[str, str] | None) -> Dataset:
    return replace(dataset, samples=having(dataset.samples, wanted or {}))


def part_name(dataset: Dataset, wanted: Mapping[str, str] | None) -> str:
    """As in "oral, magnification 400x"."""
    traits = [f"{column} {value}" for column, value in (wanted or {}).items()]
    return ", ".join([dataset.root.resolve().name, *traits])


def _key(value: str) -> str:
    return " ".join(value.casefold().replace("×", "x").split())
