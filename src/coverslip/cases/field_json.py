"""A case's fields, as the key `fields` of result.json has them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields as attributes
from itertools import islice
from typing import Any

import numpy as np

from coverslip.cases.region_json import of_whole_slide, region_keys, regions_in
from coverslip.core.field import Field, Reason
from coverslip.core.findings import By, Findings, Outline
from coverslip.core.outlines import area
from coverslip.core.overlap import Overlap

Entry = dict[str, Any]

SEEN = "seen"  # the column of `Findings.data` that says which objects a reviewer has looked at
_TINY_SCORE = 0.001
_OF_THE_FILE = ("file", "width", "height")
_LISTS = ("findings", "candidates")
# These are stored under their own names, where they differ from the default.
_PLAIN = ("page", "grey", "repeat_of", "error", "restored", "reviewed", "seen", "checksum", "orientation")
_DIGITS = {"area": 6, "mpp": 5, "tissue": 0}
_DEFAULTS = {attribute.name: attribute.default for attribute in attributes(Field)}


def to_entries(fields: Sequence[Field], notes_of: Callable[[Field], list[str]]) -> list[Entry]:
    entries = [_entry(field, notes_of(field)) for field in fields]
    if fields[0].region and "findings" in entries[0]:
        return [_as_one(entries) | of_whole_slide(fields)]
    return entries


def from_entries(entries: list[Entry], classes: tuple[str, ...]) -> list[Field]:
    nothing = _findings([], 0, classes)  # shared, since most fields of a large slide have no object
    return [_field(entry, nothing) for entry in each_field(entries)]


def each_field(entries: list[Entry]) -> Iterator[Entry]:
    """One entry for each field, also of a slide whose objects come in one list."""
    for entry in entries:
        if "areas" not in entry:
            yield entry
            continue
        whole = {key: entry[key] for key in _OF_THE_FILE}
        objects = {key: iter(entry[key]) for key in _LISTS}
        for part in entry["areas"]:
            yield whole | part | {key: list(islice(objects[key], part[key])) for key in _LISTS}


def main_ring(outline: Outline) -> np.ndarray:
    """The outer ring of an outline's largest part."""
    return outline[0][0] if len(outline) == 1 else max(outline, key=lambda part: area([part]))[0]


def shape_of(found: Findings, row: int) -> Entry:
    """As a correction has it."""
    outline = found.outline(row)
    return {"box": found.boxes[row].tolist()} | ({"polygon": main_ring(outline).tolist()} if outline else {})


def _as_one(entries: list[Entry]) -> Entry:
    """The objects of a slide come in one list, as those of any other image do. `areas` says whose each is."""
    statuses = {entry["status"] for entry in entries}
    whole = {key: entries[0][key] for key in (*_OF_THE_FILE, "mpp") if key in entries[0]}
    whole["status"] = next(status for status in ("ok", "excluded", "unreadable", "duplicate") if status in statuses)
    whole["notes"] = []
    if whole["status"] != "ok":
        whole["notes"] = list(dict.fromkeys(note for entry in entries for note in entry["notes"]))
    for key in _LISTS:
        whole[key] = [found for entry in entries for found in entry[key]]
    whole["areas"] = [
        {key: len(value) if key in _LISTS else value for key, value in entry.items() if key not in _OF_THE_FILE}
        for entry in entries
    ]
    return whole


def _entry(field: Field, notes: list[str]) -> Entry:
    entry: Entry = {key: getattr(field, key) for key in ("id", *_OF_THE_FILE, "status")}
    if field.reason:
        entry["reason"] = field.reason.value
    entry["notes"] = notes
    if field.unfit:
        entry |= {"unfit": True, "unfit_reason": field.unfit.value}
    if field.region:
        entry["region"] = list(field.region)
    if field.regions:
        entry |= region_keys(field.regions)
    if field.overlap:
        entry["overlap"] = field.overlap.model_dump(mode="json")
    for key in (*_PLAIN, *_DIGITS):
        value = getattr(field, key)
        if value != _DEFAULTS[key]:
            entry[key] = round(float(value), _DIGITS[key] or None) if key in _DIGITS else value
    if field.probabilities is None:
        entry["findings"] = _objects(field, field.findings)
        entry["candidates"] = _objects(field, field.candidates)
        if field.overlap:
            entry["twins"] = _objects(field, field.twins)
        return entry
    entry |= {"label": field.label} if field.status == "ok" else {"label": None, "candidate": field.label}
    entry["by"] = field.label_by.value
    entry["probabilities"] = {name: round(chance, 4) for name, chance in field.probabilities.items()}
    return entry


def _field(entry: Entry, nothing: Findings) -> Field:
    findings = entry.get("findings", [])
    objects = findings + entry.get("candidates", []) + entry.get("twins", [])
    return Field(
        objects=_findings(objects, len(findings), nothing.classes) if objects else nothing,
        reason=Reason(entry["reason"]) if "reason" in entry else None,
        unfit=Reason(entry["unfit_reason"]) if "unfit_reason" in entry else None,
        region=tuple(entry["region"]) if "region" in entry else None,
        regions=regions_in(entry),
        overlap=Overlap.model_validate(entry["overlap"]) if "overlap" in entry else None,
        label=entry.get("label") or entry.get("candidate"),
        label_by=By(entry.get("by", By.MODEL)),
        **{key: entry[key] for key in ("id", *_OF_THE_FILE, *_PLAIN, *_DIGITS, "probabilities") if key in entry},
    )


def _objects(field: Field, found: Findings) -> list[Entry]:
    if not len(found):
        return []
    ids = found.ids.tolist()
    by = found.by.tolist()
    scores = found.scores.round(4).tolist()
    boxes = found.boxes.round(1).tolist()
    centers = found.centers.round(1).tolist()
    chances = None if found.class_scores is None else found.class_scores.round(4).tolist()
    objects = []
    for row, name in enumerate(found.names):
        every = zip(found.classes, chances[row], strict=True) if chances else ()
        entry = {
            "id": ids[row],
            "label": name,
            "by": by[row],
            "score": scores[row],
            "scores": {name: scores[row]} | {other: chance for other, chance in every if chance >= _TINY_SCORE},
            "box": boxes[row],
            "center": centers[row],
        }
        if field.reason and found.counted[row]:
            entry["would_count"] = True
        if SEEN in found.data and found.data[SEEN][row]:
            entry[SEEN] = True
        objects.append(entry | field.measured(found, row) | _shape(found.outline(row)))
    return objects


def _shape(outline: Outline | None) -> Entry:
    if not outline:
        return {}
    shape = {"polygon": main_ring(outline).round(2).tolist()}
    if len(outline) > 1 or len(outline[0]) > 1:
        shape["outline"] = [[ring.round(2).tolist() for ring in part] for part in outline]
    return shape


def _outline(entry: Entry) -> Outline | None:
    if "polygon" not in entry:
        return None
    return [[np.array(ring, float) for ring in part] for part in entry.get("outline", [[entry["polygon"]]])]


def _findings(objects: list[Entry], counted: int, classes: tuple[str, ...]) -> Findings:
    """The first `counted` of the `objects` were listed as findings."""
    outlines = tuple(map(_outline, objects))
    chances = [[entry["scores"].get(name, 0) for name in classes] for entry in objects]
    seen = [SEEN in entry for entry in objects]
    return Findings(
        classes,
        boxes=np.array([entry["box"] for entry in objects], float).reshape(-1, 4),
        labels=np.array([classes.index(entry["label"]) for entry in objects], np.intp),
        scores=np.array([entry["score"] for entry in objects], float),
        class_scores=np.array(chances, float).reshape(len(objects), len(classes)),
        outlines=outlines if any(outlines) else None,
        ids=np.array([entry["id"] for entry in objects], int),
        counted=np.array([row < counted or "would_count" in entry for row, entry in enumerate(objects)], bool),
        by=np.array([By(entry["by"]).value for entry in objects], "U8"),
        data={SEEN: np.array(seen)} if any(seen) else {},
    )
