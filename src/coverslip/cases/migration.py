"""All that is known of format 1, in which results held sentences and positions, and pictures lay only in the page.

No stored file is rewritten. A result is translated each time it is read, and so signed files keep their bytes. The
pictures are copied out of the page once. A log gets its new tables within the transaction of its next edit. Its keys
need no change, since a field's number becomes its id, and so does an object's row.
"""

import base64
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from coverslip.assays.assay import Assay
from coverslip.assays.rules import Evidence
from coverslip.assays.storage import assay_for, load_assay
from coverslip.assays.summary import Rules
from coverslip.cases.field_json import Entry, each_field, from_entries
from coverslip.cases.pictures import PREVIEW, Key
from coverslip.core.errors import CoverslipError
from coverslip.core.field import Reason
from coverslip.core.findings import By
from coverslip.core.notes import Note, NoteCode
from coverslip.files.reading import read_json
from coverslip.files.shipped import built_in_assays
from coverslip.files.tables import open_table
from coverslip.images.preview import from_jpeg

SLIDE_LINK = ".slide"
_UNFIT = {
    "It is black.": Reason.DARK,
    "It is too dark.": Reason.DARK,
    "It is blank.": Reason.BLANK,
    "It is out of focus.": Reason.BLURRED,
    "It is unlike the model's training images: another specimen, stain or magnification.": Reason.OTHER_SPECIMEN,
    "No tissue was found on it.": Reason.NO_TISSUE,
}
_REPEAT = re.compile(r"The same field as (.*), which (?:stands|is counted) in its place\.", re.DOTALL)
_CHANGES = {
    "field_left_out": "Fields left out",
    "field_brought_back": "Fields brought back",
    "reshaped": "Shapes adjusted",
    "relabelled": "(?P<before>.+) changed to (?P<after>.+)",
    "rejected": "(?P<before>.+) rejected",
    "added": "(?P<after>.+) added",
}
_UNCOUNTED = ", in a field that is not counted"
_GREY_CASE = "The model goes by colour, and"  # now told from the fields
_NO_RULES = "The rules of this result's grades and patterns are not at hand. Analyse it again for those."
_JPEG = rb"data:image/jpeg;base64,([A-Za-z0-9+/=]+)"
_PREVIEW = re.compile(rb"\.p(\d+) \{ background-image: url\(" + _JPEG)
_MAP = re.compile(rb'<img id="(\w+)-(\d+)" src="' + _JPEG)
_COMPARED_SIDE = 64
_MOST_LEVELS_APART = 20  # of 255, anywhere in two copies of one picture


def upgraded(document: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The content of a result.json of format 1, as format 2 has it."""
    entries = list(each_field(document["fields"]))
    ids = {_name(entry): number for number, entry in enumerate(entries, 1)}
    notes = [text for text in document["notes"] if not text.startswith(_GREY_CASE)]
    new: dict[str, Any] = document | {
        "model": {"terms": ""} | document["model"],
        "fields": [_field(entry, number, ids) for number, entry in enumerate(entries, 1)],
    }
    if "rules" not in new:
        rules = _recorded_rules(new, folder)
        if not rules.assay.grading and not rules.assay.patterns and _grades_and_patterns(new["summary"]):
            notes.append(_NO_RULES)
        new["rules"] = rules.model_dump()
    if review := new.get("review"):
        new["confirmed"] = review["confirmed"]
        new["review"] = review | {"changes": [_change(**change) for change in review["changes"]]}
    return new | {"facts": [Note(NoteCode.TEXT, {"text": text}).to_json() for text in notes]}


def upgrade_log(db: sqlite3.Connection) -> None:
    db.execute("CREATE INDEX by_revision ON corrections (revision)")
    db.execute("CREATE TABLE seen (number INTEGER PRIMARY KEY, key TEXT UNIQUE)")
    db.execute("ALTER TABLE signatures ADD COLUMN choices TEXT DEFAULT '{}'")
    db.execute("PRAGMA user_version = 2")


def pictures_in_page(folder: Path) -> dict[Key, bytes]:
    """By lines, since the page of a large case has hundreds of megabytes."""
    pictures = {}
    with suppress(FileNotFoundError), (folder / "report.html").open("rb") as page:
        for line in page:
            if preview := _PREVIEW.match(line):
                pictures[int(preview[1]), PREVIEW] = base64.b64decode(preview[2] + b"==")
            for kind, number, content in _MAP.findall(line):
                pictures[int(number), kind.decode()] = base64.b64decode(content + b"==")
    return pictures


def slide_folders(folder: Path) -> list[Path]:
    """Where the case's slide was when it was analysed, if that is known."""
    try:
        return [Path(read_json(folder / SLIDE_LINK)).parent]
    except (CoverslipError, TypeError):
        return []


def batch_rows(table: Path) -> list[dict[str, Any]]:
    """A batch kept its rows only in its table."""
    texts = ("case", "status", "headline", "cautions", "message")
    numbers = ("fields_counted", "fields_left_out")
    headings = {name: [name.replace("_", "")] for name in (*texts, *numbers, "reviewed")}
    if not (opened := open_table(table, headings, [set(headings)])):
        return []
    rows = []
    for _, cells in opened.with_every_column().rows():
        row: dict[str, Any] = {name: cells.pop(name) for name in texts}
        row["reviewed"] = cells.pop("reviewed") == "True"
        values = {name: int(cell) if cell.isdecimal() else cell for name, cell in cells.items() if cell}
        row |= {name: values.pop(name, None) for name in numbers}
        rows.append(row | {"counts": {name: values[name] for name in opened.unknown if name in values}})
    return rows


def is_same_picture(pixels: np.ndarray, preview: bytes) -> bool:
    """Format 1 has no checksums, so a photograph is known by its preview. In grey, which JPEG keeps best."""
    size = _COMPARED_SIDE, _COMPARED_SIDE
    small = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in (pixels, from_jpeg(preview))]
    first, second = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in small)
    return bool(cv2.absdiff(first, second).max() <= _MOST_LEVELS_APART)


def _name(entry: Entry) -> str:
    return f"{entry['file']} page {entry['page']}" if "page" in entry else entry["file"]


def _field(entry: Entry, number: int, ids: dict[str, int]) -> Entry:
    notes = entry["notes"]
    new = entry | {
        "id": number,
        "grey": "It is grey, and the model goes by colour." in notes,
        "restored": "Counted by the reviewer's choice." in notes,
        "by": By.REVIEWER if "Labelled by the reviewer." in notes else By.MODEL,
    }
    if unfit := next((_UNFIT[note] for note in notes if note in _UNFIT), None):
        new["unfit_reason"] = unfit
    if entry["status"] == "unreadable":
        new |= {"reason": Reason.DAMAGED, "error": " ".join(notes)}
    elif entry["status"] == "duplicate":
        original = _REPEAT.fullmatch(notes[0])
        new |= {"reason": Reason.REPEAT, "repeat_of": original and ids.get(original[1])}
    elif entry["status"] == "excluded":
        new["reason"] = Reason.REVIEWER if "Left out by the reviewer." in notes else new["unfit_reason"]

    # The first `held` candidates would have counted, and the last `marked` of all that would were the reviewer's.
    counted = len(entry.get("findings", [])) + entry.get("held", 0)
    for row, found in enumerate(entry.get("findings", []) + entry.get("candidates", [])):
        found["id"] = row
        found["by"] = By.REVIEWER if counted - entry.get("marked", 0) <= row < counted else By.MODEL
        if row < counted:
            found["would_count"] = True
    return new


def _change(what: str, count: int) -> dict[str, Any]:
    for kind, pattern in _CHANGES.items():
        if match := re.fullmatch(pattern, what.removesuffix(_UNCOUNTED)):
            counted = kind != "field_left_out" and not what.endswith(_UNCOUNTED)
            return {"kind": kind, "before": None, "after": None, "counted": counted, "count": count} | match.groupdict()
    raise ValueError(f"{what} is no change that a review can make")


def _recorded_rules(document: dict[str, Any], folder: Path) -> Rules:
    """A result of version 0.1.0 only names its assay, and says which classes its model had proved.

    Those verdicts hold. Its assay is the one of that name that gives the same grades and patterns.
    """
    classes = tuple(document["counts"])
    stored = document["summary"]
    evidence = {name: Evidence(None, None, entry["reason"]) for name, entry in stored["classes"].items()}
    fields = from_entries(document["fields"], classes)
    for assay in _assays_near(folder):
        if assay.name == document["assay"] and set(assay.class_names) == set(classes):
            rules = Rules(assay=assay, evidence=evidence)
            if _grades_and_patterns(dict(rules.summary(fields))) == _grades_and_patterns(stored):
                return rules
    return Rules(assay=assay_for(document["assay"], classes), evidence=evidence)


def _grades_and_patterns(summary: dict[str, Any]) -> list[tuple[object, ...]]:
    grades = [(name, row["count"], row["grade"]) for name, row in summary.get("grades", {}).items()]
    return [*grades, *((name, row["over_percent"], row["status"]) for name, row in summary["patterns"].items())]


def _assays_near(folder: Path) -> Iterator[Assay]:
    """The lab's own, from the served folder, and then the built-in ones."""
    own = [*folder.parent.glob("models/*/assay.toml"), *folder.parent.glob("assays/*.toml")]
    for path in [*sorted(own), *built_in_assays().values()]:
        with suppress(CoverslipError):
            yield load_assay(path)
