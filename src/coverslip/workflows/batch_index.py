"""Writes a batch's index, and writes it again whenever one of its cases is signed."""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from coverslip.cases import migration
from coverslip.cases.layout import LOCK, signed_numbers
from coverslip.cases.stored import StoredCase
from coverslip.cases.versions import Outcome, last_signed
from coverslip.core.errors import CoverslipError
from coverslip.files.locks import locked
from coverslip.files.output import output_folder, written_files
from coverslip.files.reading import printable, read_json
from coverslip.report.batch_index import CASES, INDEX, Index, Row, write_index_page, write_index_table

_RECORD = ".index.json"  # what the page and the table are made from
_LOCK = f".index{LOCK}"


def write_index(index: Index, out: Path) -> Index:
    """Returns it as it was written: with the signed result of each case that has one."""
    out.mkdir(parents=True, exist_ok=True)
    with locked(out / _LOCK):
        index = _as_signed(index, out)
        _write(index, out)
    return index


def refresh_index(out: Path) -> None:
    """Does nothing in a folder that no batch wrote to, or whose index is up to date."""
    if not {INDEX, CASES} <= written_files(out).keys():
        return
    with locked(out / _LOCK):
        recorded = _recorded(out)
        if recorded and (index := _as_signed(recorded, out)) != recorded:
            try:
                _write(index, out)
            except CoverslipError:  # the table is open in a spreadsheet, which need not hold up the page
                with suppress(CoverslipError), output_folder(out) as folder:
                    write_index_page(index, folder)
                raise


def _write(index: Index, out: Path) -> None:
    with output_folder(out) as folder:
        write_index_page(index, folder)
        write_index_table(index, folder)
        (folder / _RECORD).write_text(json.dumps(asdict(index)))


def _as_signed(index: Index, out: Path) -> Index:
    rows = []
    for row in index.rows:
        if row.version and not (out / row.case).exists():
            row = Row(row.case, "failed", message="Its signed report was withdrawn, or its folder was moved.")
        elif max(signed_numbers(out / row.case), default=None) != row.version:
            try:
                signed = last_signed(out / row.case) or Outcome.of(StoredCase.open(out / row.case).result)
                row = replace(Row.of(row.case, signed), message="" if row.status == "failed" else row.message)
            except CoverslipError as error:
                row = Row(row.case, "failed", message=printable(str(error)), reviewed=True)
        rows.append(row)
    return replace(index, rows=rows)


def _recorded(out: Path) -> Index | None:
    if (out / _RECORD).exists():
        stored = read_json(out / _RECORD)
        return Index(**stored | {"rows": [Row(**row) for row in stored["rows"]]})
    if _RECORD in written_files(out) or not (out / CASES).exists():
        return None
    rows = [Row(**row) for row in migration.batch_rows(out / CASES)]
    if not (signed := next((out / row.case for row in rows if signed_numbers(out / row.case)), None)):
        return None
    result = StoredCase.open(signed).result
    return Index.of(result.assay, result.model_name, rows, [])
