"""`index.html` and `cases.csv`: one row for each case of a batch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from coverslip.assays.assay import Assay
from coverslip.assays.mapped import table_cells
from coverslip.assays.rules import NOT_ASSESSED
from coverslip.assays.tasks import task_of
from coverslip.cases.versions import Outcome
from coverslip.files.tables import write_table
from coverslip.report.pages import write_page

INDEX = "index.html"
CASES = "cases.csv"
FILES = (INDEX, CASES)
_BEFORE_COUNTS = ("case", "status", "reviewed", "headline", "cautions", "message", "fields_counted", "fields_left_out")
_AFTER_COUNTS = ("signer", "version")


@dataclass(frozen=True)
class Row:
    """The last signed result of one case, or else the model's."""

    case: str
    status: str  # "done"; "incomplete" if some of it could not be read; or "failed"
    fields_counted: int | None = None
    fields_left_out: int | None = None
    counts: dict[str, float | str] = field(default_factory=dict)  # and a map's areas. A number, or "not assessed".
    headline: str = ""
    cautions: str = ""
    message: str = ""
    reviewed: bool = False
    fresh: bool = False  # whether this run analysed it
    signer: str = ""
    version: int | None = None  # the number of the signed one

    @classmethod
    def of(cls, case: str, outcome: Outcome) -> Row:
        signature = outcome.review.signature if outcome.review else None
        return cls(
            case,
            status="incomplete" if outcome.fields_unreadable else "done",
            fields_counted=outcome.fields_counted,
            fields_left_out=outcome.fields_left_out,
            counts={name: NOT_ASSESSED if count is None else count for name, count in outcome.counts.items()}
            | table_cells(outcome.regions),
            headline=f"{outcome.conclusion}. {outcome.emphasis}" if outcome.emphasis else outcome.conclusion,
            cautions=" ".join(outcome.cautions),
            reviewed=bool(signature),
            signer=signature.name if signature else "",
            version=signature.number if signature else None,
        )


@dataclass(frozen=True)
class Index:
    title: str
    model: str
    disclaimer: str
    classes: list[str]
    rows: list[Row]
    loose: list[str]  # photographs that lie in no case's folder

    @classmethod
    def of(cls, assay: Assay, model: str, rows: list[Row], loose: list[str]) -> Index:
        counted = [name for name in assay.class_names if name in task_of(assay).labels(assay)]
        return cls(assay.title or assay.name, model, assay.wording.disclaimer, counted, rows, loose)


def overview(rows: Sequence[Row]) -> str:
    statuses = Counter(row.status for row in rows)
    parts = [f"{statuses[status]:,} {status}" for status in ("done", "incomplete", "failed") if statuses[status]]
    return f"{len(rows):,} {'case' if len(rows) == 1 else 'cases'}: {', '.join(parts)}."


def write_index_page(index: Index, folder: Path) -> None:
    troubled_first = sorted(index.rows, key=lambda row: (row.status != "failed", row.status == "done"))
    write_page("batch.html", folder / INDEX, index=index, rows=troubled_first, overview=overview(index.rows))


def write_index_table(index: Index, folder: Path) -> None:
    names = list(dict.fromkeys([*index.classes, *(name for row in index.rows for name in row.counts)]))

    def cells(row: Row) -> list[object]:
        return [*map(vars(row).get, _BEFORE_COUNTS), *map(row.counts.get, names), *map(vars(row).get, _AFTER_COUNTS)]

    headings = [*_BEFORE_COUNTS, *names, *_AFTER_COUNTS]
    write_table(folder / CASES, headings, map(cells, index.rows), encoding="utf-8-sig")
