"""The sizes of the objects in a case, and the share of its tissue that they cover."""

from __future__ import annotations

import functools
from dataclasses import asdict, dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from coverslip.assays.phrases import nothing_follows
from coverslip.assays.ranking import Code, Statement
from coverslip.assays.rules import Count
from coverslip.core.field import Field
from coverslip.core.fields import Block, Fields
from coverslip.core.findings import Findings
from coverslip.core.measures import covered_area, diameters
from coverslip.language import Language, capitalised

MICRONS = "µm"
_FEWEST_FIELDS = 5  # for an interval by bootstrap over fields
_RESAMPLES = 1000
_MOST_RESAMPLED = 1000
# A review sums the case again at each edit, which changes one field of many.
_measured: WeakKeyDictionary[Findings, tuple[np.ndarray, float]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Spread:
    smallest: float
    median: float
    largest: float


@dataclass(frozen=True)
class Measured:
    count: int
    per_field: float | None
    unit: str
    diameter: Spread | None
    tissue_area: int  # in `unit`, squared
    tissue_percent: float | None
    tissue_interval: list[float] | None
    per_mm2: float | None

    @classmethod
    def of(cls, fields: Fields) -> Measured:
        """Of counted fields. Lengths are in microns only if every field's pixel size is known."""
        known = bool(fields) and not fields.how_many(lambda field: not field.mpp)
        blocks = fields.by_block(_measures, known)
        across, covered, tissue = (np.concatenate([[], *(block[column] for block in blocks)]) for column in range(3))
        total = float(tissue.sum())
        area = fields.total(lambda field: field.area)
        sized = across[across > 0]  # a point is counted, but not measured
        return cls(
            count=len(across),
            per_field=round(len(across) / area, 2) if area else None,
            unit=MICRONS if known else "pixels",
            diameter=Spread(*np.percentile(sized, [0, 50, 100]).round(1).tolist()) if len(sized) else None,
            tissue_area=round(total),
            tissue_percent=round(100 * float(covered.sum()) / total, 1) if total else None,
            tissue_interval=_interval(covered, tissue),
            per_mm2=round(len(across) / total * 1e6, 2) if known and total else None,
        )

    def statement(self, noun: str, found: Count, where: str, language: Language) -> Statement:
        """`noun` names one object, and `where` the fields that were counted."""
        if not self.tissue_area:
            text = language.say("No tissue was found in {fields}", fields=where)
            return Statement(Code.NOTHING_FOUND, text, nothing_follows(language))
        if not found.count and found.doubt:
            text = language.say(
                "{objects} not assessed: {reason}",
                objects=language.form(noun, f"{noun}s", 2),
                reason=found.doubt.text(language),
            )
            return Statement(Code.NOT_ASSESSED, capitalised(text))
        if not found.count:
            text = language.say("No {object} was found in {fields}", object=language.term(noun), fields=where)
            return Statement(Code.NONE_FLAGGED, text)

        values = {"objects": language.form(noun, f"{noun}s", found.count), "fields": where}
        if found.assessed:
            text = language.say("{count} {objects} in {fields}", count=found.count, **values)
        else:
            text = language.count(
                "{n} possible {objects} in {fields}", "{n} possible {objects} in {fields}", found.count, **values
            )
        share = language.percent(self.tissue_percent or 0)
        return Statement(Code.COUNTED, text, language.say("That covers {share} of the tissue.", share=share))

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def _interval(covered: np.ndarray, tissue: np.ndarray) -> list[float] | None:
    fields = len(tissue)
    if fields < _FEWEST_FIELDS or not tissue.any():
        return None
    if fields > _MOST_RESAMPLED:  # random groups of fields give the same interval, in bounded time
        groups = np.random.default_rng(0).permutation(fields) % _MOST_RESAMPLED
        return _interval(np.bincount(groups, covered), np.bincount(groups, tissue))
    drawn = _draws(fields)
    shares = 100 * (drawn @ covered) / np.maximum(drawn @ tissue, 1e-9)
    return np.percentile(shares, [2.5, 97.5]).round(1).tolist()


@functools.lru_cache(4)
def _draws(fields: int) -> np.ndarray:
    return np.random.default_rng(0).multinomial(fields, [1 / fields] * fields, _RESAMPLES).astype(float)


def _measures(block: Block, in_microns: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each object's diameter, and each field's covered area and its tissue."""
    fields = block.fields
    units = np.array([field.mpp if in_microns else 1 for field in fields], float)
    measured = [_diameters_and_area(field) for field in fields]
    across = np.concatenate([lengths * unit for (lengths, _), unit in zip(measured, units, strict=True)])
    covered = np.array([area for _, area in measured]) * units**2
    tissue = np.array([(field.tissue or 0) * field.share for field in fields]) * units**2
    return across, covered, np.maximum(tissue, covered)


def _diameters_and_area(field: Field) -> tuple[np.ndarray, float]:
    if field.objects not in _measured:
        _measured[field.objects] = diameters(field.findings), covered_area(field.findings)
    return _measured[field.objects]
