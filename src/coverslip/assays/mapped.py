"""The figures of a case's map: each class's area, its share of the tissue, and how densely objects lie in it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from coverslip.assays.facts import CaseFacts
from coverslip.assays.rules import ASSESSED, NOT_ASSESSED, Cause, Count, Doubt, doubt
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.core.regions import Regions
from coverslip.language import Language

_LATTICE = 64  # points along a photograph's side, by which the overlap of its regions is measured
# A review sums the case again at each edit, which changes few fields of many.
_inside: WeakKeyDictionary[Regions, tuple[Findings, Counter[tuple[str, str]]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Density:
    count: int  # of the objects that lie in the region, or touch it
    total: int  # of those objects in the whole case
    per_mm2: float | None


@dataclass(frozen=True)
class Area:
    size: float  # in mm² where the pixel size is known, and otherwise in megapixels
    percent: float | None  # of the tissue
    doubt: Doubt | None
    objects: dict[str, Density]  # of the classes that were assessed


@dataclass(frozen=True)
class Mapped:
    classes: dict[str, Area]
    tissue: float  # in the unit of the areas
    in_mm2: bool

    @classmethod
    def of(cls, facts: CaseFacts, counts: Mapping[str, Count]) -> Mapped:
        """`counts` are of the case's objects. Areas are in mm² only if every field's pixel size is known."""
        assert facts.map
        mapped = [(field, field.regions) for field in facts.counted if field.regions]
        in_mm2 = bool(mapped) and all(field.mpp for field, _ in mapped)
        sizes = dict.fromkeys(facts.map.assay.class_names, 0.0)
        tissue = 0.0
        unfit = 0.0
        inside: Counter[tuple[str, str]] = Counter()
        overlapping = [field for field, _ in mapped if field.overlap]
        for field, regions in mapped:
            unit = (field.mpp if field.mpp and in_mm2 else 1) ** 2 / 1e6
            added = _added_areas(field, regions, overlapping) if field.share < 1 else regions.areas
            for name, area in added.items():
                sizes[name] += area * unit
            own = max(regions.tissue * field.share, sum(added.values())) * unit
            tissue += own
            unfit += own * regions.unfit
            inside.update(_objects_inside(field.findings, regions))

        void = None if facts.assay.regions else facts.void  # an added map is not by the model that this is about
        if unfit > tissue / 2 or not facts.counted:
            void = Doubt(Cause.MOSTLY_UNFIT)
        of_objects = facts.fields[0].probabilities is None
        assessed = {name: count.count for name, count in counts.items() if of_objects and not count.doubt}
        classes = {}
        for name, size in sizes.items():
            objects = {
                kind: Density(inside[name, kind], total, inside[name, kind] / size if in_mm2 and size else None)
                for kind, total in assessed.items()
            }
            reason = doubt(facts.map.assay, [name], facts.map.evidence, void)
            classes[name] = Area(size, 100 * size / tissue if tissue else None, reason, objects)
        return cls(classes, tissue, in_mm2)

    @property
    def assessed(self) -> dict[str, Area]:
        return {name: area for name, area in self.classes.items() if not area.doubt}

    def size_text(self, size: float, language: Language) -> str:
        return f"{language.rounded(size)} {'mm²' if self.in_mm2 else language.say('megapixels')}"

    def to_json(self, language: Language) -> dict[str, Any]:
        """A class that is not assessed has no figures."""
        document: dict[str, Any] = {}
        for name, area in self.classes.items():
            given = not area.doubt
            document[name] = {
                "status": ASSESSED if given else NOT_ASSESSED,
                "reason": area.doubt.text(language) if area.doubt else None,
                "area_mm2": round(area.size, 6) if given and self.in_mm2 else None,
                "area_pixels": round(area.size * 1e6) if given and not self.in_mm2 else None,
                "tissue_percent": _rounded(area.percent, 1) if given else None,
                "objects": {
                    kind: {"count": density.count, "per_mm2": _rounded(density.per_mm2, 3)}
                    for kind, density in area.objects.items()
                    if given
                },
            }
        return document


def table_cells(regions: Mapping[str, Any]) -> dict[str, Any]:
    """From a summary's `regions`, one case's cells in a table of many."""

    def cells() -> Iterator[tuple[str, Any]]:
        for name, area in regions.items():
            yield f"{name} % of tissue", area["tissue_percent"] if area["status"] == ASSESSED else NOT_ASSESSED
            yield f"{name} mm2", area["area_mm2"]
            yield from ((f"{kind} per mm2 of {name}", row["per_mm2"]) for kind, row in area["objects"].items())

    return {heading: value for heading, value in cells() if value is not None}


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)


def _objects_inside(found: Findings, regions: Regions) -> Counter[tuple[str, str]]:
    """By the region's class and the object's. Touching is enough, since a map often has a hole at a pearl."""
    import shapely

    if not len(found):
        return Counter()
    if regions not in _inside or _inside[regions][0] is not found:
        boxes = shapely.box(*(found.boxes + np.array([0, 0, 0.01, 0.01])).T)  # a point has no extent
        names = np.array(found.names)
        inside: Counter[tuple[str, str]] = Counter()
        for name, shape in regions.shapes.items():
            inside.update((name, kind) for kind in names[shapely.intersects(shape, boxes)].tolist())
        _inside[regions] = found, inside
    return _inside[regions][1]


def _added_areas(field: Field, regions: Regions, overlapping: Sequence[Field]) -> dict[str, float]:
    """A place that several photographs show is split among them."""
    import shapely

    assert field.overlap
    steps = (np.arange(_LATTICE) + 0.5) / _LATTICE
    points = np.stack(np.meshgrid(steps * field.width, steps * field.height), axis=2).reshape(-1, 2)
    placed = field.overlap.placed(points)
    views = np.ones(len(points))
    for other in overlapping:
        if other is not field and other.overlap and other.overlap.mosaic == field.overlap.mosaic:
            footprint = other.overlap.footprint
            if (footprint.min(axis=0) < placed.max(axis=0)).all() and (
                footprint.max(axis=0) > placed.min(axis=0)
            ).all():
                views += shapely.contains_xy(shapely.Polygon(footprint), placed)
    added = {}
    for name, shape in regions.shapes.items():
        shares = 1 / views[shapely.contains_xy(shape, points)]
        added[name] = regions.areas[name] * (float(shares.mean()) if len(shares) else field.share)
    return added
