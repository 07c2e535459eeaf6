"""`index.html` and `cases.csv`: one row for each case of a batch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.assays.rules import NOT_ASSESSED
from coverslip.core.field import Field
from coverslip.files.output import output_folder
from coverslip.files.tables import write_table
from coverslip.report.pages import write_page
from coverslip.report.phrases import plural

INDEX, CASES = FILES = "index.html", "cases.csv"


@dataclass(frozen=True)
class Row:
    """The model's result for one case. A reviewer's corrections are in that case's signed report."""

    case: str
    status: str  # "done"; "incomplete" if some of it could not be read; or "failed"
    fields_counted: int | None = None
    fields_left_out: int | None = None
    counts: dict[str, int | str] = field(default_factory=dict)  # a number, or "not assessed"
    headline: str = ""
    cautions: str = ""
    message: str = ""
    reviewed: bool = False
    fresh: bool = False  # whether this run analysed it

    @classmethod
    def of(cls, case: str, fields: Sequence[Field], classes: Mapping[str, Mapping[str, Any]]) -> Row:
        """`classes` is that key of the result's summary."""
        statuses = Counter(entry.status for entry in fields)
        counts: dict[str, int | str] = {
            name: NOT_ASSESSED if entry["reason"] or not statuses["ok"] else entry["count"]
            for name, entry in classes.items()
        }
        status = "incomplete" if statuses["unreadable"] else "done"
        return cls(case, status, statuses["ok"], len(fields) - statuses["ok"], counts)


def overview(rows: Sequence[Row]) -> str:
    statuses = Counter(row.status for row in rows)
    parts = [f"{statuses[status]:,} {status}" for status in ("done", "incomplete", "failed") if statuses[status]]
    return f"{plural(len(rows), 'case')}: {', '.join(parts)}."


def write_index(rows: Sequence[Row], loose: Sequence[str], assay: Assay, model: str, out: Path) -> Path:
    names = list(dict.fromkeys([*assay.class_names, *(name for row in rows for name in row.counts)]))
    columns = ["case", "status", "reviewed", "headline", "cautions", "message", "fields_counted", "fields_left_out"]
    table = ([*(getattr(row, key) for key in columns), *map(row.counts.get, names)] for row in rows)
    with output_folder(out) as folder:
        write_table(folder / CASES, [*columns, *names], table, encoding="utf-8-sig")
        troubled_first = sorted(rows, key=lambda row: (row.status != "failed", row.status == "done"))
        values = {"rows": troubled_first, "overview": overview(rows), "loose": loose, "assay": assay, "model": model}
        write_page("batch.html", folder / INDEX, **values)
    return out / INDEX
