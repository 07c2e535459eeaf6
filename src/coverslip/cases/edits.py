"""The checks that keep a review's corrections meaningful."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field as Key
from pydantic import StringConstraints, TypeAdapter, ValidationError

from coverslip.cases.corrections import CLASS, DETAILS, Place, Stroke, is_unchanged
from coverslip.cases.field_json import main_ring, shape_of
from coverslip.cases.stored import StoredCase
from coverslip.core import geometry, outlines
from coverslip.core.errors import CoverslipError, mistakes_by_key
from coverslip.core.field import Field, Reason
from coverslip.core.schema import Schema

Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Info = Annotated[dict[Line, Annotated[str, StringConstraints(max_length=5000)]], Key(max_length=100)]
_Coordinate = Annotated[float, Key(ge=-1e8, le=1e8)]
_Point = tuple[_Coordinate, _Coordinate]


class _Object(Schema):
    label: str | None
    box: tuple[float, float, float, float] | None = None
    polygon: list[tuple[float, float]] | None = Key(default=None, min_length=3, max_length=10_000)


class _Stroke(Schema):
    label: str | None
    polygon: list[_Point] | None = Key(default=None, min_length=3, max_length=10_000)
    point: _Point | None = None


class _Choices(Schema):
    included: bool | None = None
    reviewed: bool | None = None
    label: str | None = None


def checked_changes(changes: Mapping[str, Any], case: StoredCase) -> dict[str, Any]:
    """The changes as they are stored. If one makes no sense, all are refused."""
    try:
        return {key: _checked(key, value, case) for key, value in changes.items()}
    except ValidationError as error:
        raise CoverslipError(f"That edit is malformed. {mistakes_by_key(error)}.") from error


def place_in(case: StoredCase, key: str) -> Place:
    place = Place.of(key)
    field = place and case.fields.get(place.field)
    if not (place and field) or (place.finding is not None and field.probabilities is not None):
        raise CoverslipError(f'This case has no "{key}".')
    return place


def _checked(key: str, value: Any, case: StoredCase) -> Any:
    rules = case.result.rules
    if key == DETAILS:
        return None if value is None else _checked_info(value)
    if key.startswith(CLASS) and key.removeprefix(CLASS) in rules.confirmable:
        return {"confirmed": True} if value and value.get("confirmed") else None
    if stroke := Stroke.of(key):
        return _checked_stroke(value, case.fields.get(stroke.field), case)
    place = place_in(case, key)
    if value is None:
        return None
    field = case.fields[place.field]
    if place.finding is None:
        choices = _Choices.model_validate(value)
        _require_class(choices.label, () if field.probabilities is None else rules.labels)
        if choices.included or choices.label or choices.reviewed:
            _require_countable(field, case)
        return choices.model_dump(exclude_none=True)
    marked = _Object.model_validate(value)
    _require_class(marked.label, rules.labels)
    _require_countable(field, case)
    shape = _own_shape(marked, field, place.finding) or _drawn_shape(marked, field)
    if marked.label and field.region:
        _require_near(shape["box"], field)
    return {"label": marked.label} | shape


def _checked_stroke(value: Any, field: Field | None, case: StoredCase) -> dict[str, Any] | None:
    if not (field and field.regions):
        raise CoverslipError("That field has no map.")
    if value is None:
        return None
    stroke = _Stroke.model_validate(value)
    _require_class(stroke.label, tuple(field.regions.outlines))
    _require_countable(field, case)
    if stroke.point and not (stroke.label or stroke.polygon):
        return {"label": None, "point": list(stroke.point)}
    polygon = np.round(stroke.polygon or np.zeros((3, 2)), 2)
    if not outlines.repaired([[polygon]], field.width, field.height)[0]:
        raise CoverslipError("That shape has no area inside the field.")
    return {"label": stroke.label, "polygon": polygon.tolist()}


def _checked_info(value: Any) -> dict[str, str]:
    info = TypeAdapter(Info).validate_python(value)
    return {key: text.strip() for key, text in info.items() if text.strip()}


def _require_class(label: str | None, allowed: tuple[str, ...]) -> None:
    if label is not None and label not in allowed:
        raise CoverslipError(f'"{label}" is no class that can be given here.')


def _require_countable(field: Field, case: StoredCase) -> None:
    if field.reason is Reason.DAMAGED:
        raise CoverslipError(f"{field.name} could not be read, so it can only be left out.")
    if field.reason is Reason.REPEAT and not case.keeps_repeats:
        raise CoverslipError(
            f"{field.name} was taken for a repeat by an earlier coverslip, which kept nothing of it. "
            "If it is another field, analyse the photographs again as a new case."
        )


def _require_near(box: list[float], field: Field) -> None:
    """An object of a slide stays with its field. It may be moved over the edge, by up to half a field."""
    middle, own = geometry.centers(np.array([box, field.box]))
    if (np.abs(middle - own) > field.extent).any():
        raise CoverslipError(f"That is too far from its field, at {field.name}. Delete it, and add one there.")


def _own_shape(marked: _Object, field: Field, finding: int) -> dict[str, Any] | None:
    """The model's shape, if the reviewer has changed only the class."""
    for row in np.flatnonzero(field.objects.ids == finding).tolist():
        if not (marked.box or marked.polygon) or is_unchanged(marked.polygon, field.objects.outline(row)):
            return shape_of(field.objects, row)
    return None


def _drawn_shape(marked: _Object, field: Field) -> dict[str, Any]:
    if marked.polygon:
        parts, _ = outlines.repaired([[np.array(marked.polygon)]], field.width, field.height)
        if parts:
            ring = main_ring(parts).round(2)
            return {"box": [float(edge) for edge in outlines.bounds([[ring]])], "polygon": ring.tolist()}
    corners = np.sort(np.reshape(marked.box or (0, 0, 0, 0), (2, 2)), axis=0).reshape(1, 4)
    box = geometry.clip(corners, field.width, field.height).round(1)
    is_point = marked.box and marked.box[:2] == marked.box[2:] and (box == corners.round(1)).all()
    if marked.label and (marked.polygon or not (is_point or geometry.areas(box)[0])):
        raise CoverslipError("That shape has no area inside the field.")
    return {"box": box[0].tolist()}
