"""`columns.npz`: the further columns of a case's objects, such as their embeddings, which would swell result.json."""

import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from coverslip.cases.field_json import SEEN
from coverslip.core.errors import CoverslipError
from coverslip.core.field import Field
from coverslip.core.findings import EMBEDDINGS, Findings

_KEYS = "keys"  # (n, 2): each row's field id and finding id


def write_columns(fields: Sequence[Field], path: Path) -> None:
    """Writes nothing if there is no further column."""
    filled = [field for field in fields if len(field.objects) and field.objects.data.keys() - {SEEN}]
    if not filled:
        return
    objects = Findings.joined([field.objects for field in filled])
    owners = np.repeat([field.id for field in filled], [len(field.objects) for field in filled])
    columns = {name: column for name, column in objects.data.items() if name != SEEN}
    if EMBEDDINGS in columns:
        columns[EMBEDDINGS] = columns[EMBEDDINGS].astype(np.float16)
    columns[_KEYS] = np.column_stack([owners, objects.ids]).astype(np.uint32)
    np.savez(path, allow_pickle=False, **columns)


def with_columns(fields: Sequence[Field], path: Path) -> list[Field]:
    """The fields, with the stored columns of their objects. An object that a reviewer added has NaN or 0 there."""
    if not path.is_file():
        return list(fields)
    try:
        with np.load(path, allow_pickle=False) as stored:
            columns = {name: _with_blank_row(stored[name]) for name in stored if name != _KEYS}
            rows = {(owner, finding): row for row, (owner, finding) in enumerate(stored[_KEYS].tolist())}
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise CoverslipError(f"{path} is damaged. Restore it from a copy.") from error

    def filled(field: Field) -> Field:
        own = [rows.get((field.id, finding), -1) for finding in field.objects.ids.tolist()]
        objects = field.objects.with_data(**{name: column[own] for name, column in columns.items()})
        return replace(field, objects=objects)

    return list(map(filled, fields))


def _with_blank_row(column: np.ndarray) -> np.ndarray:
    if column.dtype == np.float16:
        column = column.astype(np.float32)
    blank = np.full((1, *column.shape[1:]), np.nan if column.dtype.kind == "f" else 0, column.dtype)
    return np.concatenate([column, blank])
