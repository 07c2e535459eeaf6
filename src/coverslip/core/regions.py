"""The map of one field: which parts of it are of which class, such as tumour."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from coverslip.core import outlines
from coverslip.core.findings import Findings, Outline

Box = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False, repr=False)
class Regions:
    """Places and areas are in pixels of the upright, full-size image. No two classes overlap.

    Example:
        tumour = result.fields[0].regions.areas["tumour"]
    """

    outlines: Mapping[str, Outline]  # for each class. One that is absent has an empty outline.
    box: Box  # the part of the image that was mapped
    tissue: float  # the area of all the tissue in it
    unfit: bool = False  # whether it is unlike what the map's model learnt from
    edited: bool = False  # by a reviewer
    glass: Outline = field(default_factory=list)  # the wide stretches without tissue, where nothing can be drawn

    @classmethod
    def empty(cls, classes: Sequence[str], box: Box, tissue: float = 0) -> Regions:
        return cls({name: [] for name in classes}, box, tissue)

    @classmethod
    def joined(cls, maps: Sequence[Regions]) -> Regions:
        """The maps of one slide's fields as one, without the edges between them."""
        import shapely

        shapes = {name: shapely.union_all([own.shapes[name] for own in maps]) for name in maps[0].outlines}
        boxes = np.array([own.box for own in maps])
        left, top = boxes[:, :2].min(axis=0).tolist()
        right, bottom = boxes[:, 2:].max(axis=0).tolist()
        whole = {name: outlines.from_shape(shape) for name, shape in shapes.items()}
        return cls(whole, (left, top, right, bottom), sum(own.tissue for own in maps))

    def __repr__(self) -> str:
        return f"Regions({', '.join(f'{name}: {area:.0f} pixels' for name, area in self.areas.items())})"

    @cached_property
    def areas(self) -> dict[str, float]:
        return {name: float(shape.area) for name, shape in self.shapes.items()}

    @cached_property
    def shapes(self) -> dict[str, Any]:
        """The outlines as shapely geometries."""
        return {name: outlines.to_shape(outline) for name, outline in self.outlines.items()}

    def painted(self, polygon: Sequence[Sequence[float]], label: str | None) -> Regions:
        """With the tissue that lies in the polygon given to the class `label`, or else to none."""
        import shapely

        stroke = outlines.to_shape([[np.array(polygon, float)]]) & shapely.box(*self.box)
        stroke -= outlines.to_shape(self.glass)
        shapes = {name: shape | stroke if name == label else shape - stroke for name, shape in self.shapes.items()}
        tissue = max(self.tissue, sum(shape.area for shape in shapes.values()))  # a stroke takes in narrow clefts too
        drawn = {name: outlines.from_shape(shape) for name, shape in shapes.items()}
        return replace(self, outlines=drawn, tissue=tissue, edited=True)

    def without_part_at(self, point: Sequence[float]) -> Regions:
        import shapely

        place = shapely.Point(point)
        kept = {
            name: [part for part in outline if not outlines.to_shape([part]).covers(place)]
            for name, outline in self.outlines.items()
        }
        return replace(self, outlines=kept, edited=True)

    def as_findings(self) -> Findings:
        """One object for each connected part, as label files have them."""
        parts = [(label, [part]) for label, outline in enumerate(self.outlines.values()) for part in outline]
        boxes = [outlines.bounds(part) for _, part in parts]
        return Findings.labelled(list(self.outlines), boxes, [label for label, _ in parts], [part for _, part in parts])


def in_painting_order(labels: Findings) -> list[tuple[int, Outline]]:
    """The class and the outline of each labelled area. Where two overlap, the smaller comes later, and holds."""
    areas = [
        (int(label), labels.outline(row) or outlines.rectangle(labels.boxes[row]))
        for row, label in enumerate(labels.labels)
    ]
    return sorted(areas, key=lambda entry: -outlines.area(entry[1]))
