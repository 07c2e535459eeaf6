"""`report.pdf`, set by Typst. All text goes in as JSON, so none of it can act as markup."""

import json
import re
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import typst

from coverslip.core import outlines
from coverslip.core.field import Field
from coverslip.core.findings import Outline
from coverslip.core.progress import silent
from coverslip.core.result import Result
from coverslip.files.parallel import each
from coverslip.images.preview import PREVIEW_PIXELS, cut_out, fitted, from_jpeg, jpeg
from coverslip.report.gallery import Shown, foremost
from coverslip.report.pages import TEMPLATES
from coverslip.report.slide_pictures import SlidePictures

_PER_CLASS = 9
_MOST_LISTED = 120  # file names; the page has them all
_MOST_PICTURED = 60  # suspicious cells, or classified fields
_MOST_ROWS = 1000  # of the list of flagged cells
_BEYOND_BUILT_IN_FONTS = re.compile(r"[^\x00-\u052f\u1e00-\u206f]")  # they cover Latin, Greek and Cyrillic


def write_case_pdf(
    result: Result,
    text: dict[str, Any],
    shown: list[Shown],
    ranked: list[Shown],
    pictures: SlidePictures | None,
    path: Path,
) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as name:
        folder, classified = Path(name), "fields" in text
        data = text | (
            _fields(result, text, folder) if classified else _objects(result, shown, ranked, pictures, folder)
        )
        data |= {
            "counted": _listed(
                [f"{n}:\N{NO-BREAK SPACE}{f.name}" for n, f in enumerate(result.fields, 1) if f.status == "ok"]
            ),
            "left_out": _listed([f"{field['name']}: {field['reason']}" for field in text["left_out"]]),
            "excluded": _excluded(result, text, folder) if classified or text["groups"] else [],
        }
        if pictures:
            (folder / "heat.jpg").write_bytes(pictures.heat_map)
            (folder / "overview.jpg").write_bytes(pictures.overview)
            data |= {"counted": ["fields.csv lists them, each with its place."], "heat": pictures.legend}
        document = json.dumps(data, ensure_ascii=False)
        (folder / "data.json").write_text(document, encoding="utf-8", errors="replace")
        main = "classified.typ" if classified else "report.typ"
        for template in main, "case.typ":
            shutil.copyfile(TEMPLATES / template, folder / template)
        # Searching the system's fonts can take longer than all the rest.
        built_in_will_do = not _BEYOND_BUILT_IN_FONTS.search(document)
        path.write_bytes(typst.compile(str(folder / main), ignore_system_fonts=built_in_will_do))


def _fields(result: Result, text: dict[str, Any], folder: Path) -> dict[str, Any]:
    for row in text["fields"][:_MOST_PICTURED]:
        field = result.fields[row["number"] - 1]
        for kind, picture in {"field": _reduced(field), **field.maps}.items():
            (folder / f"{kind}-{row['number']}.jpg").write_bytes(picture)
    return {"pictured": _MOST_PICTURED}


def _objects(
    result: Result, shown: list[Shown], ranked: list[Shown], pictures: SlidePictures | None, folder: Path
) -> dict[str, Any]:
    chosen, flagged = _selection(shown), [entry for entry in ranked if entry.counted]
    ranked = (foremost(ranked) if pictures else ranked)[:_MOST_PICTURED]
    by_field: dict[Field, list[Shown]] = defaultdict(list)
    for entry in [*ranked, *(entry for entries in chosen.values() for entry in entries)]:
        if pictures:
            (folder / _file(entry)).write_bytes(pictures.cut_outs[entry])
        else:
            by_field[entry.field].append(entry)
    list(each(lambda field: _write_cut_outs(field, by_field[field], folder), list(by_field), "", silent))
    return {
        "gallery": {name: [_pictured(entry) for entry in entries] for name, entries in chosen.items()},
        "ranked": [_pictured(entry) for entry in ranked],
        "flagged": [
            [e.name, e.figure, f"{e.number}: {e.field.name}", *map(str, e.center), e.size] for e in flagged[:_MOST_ROWS]
        ],
        "unlisted": max(0, len(flagged) - _MOST_ROWS),
        "example": _example(result, folder),
    }


def _pictured(entry: Shown) -> dict[str, Any]:
    left, top, side = entry.square
    return {
        "file": _file(entry),
        "name": entry.name,
        "score": f"{entry.figure}{'' if entry.counted else '*'}",
        "field": entry.number,
        "center": "{}, {}".format(*entry.center),
        "size": entry.size,
        "ring": _ring(entry.outline, entry.box, (left, top), side)
        if entry.outline or entry.suspicion is not None
        else [],
    }


def _selection(shown: list[Shown]) -> dict[str, list[Shown]]:
    """For each class, objects spread evenly from the surest to the least sure."""
    by_class = defaultdict(list)
    for entry in shown:
        by_class[entry.name].append(entry)
    return {
        name: [
            entries[i] for i in sorted({round(k * (len(entries) - 1) / (_PER_CLASS - 1)) for k in range(_PER_CLASS)})
        ]
        for name, entries in by_class.items()
    }


def _example(result: Result, folder: Path) -> dict[str, Any] | None:
    """One field with its findings: the most varied, and not too crowded to read."""
    if result.scan or not result.counted_fields:
        return None
    field = max(result.counted_fields, key=lambda f: (len(set(f.findings.labels)), -abs(len(f.findings) - 20)))
    (folder / "field.jpg").write_bytes(field.preview)
    found, size = field.findings, (field.width, field.height)
    return {
        "title": f"Field {result.fields.index(field) + 1}: {field.name}",
        "aspect": field.width / field.height,
        "objects": [
            {"name": name, "ring": _ring(found.outline(row), found.boxes[row], (0, 0), size)}
            for row, name in enumerate(found.names)
        ],
    }


def _excluded(result: Result, text: dict[str, Any], folder: Path) -> list[dict[str, Any]]:
    numbered = [(n, field) for n, field in enumerate(result.fields, 1) if field.status == "excluded" and field.preview][
        :_MOST_PICTURED
    ]
    chances = {row["number"]: f" {row['chances']}." for row in text.get("unjudged", []) if row["chances"]}
    for number, field in numbered:
        (folder / f"field-{number}.jpg").write_bytes(_reduced(field))
    return [{"number": n, "name": f.name, "reason": " ".join(f.notes) + chances.get(n, "")} for n, f in numbered]


def _ring(outline: Outline | None, box: np.ndarray, corner: Any, extent: Any) -> list[list[float]]:
    """As shares of a picture."""
    return (((outline or outlines.rectangle(box))[0][0] - corner) / extent).clip(0, 1).round(4).tolist()


def _reduced(field: Field) -> bytes:
    return jpeg(fitted(from_jpeg(field.preview), PREVIEW_PIXELS / 3), 75)


def _write_cut_outs(field: Field, entries: list[Shown], folder: Path) -> None:
    pixels = from_jpeg(field.preview)
    for entry in entries:
        (folder / _file(entry)).write_bytes(cut_out(pixels, entry.square, field.width))


def _file(entry: Shown) -> str:
    return f"{entry.number}-{entry.row}{'' if entry.suspicion is None else '-ranked'}.jpg"


def _listed(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return lines if more <= 0 else [*lines[:_MOST_LISTED], f"and {more} more, listed in report.html"]
