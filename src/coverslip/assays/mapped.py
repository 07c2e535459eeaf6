"""The figures of a case's map: each class's area, its share of the tissue, and how densely objects lie in it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coverslip.assays.facts import CaseFacts, was_seen
from coverslip.assays.rules import ASSESSED, NOT_ASSESSED, Cause, Count, Doubt, doubt
from coverslip.core.field import Field
from coverslip.core.fields import Block
from coverslip.core.findings import Findings
from coverslip.core.regions import Regions
from coverslip.language import Language

_LATTICE = 64  # points along a photograph's side, by which the overlap of its regions is measured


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
    unseen: int  # fields with an area on their map, that no reviewer has had on her screen
    unchecked: int  # and those whose map she has neither corrected nor fully reviewed

    @classmethod
    def of(cls, facts: CaseFacts, counts: Mapping[str, Count]) -> Mapped:
        """`counts` are of the case's objects. Areas are in mm² only if every field's pixel size is known."""
        assert facts.map
        mapped = facts.counted.where(lambda field: field.regions is not None)
        in_mm2 = bool(mapped) and not mapped.how_many(lambda field: not field.mpp)
        overlapping = mapped.where(lambda field: field.overlap is not None)
        parts = mapped.where(lambda field: field.overlap is None).by_block(_of_block, in_mm2)
        parts += [_Sums.of(field, _added_areas(field, overlapping), in_mm2) for field in overlapping]
        sums = _Sums.added(parts)

        void = None if facts.assay.regions else facts.void  # an added map is not by the model that this is about
        if sums.unfit > sums.tissue / 2 or not facts.counted:
            void = Doubt(Cause.MOSTLY_UNFIT)
        of_objects = facts.fields[0].probabilities is None
        assessed = {name: count.count for name, count in counts.items() if of_objects and not count.doubt}
        classes = {}
        for name in facts.map.assay.class_names:
            size = sums.sizes.get(name, 0.0)
            objects = {
                kind: Density(
                    sums.inside[name, kind], total, sums.inside[name, kind] / size if in_mm2 and size else None
                )
                for kind, total in assessed.items()
            }
            reason = doubt(facts.map.assay, [name], facts.map.evidence, void)
            classes[name] = Area(size, 100 * size / sums.tissue if sums.tissue else None, reason, objects)
        marked = mapped.where(lambda field: field.regions is not None and any(field.regions.outlines.values()))
        unseen = marked.how_many(lambda field: not was_seen(field))
        unchecked = marked.how_many(lambda field: not (field.reviewed or (field.regions and field.regions.edited)))
        return cls(classes, sums.tissue, in_mm2, unseen, unchecked)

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


@dataclass
class _Sums:
    sizes: dict[str, float]
    tissue: float
    unfit: float  # of that tissue
    inside: Counter[tuple[str, str]]  # objects, by the region's class and their own

    @classmethod
    def of(cls, field: Field, areas: Mapping[str, float], in_mm2: bool) -> _Sums:
        """`areas` are the pixels that the field adds to each class."""
        assert field.regions
        unit = (field.mpp if field.mpp and in_mm2 else 1) ** 2 / 1e6
        tissue = max(field.regions.tissue * field.share, sum(areas.values())) * unit
        sizes = {name: area * unit for name, area in areas.items()}
        return cls(sizes, tissue, tissue * field.regions.unfit, _objects_inside(field.findings, field.regions))

    @classmethod
    def added(cls, parts: Iterable[_Sums]) -> _Sums:
        total = cls({}, 0, 0, Counter())
        for part in parts:
            total.sizes |= {name: total.sizes.get(name, 0) + size for name, size in part.sizes.items()}
            total.tissue += part.tissue
            total.unfit += part.unfit
            total.inside.update(part.inside)
        return total


def _of_block(block: Block, in_mm2: bool) -> _Sums:
    return _Sums.added(_Sums.of(field, field.regions.areas, in_mm2) for field in block.fields if field.regions)


def _objects_inside(found: Findings, regions: Regions) -> Counter[tuple[str, str]]:
    """Touching is enough, since a map often has a hole at a pearl."""
    import shapely

    inside: Counter[tuple[str, str]] = Counter()
    if len(found):
        boxes = shapely.box(*(found.boxes + np.array([0, 0, 0.01, 0.01])).T)  # a point has no extent
        for name, shape in regions.shapes.items():
            inside.update((name, kind) for kind in np.array(found.names)[shapely.intersects(shape, boxes)].tolist())
    return inside


def _added_areas(field: Field, overlapping: Sequence[Field]) -> dict[str, float]:
    """A place that several photographs show is split among them."""
    import shapely

    regions = field.regions
    assert field.overlap and regions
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
