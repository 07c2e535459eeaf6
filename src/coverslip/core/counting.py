"""Counts each cell, and each part of the smear, once, however many photographs show it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.core.overlap import Overlap, Twin

if TYPE_CHECKING:
    from coverslip.core.mosaic_cells import Cell


@dataclass(frozen=True)
class _View:
    """One object of one photograph."""

    photograph: int
    row: int
    label: int | None  # None if it would not count, were its photograph alone
    by_reviewer: bool
    suspicion: float  # 0 unless it is flagged


def count_once(fields: Sequence[Field], flagged: Sequence[str] = ()) -> list[Field]:
    """The fields with each shared cell counted in one of them, and each with the area that it adds.

    `flagged` are the classes that one view is enough for. Call it again after any correction: it first takes back
    what it did before. A field that stays as it was is returned itself.

        fields = count_once(corrected, assay.flagged)
    """
    placed = {index: _alone(field) for index, field in enumerate(fields) if field.overlap}
    counted_ids = {field.id for field in fields if field.reason is None}
    mosaics = defaultdict(list)
    for index, field in placed.items():
        # A reviewer who restores a repeat beside its original says that they are different fields.
        if field.overlap and not (field.reason is None and field.repeat_of in counted_ids):
            mosaics[field.overlap.mosaic].append(index)
    for members in mosaics.values():
        members = [i for i in members if placed[i].reason is None or placed[i].objects.by_reviewer.any()]
        if len(members) > 1:
            placed.update(zip(members, _shared_out([placed[i] for i in members], flagged), strict=True))
    return [_unless_unchanged(placed.get(index, field), field) for index, field in enumerate(fields)]


def _alone(field: Field) -> Field:
    """As if no other photograph overlapped it."""
    assert field.overlap
    objects = field.objects
    taken = np.isin(objects.ids, field.overlap.counted_alone) & ~objects.by_reviewer
    return replace(
        field,
        objects=replace(objects, counted=objects.counted | taken),
        area=field.overlap.area_alone,
        overlap=field.overlap.model_copy(update={"share": 1.0, "twins": {}, "counted_alone": ()}),
    )


def _unless_unchanged(field: Field, before: Field) -> Field:
    same = field is before or (
        (field.overlap, field.area) == (before.overlap, before.area)
        and np.array_equal(field.objects.counted, before.objects.counted)
        and np.array_equal(field.objects.labels, before.objects.labels)
    )
    return before if same else field


def _shared_out(fields: list[Field], flagged: Sequence[str]) -> list[Field]:
    """One mosaic. Of a field that is left out, only a reviewer's verdicts on its cells still hold."""
    from coverslip.core.mosaic_area import shares  # these load shapely, which most cases never need
    from coverslip.core.mosaic_cells import shared_cells

    overlaps: list[Overlap] = [field.overlap for field in fields if field.overlap]
    included = [number for number, field in enumerate(fields) if field.reason is None]
    objects = [field.objects if field.reason is None else field.objects[field.objects.by_reviewer] for field in fields]
    views = [view for number, found in enumerate(objects) for view in _views(number, found, flagged)]
    counted = [found.counted.copy() for found in objects]
    labels = [found.labels.copy() for found in objects]
    twins: list[dict[int, Twin]] = [{} for _ in fields]

    for cell in shared_cells(overlaps, objects):
        seen = [views[row] for row in cell.views]
        if not (usable := [view for view in seen if fields[view.photograph].reason is None]):
            continue
        label = _verdict(seen, {n: weight for n, weight in cell.weights.items() if fields[n].reason is None})
        owner = max(usable, key=lambda view: _claim(view, label, cell))
        name = None if label is None else objects[owner.photograph].classes[label]
        twin = Twin(
            field=fields[owner.photograph].id, finding=int(objects[owner.photograph].ids[owner.row]), label=name
        )
        for view in usable:
            counted[view.photograph][view.row] = view is owner and label is not None
            if view is not owner:
                twins[view.photograph][int(objects[view.photograph].ids[view.row])] = twin
        if label is not None:
            labels[owner.photograph][owner.row] = label

    result = list(fields)
    for number, share in zip(included, shares([overlaps[number] for number in included]), strict=True):
        found = objects[number]
        taken = tuple(found.ids[found.counted & ~counted[number]].tolist())
        result[number] = replace(
            fields[number],
            objects=replace(found, counted=counted[number], labels=labels[number]),
            area=share * overlaps[number].area_alone,
            overlap=overlaps[number].model_copy(
                update={"share": share, "twins": twins[number], "counted_alone": taken}
            ),
        )
    return result


def _views(photograph: int, found: Findings, flagged: Sequence[str]) -> list[_View]:
    suspicion = found.chance_of(flagged) * (found.are(flagged) & found.counted)
    columns = zip(
        found.labels.tolist(), found.counted.tolist(), found.by_reviewer.tolist(), suspicion.tolist(), strict=True
    )
    return [
        _View(photograph, row, label if counted else None, by_reviewer, chance)
        for row, (label, counted, by_reviewer, chance) in enumerate(columns)
    ]


def _verdict(views: list[_View], weights: dict[int, float]) -> int | None:
    """The class that a cell counts as, if it does: the reviewer's, or else any flag, or else by a vote.

    A photograph in which the model found nothing there votes too. Otherwise a sweep would gather the false
    findings of all its views.
    """
    if marked := [view for view in views if view.by_reviewer]:
        return max(marked, key=lambda view: (view.label is not None, weights.get(view.photograph, 0))).label
    if flags := [view for view in views if view.suspicion]:
        return max(flags, key=lambda view: (weights[view.photograph] >= 1, view.suspicion)).label
    votes: dict[int, float] = defaultdict(float)
    for view in views:
        if view.label is not None:
            votes[view.label] += weights[view.photograph]
    if not votes or 2 * sum(votes.values()) < sum(weights.values()):
        return None
    return max(votes, key=lambda label: votes[label])


def _claim(view: _View, label: int | None, cell: Cell) -> tuple[bool, bool, bool, float, float]:
    """The view with the highest claim stands for the cell."""
    weight = cell.weights[view.photograph]
    agrees = view.label == label
    return view.by_reviewer and agrees, agrees and label is not None, weight >= 1, view.suspicion, weight
