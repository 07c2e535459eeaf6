"""What the analysis of one case found, and its form in `result.json`."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.core.notes import Note

FORMAT = 1
_TINY_SCORE = 0.001
_OF_THE_FILE, _LISTS = ("file", "width", "height"), ("findings", "candidates")


def _field_json(self: Field) -> dict[str, Any]:
    if self.probabilities is None:
        content: dict[str, Any] = {
            "findings": _objects(self, self.findings),
            "candidates": _objects(self, self.candidates),
        }
    else:
        content = {"label": self.label} if self.status == "ok" else {"label": None, "candidate": self.label}
        content["probabilities"] = {name: round(chance, 4) for name, chance in self.probabilities.items()}
        content["by"] = self.label_by
    known: dict[str, Any] = {"mpp": self.mpp and round(self.mpp, 5), "tissue": self.tissue and round(self.tissue)}
    known |= {"unfit": bool(self.unfit) or None, "reason": self.reason, "checksum": self.checksum or None}
    known |= {"region": self.region and list(self.region), "repeat_of": self.repeat_of}
    return {
        "file": self.file,
        **({} if self.page is None else {"page": self.page}),
        "width": self.width,
        "height": self.height,
        "status": self.status,
        "notes": self.notes,
        **{key: value for key, value in known.items() if value is not None},
        **content,
    }


@dataclass(frozen=True)
class Scan:
    """How a slide was divided into fields. Those that hold only glass are not in the result."""

    fingerprint: str
    columns: int
    rows: int
    scale: float | None  # its pixels per pixel of the model's training images
    mpp: float | None
    overview: bytes = field(default=b"", repr=False)  # a JPEG


@dataclass(frozen=True, eq=False)
class Result:
    case: str
    date: str
    assay_name: str
    classes: tuple[str, ...]  # for classified fields, "uncertain" too
    model_name: str
    model_sha256: str
    fields: list[Field]
    summary: Mapping[str, Any]
    info: dict[str, str]
    notes: list[Note]
    synthetic: bool
    scan: Scan | None = field(default=None, kw_only=True)  # if the case is a slide
    source: Path | None = field(default=None, kw_only=True)  # the folder or file that was analysed

    @property
    def counts(self) -> dict[str, int]:
        return count(self.classes, self.fields)

    @property
    def counted_fields(self) -> list[Field]:
        return [entry for entry in self.fields if entry.status == "ok"]

    @property
    def identifiers(self) -> dict[str, str]:
        return identifying(self.info)

    @property
    def unreadable(self) -> list[Field]:
        return [entry for entry in self.fields if entry.status == "unreadable"]

    def to_json(self) -> dict[str, Any]:
        entries = [_field_json(entry) for entry in self.fields]
        slide = self.scan and {key: value for key, value in vars(self.scan).items() if key != "overview"}
        return {
            "format": FORMAT,
            "case": self.case,
            "date": self.date,
            "assay": self.assay_name,
            "model": {"name": self.model_name, "sha256": self.model_sha256},
            "info": self.info,
            "facts": [note.to_json() for note in self.notes],
            "synthetic": self.synthetic,
            "counts": self.counts,
            "summary": dict(self.summary),
            **({"slide": slide} if slide else {}),
            "fields": [_as_one(entries)] if slide and "findings" in entries[0] else entries,
        }


def identifying(info: Mapping[str, str]) -> dict[str, str]:
    """The part of a result's `info` that says whose specimen it is."""
    return {key: value for key, value in info.items() if re.search(r"patient|accession", key, re.IGNORECASE)}


def in_areas(entry: dict[str, Any]) -> list[dict[str, Any]]:
    """An entry of `fields` in result.json, as one entry for each field that it holds."""
    if "areas" not in entry:
        return [entry]
    whole, rows = {key: entry[key] for key in _OF_THE_FILE}, {key: iter(entry[key]) for key in _LISTS}
    return [whole | area | {key: list(islice(rows[key], area[key])) for key in _LISTS} for area in entry["areas"]]


def _as_one(entries: list[dict[str, Any]]) -> dict[str, Any]:
    """The objects of a slide come in one list, as those of any other image do. `areas` says whose each is."""
    statuses = {entry["status"] for entry in entries}
    return {key: entries[0][key] for key in (*_OF_THE_FILE, "mpp") if key in entries[0]} | {
        "status": next(status for status in ("ok", "excluded", "unreadable") if status in statuses),
        "notes": [] if "ok" in statuses else list(dict.fromkeys(note for entry in entries for note in entry["notes"])),
        **{key: [found for entry in entries for found in entry[key]] for key in _LISTS},
        "areas": [
            {key: len(value) if key in _LISTS else value for key, value in entry.items() if key not in _OF_THE_FILE}
            for entry in entries
        ],
    }


def count(classes: tuple[str, ...], fields: Sequence[Field]) -> dict[str, int]:
    """Objects of each class, or fields where those are classified."""
    totals: Counter[str | None] = Counter()
    for entry in fields:
        if entry.status == "ok":
            totals.update(dict(zip(entry.findings.classes, entry.findings.counts().tolist(), strict=True)))
            totals[entry.label] += 1
    return {name: totals[name] for name in classes}


def _objects(field: Field, findings: Findings) -> list[dict[str, Any]]:
    objects = []
    boxes, centers = findings.boxes.round(1).tolist(), findings.centers.round(1).tolist()
    chances = [] if findings.class_scores is None else findings.class_scores.round(4).tolist()
    for row, (name, score) in enumerate(zip(findings.names, findings.scores.round(4).tolist(), strict=True)):
        every = zip(findings.classes, chances[row], strict=True) if chances else ()
        scores = {name: score} | {other: value for other, value in every if value >= _TINY_SCORE}
        objects.append({"label": name, "score": score, "scores": scores, "box": boxes[row], "center": centers[row]})
        objects[-1] |= {"id": int(findings.ids[row]), "by": str(findings.by[row])}
        objects[-1] |= {"counted": bool(findings.counted[row])}
        objects[-1] |= field.measured(findings, row)
        if outline := findings.outline(row):
            objects[-1]["polygon"] = max((part[0] for part in outline), key=len).round(2).tolist()
    return objects
