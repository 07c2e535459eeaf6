"""What the pages may send, and the checks that keep a review's corrections meaningful."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import ConfigDict, StringConstraints, ValidationError
from pydantic import Field as Key

from coverslip.assays.summary import Rules
from coverslip.core import geometry, outlines
from coverslip.core.errors import CoverslipError, mistakes_by_key
from coverslip.core.field import Field
from coverslip.core.schema import Schema

Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
_KEY = re.compile(r"object/([1-9]\d{0,8})/(?:0|[1-9]\d{0,8})|field/([1-9]\d{0,8})", re.ASCII)


class _Body(Schema):
    model_config = ConfigDict(defer_build=False)  # built at the first request, it makes FastAPI print warnings


class View(_Body):
    """What the page showed when its user acted."""

    result: str  # the SHA-256 of result.json
    seen: int = Key(ge=0, lt=2**63)  # the review's revision


class Edit(View):
    changes: dict[str, dict[str, Any] | None] = Key(default_factory=dict)


class Signing(View):
    name: Line
    comment: Annotated[str, StringConstraints(strip_whitespace=True, max_length=5000)] = ""


class Upload(_Body):
    name: Line


class Order(_Body):
    """To analyse a case with a model, or to prepare it for labelling by an assay."""

    model: str | None = None
    assay: str | None = None
    info: dict[Line, Line] = Key(default_factory=dict, max_length=20)
    mpp: float | None = Key(default=None, gt=0)
    scale: float | None = Key(default=None, gt=0)


class NewCase(Upload):
    photographs: int = Key(gt=0)  # how many the page sent
    order: Order


class Lesson(_Body):
    name: Line
    model: str | None = None
    assay: str | None = None
    minutes: float = Key(default=5, gt=0, le=1440)


class _Object(Schema):
    label: str | None
    box: tuple[float, float, float, float] = (0, 0, 0, 0)
    polygon: list[tuple[float, float]] | None = Key(default=None, min_length=3, max_length=10_000)


class _Choices(Schema):
    included: bool | None = None
    reviewed: bool | None = None
    label: str | None = None


def checked_changes(changes: Mapping[str, Any], fields: Sequence[Field], rules: Rules) -> dict[str, Any]:
    try:
        return {key: _checked(key, value, fields, rules) for key, value in changes.items()}
    except ValidationError as error:
        raise CoverslipError(f"That edit is malformed. {mistakes_by_key(error)}.") from error


def _checked(key: str, value: Any, fields: Sequence[Field], rules: Rules) -> Any:
    classified = rules.assay.task == "classify"
    if key.startswith("class/") and key.removeprefix("class/") in rules.assay.class_names:
        return {"confirmed": True} if value and value.get("confirmed") else None
    place = _KEY.fullmatch(key)
    if not place or (number := int(place[1] or place[2])) > len(fields) or (classified and place[1]):
        raise CoverslipError(f'This case has no "{key}".')
    if (field := fields[number - 1]).status == "unreadable":
        raise CoverslipError(f"{field.name} could not be read, so it cannot be reviewed.")
    if value is None:
        return None
    parsed = (_Object if place[1] else _Choices).model_validate(value)
    if parsed.label is not None and (parsed.label not in rules.labels or not (classified or place[1])):
        raise CoverslipError(f'"{parsed.label}" is no class that can be given here.')
    if field.status == "duplicate" and (parsed.label or (isinstance(parsed, _Choices) and parsed.included)):
        raise CoverslipError(f"{field.name} repeats another field, which is counted in its place. Correct that one.")
    if isinstance(parsed, _Choices):
        return parsed.model_dump(exclude_none=True)
    assert isinstance(parsed, _Object)
    shape = _shape(parsed, field)
    if parsed.label and field.region:
        _require_near(shape["box"], field)
    return {"label": parsed.label} | shape


def _require_near(box: list[float], field: Field) -> None:
    """An object of a slide stays with its field. It may be moved over the edge, by up to half a field."""
    middle, own = geometry.centers(np.array([box, field.box]))
    if (np.abs(middle - own) > field.extent).any():
        raise CoverslipError(f"That is too far from its field, at {field.name}. Delete it, and add one there.")


def _shape(parsed: _Object, field: Field) -> dict[str, Any]:
    if parsed.polygon:
        parts, _ = outlines.repaired([[np.array(parsed.polygon)]], field.width, field.height)
        if parts:
            ring = max(parts, key=lambda part: outlines.area([part]))[0].round(2)
            return {"box": [float(edge) for edge in outlines.bounds([[ring]])], "polygon": ring.tolist()}
    box = geometry.clip(np.sort(np.reshape(parsed.box, (2, 2)), axis=0).reshape(1, 4), field.width, field.height).round(
        1
    )
    is_point = parsed.box[:2] == parsed.box[2:] and not parsed.polygon
    if parsed.label and not is_point and (parsed.polygon or not geometry.areas(box)[0]):
        raise CoverslipError("That shape has no area inside the field.")
    return {"box": box[0].tolist()}
