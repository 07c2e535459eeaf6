"""A reviewer's corrections, and the fields that follow from them. The model's own fields are never changed.

A correction has a key and a value:

    object/3/12   {"label": ..., "box": ..., "polygon": ...}   the object with the id 12, in the field with the id 3.
                                                               With a new id, it is added. A null label rejects it.
    field/3       {"included": ..., "reviewed": ..., "label": ...}   a label brings an excluded field back, unless
                                                                     `included` is false
    region/3/1    {"label": ..., "polygon": ...}   that part of the field's map gets the class, or with null none.
                  {"label": null, "point": ...}    the region at that place is removed. All hold in their ids' order.
    class/NAME    {"confirmed": true}
    details       the whole of `info`
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from coverslip.cases.field_json import SEEN, main_ring
from coverslip.core.field import Field, Reason
from coverslip.core.findings import By, Findings, Outline
from coverslip.core.regions import Regions

DETAILS = "details"
CLASS = "class/"
_PLACE = re.compile(r"object/([1-9]\d{0,8})/(0|[1-9]\d{0,8})|field/([1-9]\d{0,8})", re.ASCII)
_STROKE = re.compile(r"region/([1-9]\d{0,8})/([1-9]\d{0,8})", re.ASCII)

Value = Mapping[str, Any]


class Place(NamedTuple):
    """The ids in the key of an object or a field."""

    field: int
    finding: int | None

    @classmethod
    def of(cls, key: str) -> "Place | None":
        if not (match := _PLACE.fullmatch(key)):
            return None
        return cls(int(match[1]), int(match[2])) if match[1] else cls(int(match[3]), None)


class Stroke(NamedTuple):
    """The ids in the key of a change to a field's map."""

    field: int
    number: int

    @classmethod
    def of(cls, key: str) -> "Stroke | None":
        match = _STROKE.fullmatch(key)
        return cls(int(match[1]), int(match[2])) if match else None


@dataclass
class FieldCorrections:
    choices: Value = field(default_factory=dict)
    objects: dict[int, Value] = field(default_factory=dict)  # by their ids
    strokes: dict[int, Value] = field(default_factory=dict)  # on its map, by their numbers
    seen: bool = False
    seen_objects: set[int] = field(default_factory=set)

    def applied(self, original: Field) -> Field:
        """The field as the reviewer has it. A rejected object stays, as one of hers that does not count."""
        label = self.choices.get("label")
        reason = self._reason(original)
        objects = _corrected(original.objects, self.objects)
        if self.seen_objects:
            objects = objects.with_data(**{SEEN: np.isin(objects.ids, list(self.seen_objects))})
        regions = original.regions and _with_strokes(original.regions, self.strokes)
        return replace(
            original,
            objects=objects,
            regions=regions,
            tissue=regions.tissue if regions and regions.edited and original.tissue is not None else original.tissue,
            reason=reason,
            restored=original.restored or (reason is None and original.reason is not None),
            reviewed=self.choices.get("reviewed", original.reviewed),
            seen=original.seen or self.seen or bool(self.choices or self.strokes),
            label=label or original.label,
            label_by=By.REVIEWER if label else original.label_by,
        )

    def _reason(self, original: Field) -> Reason | None:
        included = self.choices.get("included", True if self.choices.get("label") else None)
        if included:
            return None
        if included is False and original.reason is not Reason.REPEAT:
            return Reason.REVIEWER
        return original.reason


@dataclass
class Corrections:
    fields: dict[int, FieldCorrections] = field(default_factory=dict)  # by their ids
    confirmed: set[str] = field(default_factory=set)
    info: dict[str, str] | None = None

    def put(self, key: str, value: Value | None) -> int | None:
        """None takes a correction back. Returns the id of the field that it concerns."""
        if key == DETAILS:
            self.info = None if value is None else dict(value)
        elif key.startswith(CLASS):
            (self.confirmed.add if value else self.confirmed.discard)(key.removeprefix(CLASS))
        elif stroke := Stroke.of(key):
            strokes = self.fields.setdefault(stroke.field, FieldCorrections()).strokes
            if value is None:
                strokes.pop(stroke.number, None)
            else:
                strokes[stroke.number] = value
            return stroke.field
        elif place := Place.of(key):
            own = self.fields.setdefault(place.field, FieldCorrections())
            if place.finding is None:
                own.choices = value or {}
            elif value is None:
                own.objects.pop(place.finding, None)
            else:
                own.objects[place.finding] = value
            return place.field
        return None

    def mark_seen(self, key: str) -> int | None:
        if not (place := Place.of(key)):
            return None
        own = self.fields.setdefault(place.field, FieldCorrections())
        if place.finding is None:
            own.seen = True
        else:
            own.seen_objects.add(place.finding)
        return place.field


def without_rejected(corrected: Field) -> Field:
    objects = corrected.objects
    rejected = objects.by_reviewer & ~np.isin(objects.ids, corrected.cells.ids) & ~objects.counted
    return replace(corrected, objects=objects[~rejected]) if rejected.any() else corrected


def is_unchanged(polygon: Any, outline: Outline | None) -> bool:
    """Whether a page sent an object's outline back as it was given. A page knows neither holes nor further parts."""
    if not (polygon and outline):
        return False
    ring = main_ring(outline)
    return ring.shape == np.shape(polygon) and np.allclose(ring, polygon, rtol=0, atol=0.011)


def _with_strokes(regions: Regions, strokes: Mapping[int, Value]) -> Regions:
    for _, stroke in sorted(strokes.items()):
        if "polygon" in stroke:
            regions = regions.painted(stroke["polygon"], stroke["label"])
        else:
            regions = regions.without_part_at(stroke["point"])
    return regions


def _corrected(found: Findings, corrections: Mapping[int, Value]) -> Findings:
    if not corrections:
        return found
    rows = {finding: row for row, finding in enumerate(found.ids.tolist())}
    kept = {finding: value for finding, value in sorted(corrections.items()) if value["label"]}
    outlines: list[Outline | None] = []
    for finding, value in kept.items():
        own = found.outline(rows[finding]) if finding in rows else None
        if is_unchanged(value.get("polygon"), own):
            outlines.append(own)
        else:
            outlines.append([[np.array(value["polygon"], float)]] if value.get("polygon") else None)
    boxes = np.array([value["box"] for value in kept.values()], float).reshape(-1, 4)
    certain = np.eye(len(found.classes))[[found.classes.index(value["label"]) for value in kept.values()]]
    marked = Findings.predicted(found.classes, boxes, certain, outlines if any(outlines) else ())
    marked = replace(marked, ids=np.array(list(kept), int))
    touched = np.isin(found.ids, list(corrections))
    rejected = found[touched & ~np.isin(found.ids, list(kept))]
    rejected = replace(rejected, counted=np.zeros(len(rejected), bool))
    return Findings.joined([found[~touched], marked.marked_by(By.REVIEWER), rejected.marked_by(By.REVIEWER)])
