"""Carries a review over to a new analysis of the same case.

A field or an object that is found again keeps its id, and so its correction. What a reviewer marked is a fact about
the picture, and holds whichever model looks at it.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from coverslip.cases.corrections import CLASS, DETAILS, FieldCorrections, Value
from coverslip.cases.field_json import shape_of
from coverslip.cases.result import CaseResult
from coverslip.cases.reviewed import ReviewedCase
from coverslip.core import geometry
from coverslip.core.field import Field, Reason
from coverslip.core.findings import Findings
from coverslip.core.overlap import Twin
from coverslip.metrics.matching import match_at_half
from coverslip.workflows.carrying_maps import strokes_carried

_ROUNDING = 0.06  # of the boxes in result.json


@dataclass
class Carried:
    fields: list[Field]  # of the new analysis, with the ids that they keep
    corrections: dict[str, Any] = field(default_factory=dict)
    seen: list[str] = field(default_factory=list)


def carried_over(case: ReviewedCase, new: CaseResult, last_id: int) -> Carried:
    """`last_id` is the highest that a field of any version of the case has had."""
    old = case.stored.result
    review = case.corrections
    earlier = {_place(before): before for before in old.fields}
    pairs = [(earlier.pop(_place(after), None), after) for after in new.fields]
    fresh_ids = itertools.count(last_id + 1)
    field_ids = {after.id: before.id if before else next(fresh_ids) for before, after in pairs}
    object_ids = {
        after.id: _kept_ids(before, after.objects, review.fields.get(before.id), new.assay.point_radius)
        for before, after in pairs
        if before and len(after.objects)
    }
    carried = Carried([_renumbered(after, field_ids, object_ids) for after in new.fields])

    same_classes = set(old.classes) == set(new.classes) and old.assay.task == new.assay.task
    is_all_known = same_classes
    for (before, _), after in zip(pairs, carried.fields, strict=True):
        is_all_known &= before is not None and _reads_alike(before, after)
        if before and (own := review.fields.get(before.id)):
            carried.corrections |= _corrections(before, after, own, same_classes)
            carried.seen += _still_seen(before, after, own) if same_classes else []
    for before in earlier.values():
        if own := review.fields.get(before.id):
            _move_marks(before, own, carried, new.assay.point_radius)

    carried.corrections |= strokes_carried(old.fields, review, carried.fields)
    if is_all_known:  # or she has not looked for these classes in all that is now counted
        carried.corrections |= {f"{CLASS}{name}": {"confirmed": True} for name in review.confirmed}
    if review.info is not None:
        carried.corrections[DETAILS] = review.info
    return carried


def _place(field: Field) -> tuple[object, ...]:
    return field.file, field.page, field.region


def _kept_ids(before: Field, found: Findings, own: FieldCorrections | None, radius: float) -> dict[int, int]:
    """For each new object: the id of her mark on it, or else that of the object that it was, or else a new one."""
    known = before.objects
    if found.boxes.shape == known.boxes.shape and np.allclose(found.boxes, known.boxes, rtol=0, atol=_ROUNDING):
        return dict(zip(found.ids.tolist(), known.ids.tolist(), strict=True))
    corrected = own.objects if own else {}
    marks = {finding: value["box"] for finding, value in corrected.items() if value["label"]}
    ids: dict[int, int] = {}
    for boxes in marks, dict(zip(known.ids.tolist(), known.boxes.tolist(), strict=True)):
        taken = set(ids.values())
        free = {finding: box for finding, box in boxes.items() if finding not in taken}
        ids |= _partners(found[~np.isin(found.ids, list(ids))], free, radius)
    fresh = itertools.count(max([-1, *known.ids.tolist(), *corrected]) + 1)
    return {finding: ids[finding] if finding in ids else next(fresh) for finding in found.ids.tolist()}


def _partners(found: Findings, boxes: Mapping[int, Sequence[float]], radius: float) -> dict[int, int]:
    """By the id of each object that lies on one of `boxes`: the key of that box."""
    keys = list(boxes)
    rows = match_at_half(found, Findings.labelled([""], list(boxes.values()), [0] * len(keys)), radius)
    return {finding: keys[row] for finding, row in zip(found.ids.tolist(), rows.tolist(), strict=True) if row >= 0}


def _renumbered(field: Field, field_ids: Mapping[int, int], object_ids: Mapping[int, Mapping[int, int]]) -> Field:
    def kept(owner: int, finding: int) -> int:
        return object_ids[owner][finding] if owner in object_ids else finding

    objects = field.objects
    if field.id in object_ids:
        objects = replace(objects, ids=np.array([kept(field.id, finding) for finding in objects.ids.tolist()]))
    overlap = field.overlap
    if overlap:
        twins = {
            kept(field.id, own): Twin(
                field=field_ids[twin.field], finding=kept(twin.field, twin.finding), label=twin.label
            )
            for own, twin in overlap.twins.items()
        }
        alone = tuple(kept(field.id, finding) for finding in overlap.counted_alone)
        overlap = overlap.model_copy(update={"twins": twins, "counted_alone": alone})
    repeat_of = field_ids[field.repeat_of] if field.repeat_of else None
    return replace(field, id=field_ids[field.id], objects=objects, overlap=overlap, repeat_of=repeat_of)


def _counted_labels(field: Field) -> dict[int, str]:
    """By id, as they would count if no other photograph showed them."""
    objects = field.objects
    counts = objects.counted | np.isin(objects.ids, field.overlap.counted_alone if field.overlap else ())
    columns = zip(objects.ids.tolist(), objects.names, counts, strict=True)
    return {finding: name for finding, name, counted in columns if counted}


def _areas(field: Field) -> dict[str, int]:
    return {name: round(area) for name, area in field.regions.areas.items()} if field.regions else {}


def _reads_alike(before: Field, after: Field) -> bool:
    same_verdict = (before.label, before.reason) == (after.label, after.reason)
    return same_verdict and _areas(before) == _areas(after) and _counted_labels(before) == _counted_labels(after)


def _corrections(before: Field, after: Field, own: FieldCorrections, same_classes: bool) -> dict[str, Value]:
    if after.reason is Reason.DAMAGED:
        return {f"field/{after.id}": {"included": False}} if own.choices.get("included") is False else {}
    choices = dict(own.choices)
    objects = dict(own.objects)
    if not same_classes:  # she chose among other classes, so only her marks of those that remain can hold
        choices = {"included": False} if choices.get("included") is False else {}
        objects = {finding: value for finding, value in objects.items() if _can_hold(after, value["label"])}
    elif choices.get("reviewed"):  # she answers for all of it, as it was
        objects = dict(_restoring(before, after)) | objects
        if before.label != after.label and own.applied(before).reason is None:
            choices.setdefault("label", before.label)
        if before.reason is None and after.unfit:
            choices.setdefault("included", True)
    carried = {f"object/{after.id}/{finding}": value for finding, value in objects.items()}
    return carried | ({f"field/{after.id}": choices} if choices else {})


def _can_hold(field: Field, label: str | None) -> bool:
    return field.probabilities is None and label in field.objects.classes


def _restoring(before: Field, after: Field) -> Iterator[tuple[int, Value]]:
    """The corrections that make the new objects count as the old ones did."""
    wanted = _counted_labels(before)
    found = _counted_labels(after)
    for row, finding in enumerate(before.objects.ids.tolist()):
        if finding in wanted and wanted[finding] != found.get(finding):
            yield finding, {"label": wanted[finding]} | shape_of(before.objects, row)
    for row, finding in enumerate(after.objects.ids.tolist()):
        if finding in found and finding not in wanted:
            yield finding, {"label": None} | shape_of(after.objects, row)


def _still_seen(before: Field, after: Field, own: FieldCorrections) -> list[str]:
    """A cell that she saw under another class has not been seen as what it now is."""
    old = _counted_labels(before)
    new = _counted_labels(after)
    present = own.seen_objects.intersection(after.objects.ids.tolist())
    keys = [f"object/{after.id}/{finding}" for finding in sorted(present) if old.get(finding) == new.get(finding)]
    return [*keys, f"field/{after.id}"] if own.seen and _reads_alike(before, after) else keys


def _move_marks(before: Field, own: FieldCorrections, carried: Carried, radius: float) -> None:
    """At another scale, a slide is divided otherwise. Each mark goes to the field that it now lies in."""
    fields = [after for after in carried.fields if (after.file, after.page) == (before.file, before.page)]
    fields = [after for after in fields if after.probabilities is None and after.reason is not Reason.DAMAGED]
    if not fields:
        return
    boxes = np.array([after.box for after in fields], float)
    for finding, value in own.objects.items():
        middle = geometry.centers(np.array([value["box"]]))
        outside = np.maximum(boxes[:, :2] - middle, middle - boxes[:, 2:]).max(axis=1)
        home = fields[outside.argmin()]
        partner = next(iter(_partners(home.objects, {finding: value["box"]}, radius)), None)
        rejects = value["label"] is None and partner is not None and finding in before.objects.ids
        if rejects or _can_hold(home, value["label"]):
            unused = itertools.count(home.objects.ids.max(initial=-1) + 1)
            ids = itertools.chain([] if partner is None else [partner], unused)
            keys = (f"object/{home.id}/{each}" for each in ids)
            carried.corrections[next(key for key in keys if key not in carried.corrections)] = value
