"""`comparison.html` and `comparison.csv`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.datasets.dataset import Sample
from coverslip.files.output import output_folder
from coverslip.files.tables import write_table
from coverslip.images.photo import read_photo
from coverslip.images.preview import PREVIEW_PIXELS, fitted, jpeg
from coverslip.inference.model import Model
from coverslip.report.pages import polygon, write_page

FILES = PAGE, TABLE = "comparison.html", "comparison.csv"
_FIELDS_SHOWN = 6
_LONGEST_NAME = 40


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    model: Model  # of its first seed and fold, as are `answers`
    figures: dict[str, Any]  # over all of them
    answers: Sequence[Any]
    milliseconds: float


def write_comparison(
    entrants: Sequence[Entrant],
    failed: Mapping[str, str],
    samples: Sequence[Sample],
    assay: Assay,
    protocol: Mapping[str, Any],
    out: Path,
) -> tuple[list[dict[str, Any]], Path]:
    """Returns the table's rows, and the page's path."""
    rows = [_row(entrant, out) for entrant in entrants]
    with output_folder(out) as folder:
        write_table(folder / TABLE, list(rows[0]), (list(row.values()) for row in rows), encoding="utf-8-sig")
        write_page(
            "comparison.html",
            folder / PAGE,
            entrants=list(zip(entrants, rows, strict=True)),
            short=short_names([entrant.name for entrant in entrants]),
            failed=failed,
            protocol=protocol,
            images=len(samples),
            assay=assay,
            curves=[(entrant.name, (entrant.model.folder / "curves.png").read_bytes()) for entrant in entrants],
            fields=[_field(samples[i], i) for i in _contested(entrants, samples, assay)],
            polygon=polygon,
        )
    return rows, out / PAGE


def short_names(entries: Sequence[str]) -> dict[str, str]:
    """A numbered name for each entry that is too long for a caption or a terminal's row."""
    long = [entry for entry in entries if len(entry) > _LONGEST_NAME]
    return {entry: f"{entry.partition(':')[0]} [{number}]" for number, entry in enumerate(long, 1)}


def _row(entrant: Entrant, out: Path) -> dict[str, Any]:
    training = entrant.model.card.training
    row: dict[str, Any] = {"entry": entrant.name}
    for name, figure in entrant.figures.items():
        low, high = figure["interval"] or (None, None)
        row |= {name: figure["value"], f"{name} low": low, f"{name} high": high, f"{name} verdict": figure["verdict"]}
    return row | {
        "parameters": training.parameters,
        "training minutes": training.minutes,
        "epochs": training.epochs,
        "milliseconds per field": round(entrant.milliseconds),
        "started from": training.started_from,
        "hardware": training.hardware,
        "model": entrant.model.folder.relative_to(out).as_posix(),
    }


def _contested(entrants: Sequence[Entrant], samples: Sequence[Sample], assay: Assay) -> list[int]:
    """The fields on which the entries differ most."""
    if assay.task == "classify":
        spread = np.array([[list(a.chances.values()) for a in entrant.answers] for entrant in entrants]).std(axis=0)
    else:
        counts = np.array([[answer.counted.counts() for answer in entrant.answers] for entrant in entrants])
        spread = counts.std(axis=0) / np.sqrt(1 + counts.mean(axis=(0, 2)))[:, None]
    return np.argsort(-spread.sum(axis=1), kind="stable")[:_FIELDS_SHOWN].tolist()


def _field(sample: Sample, index: int) -> dict[str, Any]:
    pixels = fitted(read_photo(sample.path, sample.header, PREVIEW_PIXELS).pixels, PREVIEW_PIXELS / 2)
    return {"sample": sample, "index": index, "picture": jpeg(pixels, 75)}
