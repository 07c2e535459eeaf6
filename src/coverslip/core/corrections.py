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

from coverslip.core.findings import Findings
from coverslip.core.result import Field

LEFT_OUT, BROUGHT_BACK = "Left out by the reviewer.", "Counted by the reviewer's choice."
RELABELLED = "Labelled by the reviewer."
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
        status, notes = original.status, original.notes
        included = choices.get("included", True if choices.get("label") else None)
        if included and status == "excluded":
            status, notes = "ok", [*notes, BROUGHT_BACK]
        elif included is False and status != "duplicate":
            status, notes = "excluded", [LEFT_OUT, *notes]
        if choices.get("label"):
            notes = [*notes, RELABELLED]

        found, passing = Findings.joined([original.findings, original.candidates]), original.passing
        untouched = ~np.isin(np.arange(len(found)), list(objects))
        kept = [value for _, value in sorted(objects.items()) if value["label"]]
        counted = Findings.joined([found[untouched & passing], _certain(found.classes, kept)])
        rest = found[untouched & ~passing]
        corrected = replace(original, notes=notes, label=choices.get("label") or original.label, marked=len(kept))
        if status == "ok":
            return replace(corrected, status=status, findings=counted, candidates=rest, held=0)
        held = Findings.joined([counted, rest])
        return replace(corrected, status=status, findings=counted[:0], candidates=held, held=len(counted))


def _certain(classes: tuple[str, ...], values: list[Value]) -> Findings:
    boxes = np.array([value["box"] for value in values], float).reshape(-1, 4)
    scores = np.eye(len(classes))[[classes.index(value["label"]) for value in values]]
    shapes = [[[np.array(value["polygon"], float)]] if value.get("polygon") else None for value in values]
    return Findings.predicted(classes, boxes, scores, shapes if any(shapes) else ())
