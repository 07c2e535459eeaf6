"""`comparison.html`, `comparison.csv` and `folds.csv`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from coverslip.core.notebook import html_paragraphs, html_table
from coverslip.datasets.dataset import Sample
from coverslip.files.output import output_folder
from coverslip.files.tables import write_table
from coverslip.images.photo import read_photo
from coverslip.images.preview import PREVIEW_PIXELS, fitted, jpeg
from coverslip.inference.model import Model
from coverslip.metrics.tasks.base import Scores
from coverslip.report.pages import polygon, write_page
from coverslip.report.study.figures import figure
from coverslip.report.study.tasks import TASKS

PAGE = "comparison.html"
TABLE = "comparison.csv"
FOLDS = "folds.csv"
FILES = (PAGE, TABLE, FOLDS)
_FIELDS_SHOWN = 6
_LONGEST_NAME = 40
_FIGURES_IN_BRIEF = 2

Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    model: Model  # of its first seed and fold
    scores: Scores  # of its first seed
    figures: dict[str, Any]  # over all seeds and folds
    folds: list[Row]  # each one's images and figures, if there are several
    milliseconds: float


def write_comparison(entrants: Sequence[Entrant], protocol: Mapping[str, Any], cautions: list[str], out: Path) -> Path:
    first = entrants[0].scores
    rows = rows_of(entrants, out)
    folds = fold_rows(entrants)
    with output_folder(out, replaces=FOLDS) as folder:
        for name, table in (TABLE, rows), (FOLDS, folds):
            if table:
                write_table(folder / name, list(table[0]), (list(row.values()) for row in table), encoding="utf-8-sig")
        write_page(
            TASKS[first.assay.task].comparison,
            folder / PAGE,
            entrants=list(zip(entrants, rows, strict=True)),
            short=short_names([entrant.name for entrant in entrants]),
            folds=folds_in_brief(folds) if folds else None,
            cautions=cautions,
            protocol=protocol,
            images=len(first.samples),
            assay=first.assay,
            curves=[(entrant.name, (entrant.model.folder / "curves.png").read_bytes()) for entrant in entrants],
            fields=[_field(first.samples[index], index) for index in _contested(entrants)],
            polygon=polygon,
        )
    return out / PAGE


def rows_of(entrants: Sequence[Entrant], out: Path) -> list[Row]:
    return [_row(entrant, out) for entrant in entrants]


def fold_rows(entrants: Sequence[Entrant]) -> list[Row]:
    return [
        {"entry": entrant.name, "fold": number, **fold}
        for entrant in entrants
        for number, fold in enumerate(entrant.folds, 1)
    ]


def short_names(entries: Sequence[str]) -> dict[str, str]:
    """A numbered name for each entry that is too long for a caption or a terminal's row."""
    long = [entry for entry in dict.fromkeys(entries) if len(entry) > _LONGEST_NAME]
    return {entry: f"{entry.partition(':')[0]} [{number}]" for number, entry in enumerate(long, 1)}


def rows_in_brief(rows: Sequence[Row]) -> list[list[object]]:
    """A heading, and for each entry its main figures."""
    names = _figure_names(rows)[:_FIGURES_IN_BRIEF]
    short = short_names([row["entry"] for row in rows])
    table: list[list[object]] = [["", *names, "ms per field"]]
    for row in rows:
        cells = [with_verdict(row[name], row[f"{name} verdict"]) for name in names]
        table.append([short.get(row["entry"], row["entry"]), *cells, row["milliseconds per field"]])
    return table


def folds_in_brief(folds: Sequence[Row]) -> list[list[object]]:
    _, _, _, *names = folds[0]
    short = short_names([row["entry"] for row in folds])
    table: list[list[object]] = [["", "Fold", "Images", *names]]
    for row in folds:
        cells = [figure(row[name]) for name in names]
        table.append([short.get(row["entry"], row["entry"]), row["fold"], row["images"], *cells])
    return table


def with_verdict(value: float | None, verdict: str) -> str:
    return f"{figure(value)} ({verdict})" if verdict else figure(value)


def in_a_line(rows: Sequence[Row]) -> str:
    name = _figure_names(rows)[0]
    values = [row[name] for row in rows if row[name] is not None]
    if len(rows) == 1:
        return f"1 entry, {name} {figure(rows[0][name])}"
    lowest = min(values, default=None)
    highest = max(values, default=None)
    return f"{len(rows)} entries, {name} from {figure(lowest)} to {figure(highest)}"


def in_notebook(rows: Sequence[Row], folds: Sequence[Row], cautions: Sequence[str]) -> str:
    tables = [rows_in_brief(rows)]
    if folds:
        tables.append(folds_in_brief(folds))
    return "".join([html_paragraphs(cautions), *map(html_table, tables), html_paragraphs(long_names(rows))])


def long_names(rows: Sequence[Row]) -> list[str]:
    """What each of the `short_names` stands for."""
    return [f"[{number}] {entry}" for number, entry in enumerate(short_names([row["entry"] for row in rows]), 1)]


def _figure_names(rows: Sequence[Row]) -> list[str]:
    return [name for name in rows[0] if f"{name} verdict" in rows[0]]


def _row(entrant: Entrant, out: Path) -> Row:
    training = entrant.model.card.training
    row: Row = {"entry": entrant.name}
    for name, measured in entrant.figures.items():
        low, high = measured["interval"] or (None, None)
        row[name] = measured["value"]
        row[f"{name} low"] = low
        row[f"{name} high"] = high
        row[f"{name} verdict"] = measured["verdict"]
    return row | {
        "parameters": training.parameters,
        "training minutes": training.minutes,
        "epochs": training.epochs,
        "milliseconds per field": round(entrant.milliseconds),
        "started from": training.started_from,
        "hardware": training.hardware,
        "model": entrant.model.folder.relative_to(out).as_posix(),
    }


def _contested(entrants: Sequence[Entrant]) -> list[int]:
    """The fields on which the entries differ most."""
    spread = np.std([entrant.scores.amounts() for entrant in entrants], axis=0).sum(axis=1)
    return np.argsort(-spread, kind="stable")[:_FIELDS_SHOWN].tolist()


def _field(sample: Sample, index: int) -> dict[str, Any]:
    pixels = fitted(read_photo(sample.path, sample.header, PREVIEW_PIXELS).pixels, PREVIEW_PIXELS / 2)
    return {"sample": sample, "index": index, "picture": jpeg(pixels, 75)}
