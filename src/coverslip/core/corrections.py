"""A reviewer's corrections, and the fields that follow from them. The model's own fields are never changed.

A correction has a key and a value:

    object/3/12   {"label": ..., "box": ..., "polygon": ...}   row 12 of field 3, counting its findings and then its
                                                               candidates. A later row is one that the reviewer added.
                                                               A null label rejects it.
    field/3       {"included": ..., "reviewed": ..., "label": ...}   a label brings an excluded field back, unless
                                                                     `included` is false
    class/NAME    {"confirmed": true}
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from coverslip.core.field import Field, Reason
from coverslip.core.findings import By, Findings

Value = Mapping[str, Any]


@dataclass
class Corrections:
    objects: dict[int, dict[int, Value]] = field(default_factory=lambda: defaultdict(dict))  # by field, then row
    fields: dict[int, Value] = field(default_factory=lambda: defaultdict(dict))
    confirmed: set[str] = field(default_factory=set)

    def put(self, key: str, value: Value | None) -> int | None:
        """None takes a correction back. Returns the number of the field that it concerns."""
        kind, _, place = key.partition("/")
        if kind == "class":
            (self.confirmed.add if value else self.confirmed.discard)(place)
            return None
        number, *rows = map(int, place.split("/"))
        if kind == "field":
            self.fields[number] = value or {}
        elif value is None:
            self.objects[number].pop(rows[0], None)
        else:
            self.objects[number][rows[0]] = value
        return number

    def applied(self, number: int, original: Field) -> Field:
        """Field `number` as the reviewer has it."""
        choices, objects = self.fields[number], self.objects[number]
        if not (choices or objects) or original.status == "unreadable":
            return original
        reason = original.reason
        included = choices.get("included", True if choices.get("label") else None)
        if included and original.status == "excluded":
            reason = None
        elif included is False and reason is not Reason.REPEAT:
            reason = Reason.REVIEWER
        found = original.objects
        kept = {identity: value for identity, value in sorted(objects.items()) if value["label"]}
        return replace(
            original,
            objects=Findings.joined([found[~np.isin(found.ids, list(objects))], _certain(found.classes, kept)]),
            reason=reason,
            restored=reason is None and original.reason is not None,
            label=choices.get("label") or original.label,
            label_by=By.REVIEWER if choices.get("label") else original.label_by,
        )


def _certain(classes: tuple[str, ...], by_id: Mapping[int, Value]) -> Findings:
    values = list(by_id.values())
    boxes = np.array([value["box"] for value in values], float).reshape(-1, 4)
    scores = np.eye(len(classes))[[classes.index(value["label"]) for value in values]]
    shapes = [[[np.array(value["polygon"], float)]] if value.get("polygon") else None for value in values]
    found = Findings.predicted(classes, boxes, scores, shapes if any(shapes) else ())
    return replace(found, ids=np.array(list(by_id), int)).marked_by(By.REVIEWER)
