"""`report.pdf`, set by Typst. All text goes in as JSON, so none of it can act as markup."""

import json
import re
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import typst

from coverslip.core.progress import silent
from coverslip.core.result import Field, Result
from coverslip.files.parallel import each
from coverslip.images.preview import cut_out, from_jpeg, square_around
from coverslip.report.gallery import Shown
from coverslip.report.pages import TEMPLATES

_PER_CLASS = 9
_MOST_LISTED = 120  # file names; the page has them all
_BEYOND_BUILT_IN_FONTS = re.compile(r"[^\x00-\u052f\u1e00-\u206f]")  # they cover Latin, Greek and Cyrillic


def write_case_pdf(result: Result, text: dict[str, Any], shown: list[Shown], path: Path) -> None:
    chosen = _selection(shown)
    with tempfile.TemporaryDirectory(dir=path.parent) as name:
        folder = Path(name)
        by_field: dict[Field, list[Shown]] = defaultdict(list)
        for entry in (entry for entries in chosen.values() for entry in entries):
            by_field[entry.field].append(entry)
        list(each(lambda field: _write_cut_outs(field, by_field[field], folder), list(by_field), "", silent))
        data = text | {
            "gallery": {
                name: [
                    {"file": _file(e), "caption": f"{e.score:.2f}{'' if e.counted else '*'} · field {e.number}"}
                    for e in entries
                ]
                for name, entries in chosen.items()
            },
            "example": _example(result, folder),
            "counted": _listed(
                [f"{n}:\N{NO-BREAK SPACE}{f.name}" for n, f in enumerate(result.fields, 1) if f.status == "ok"]
            ),
            "left_out": _listed([f"{field['name']}: {field['reason']}" for field in text["left_out"]]),
        }
        document = json.dumps(data, ensure_ascii=False)
        (folder / "data.json").write_text(document, encoding="utf-8", errors="replace")
        shutil.copyfile(TEMPLATES / "report.typ", folder / "report.typ")
        # Searching the system's fonts can take longer than all the rest.
        built_in_will_do = not _BEYOND_BUILT_IN_FONTS.search(document)
        path.write_bytes(typst.compile(str(folder / "report.typ"), ignore_system_fonts=built_in_will_do))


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
    """One field with its boxes: the most varied, and not too crowded to read."""
    if not result.counted_fields:
        return None
    field = max(result.counted_fields, key=lambda f: (len(set(f.findings.labels)), -abs(len(f.findings) - 20)))
    (folder / "field.jpg").write_bytes(field.preview)
    boxes = (field.findings.boxes / ([field.width, field.height] * 2)).tolist()
    return {
        "title": f"Field {result.fields.index(field) + 1}: {field.name}",
        "aspect": field.width / field.height,
        "boxes": [{"name": name, "box": box} for name, box in zip(field.findings.names, boxes, strict=True)],
    }


def _write_cut_outs(field: Field, entries: list[Shown], folder: Path) -> None:
    pixels = from_jpeg(field.preview)
    for entry in entries:
        (folder / _file(entry)).write_bytes(
            cut_out(pixels, square_around(entry.box, field.width, field.height), field.width)
        )


def _file(entry: Shown) -> str:
    return f"{entry.number}-{entry.row}.jpg"


def _listed(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return lines if more <= 0 else [*lines[:_MOST_LISTED], f"and {more} more, listed in report.html"]
