"""`export`: one row for each case, as it was signed, for the lab's own system."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coverslip.assays.form import CONCLUSION
from coverslip.assays.mapped import table_cells
from coverslip.assays.rules import NOT_ASSESSED
from coverslip.cases.bin import Binned, binned
from coverslip.cases.layout import SIGNED, is_case
from coverslip.cases.overview import Overview, Overviews
from coverslip.cases.versions import last_signed
from coverslip.core import details
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress, silent
from coverslip.files.output import check_destination, replacing
from coverslip.files.reading import natural_order, printable
from coverslip.files.tables import write_table

CANNOT_BE_OPENED = "cannot be opened"
WITHDRAWN = "withdrawn"
_FIRST_COLUMNS = ("case", "folder", *details.NAMES, "assay", "model", "analysed")
_COLUMNS = (
    *_FIRST_COLUMNS,
    *("status", "version", "signer", "signed", "conclusion_code", "conclusion", "comment"),
    *("message", "fields_counted", "fields_left_out", "at_least"),
)


@dataclass(frozen=True, repr=False)
class Export:
    rows: list[dict[str, Any]]  # by the table's headings, without its empty cells
    table: Path

    def __repr__(self) -> str:
        return f"Export(cases={len(self.rows)}, table={str(self.table)!r})"


def export(folder: str | Path, out: str | Path, *, progress: Progress = silent) -> Export:
    """Write the CSV file `out`, with a row for each case in `folder` or below it.

    A case that has been signed is given as in its last signed report, and any other with its corrections so far.

    Args:
        folder: Where `serve`, `batch` or `analyze` wrote the cases.
        out: The table's file.
        progress: Is called with a stage, the share of it that is done, and a remark.

    Returns:
        An `Export`, with the table's `rows`.

    Example:
        for row in coverslip.export("reports", "study.csv").rows:
            print(row["case"], row["status"])
    """
    folder = Path(folder)
    out = Path(out)
    if not folder.is_dir():
        raise CoverslipError(f"{folder} is not a folder. Give the one that holds the cases' reports.")
    _check_table(out)
    if not ((cases := list(_cases_below(folder))) or binned(folder)):
        raise CoverslipError(f"{folder} holds no analysed case. Give the folder that `serve` or `batch` wrote to.")
    try:
        with replacing(out) as scratch:
            rows = write_export(folder, cases, scratch, Overviews(), progress)
    except OSError as error:
        raise CoverslipError(f"{out} could not be written: {error.strerror or error}.") from error
    return Export(rows, out)


def write_export(
    root: Path, folders: Iterable[Path], table: Path, overviews: Overviews, progress: Progress = silent
) -> list[dict[str, Any]]:
    cases = sorted(filter(is_case, folders), key=natural_order)
    rows = []
    for done, case in enumerate(cases, 1):
        row = {"case": printable(case.resolve().name), "folder": printable(case.relative_to(root).as_posix())}
        try:
            rows.append(row | _cells(overviews.of(case)))
        except (CoverslipError, OSError) as error:
            rows.append(row | {"status": CANNOT_BE_OPENED, "message": printable(str(error))})
        progress("Reading cases", done / len(cases), f"{done} of {len(cases)}")
    rows += filter(None, (_withdrawn(case, root) for case in binned(root)))
    headings = list(dict.fromkeys([*_COLUMNS, *(heading for row in rows for heading in row)]))
    write_table(table, headings, ([row.get(heading) for heading in headings] for row in rows), encoding="utf-8-sig")
    return rows


def _withdrawn(case: Binned, root: Path) -> dict[str, Any] | None:
    """The lab's system may hold a signed report whose case is now in the bin. The row has none of its findings."""
    with suppress(CoverslipError):
        if (signed := last_signed(case.folder)) and signed.review:
            return {
                "case": signed.case,
                "folder": printable(case.folder.relative_to(root).as_posix()),
                **signed.details.given,
                "assay": signed.assay,
                "status": WITHDRAWN,
                "version": signed.review.signature.number,
                "message": f"Withdrawn by {case.by} on {case.time}: {case.reason}",
            }
    return None


def _cells(overview: Overview) -> dict[str, Any]:
    outcome = overview.standing
    cells: dict[str, Any] = {
        "case": outcome.case,
        **outcome.details.given,
        "assay": outcome.assay,
        "model": outcome.model,
        "analysed": outcome.date,
        "status": overview.status.value,
        "conclusion_code": outcome.conclusion_code,
        "conclusion": outcome.conclusion,
        "fields_counted": outcome.fields_counted,
        "fields_left_out": outcome.fields_left_out,
    }
    for name, count in (outcome.groups | outcome.counts).items():
        cells[_column_of(name)] = NOT_ASSESSED if count is None else count
    cells |= {f"grade of {name}": grade for name, grade in outcome.grades.items() if grade}
    bounded = [*map(_column_of, outcome.counts_at_least), *(f"grade of {name}" for name in outcome.grades_at_least)]
    if bounded:
        cells["at_least"] = "; ".join(bounded)
    cells |= table_cells(outcome.regions)
    if outcome.review:
        signature = outcome.review.signature
        cells |= {"version": signature.number, "signer": signature.name, "signed": signature.time}
        cells["comment"] = signature.comment
        cells |= {f"answer to {key}": "; ".join(codes) for key, codes in signature.answers.items() if key != CONCLUSION}
    return cells


def _column_of(name: str) -> str:
    return f"count of {name}" if name in _COLUMNS else name


def _cases_below(root: Path) -> Iterator[Path]:
    for parent, folders, _ in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        if is_case(Path(parent)):
            folders[:] = [name for name in folders if name != SIGNED]
            yield Path(parent)


def _check_table(out: Path) -> None:
    if out.is_dir() or out.suffix.lower() != ".csv":
        raise CoverslipError(f"The table is a CSV file, so {out} cannot be its name. Give one such as export.csv.")
    check_destination(out.parent, [])
    if out.exists():
        with out.open("rb") as stream:
            if not stream.readline(1000).startswith(",".join(_FIRST_COLUMNS).encode("utf-8-sig")):
                raise CoverslipError(f"{out} is no earlier export, so it will not be replaced. Give another name.")
