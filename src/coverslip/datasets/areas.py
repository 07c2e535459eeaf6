"""Tells the areas that were searched from the objects in them, for the viewers that draw both alike."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from coverslip.assays.assay import class_key
from coverslip.core import geometry
from coverslip.datasets.collector import Collector
from coverslip.datasets.labels import UNNAMED, Label, Role, with_role
from coverslip.datasets.placing import Canvas, DrawnOn
from coverslip.datasets.shapes import has_area, to_shape

_SMALLEST_AREA = 256  # pixels across, of one that only its size and content tell from an object
_ROOMY = 4  # times the area of the objects that it holds, for a shape with no class
_VAST = 50  # and for one with a class
_SERIAL_NAME = re.compile(r"(annotation|cell|object|detection|layer|roi|region)[ _#-]*\d+|", re.IGNORECASE)


@dataclass
class Drawing:
    """All that one file marks on one image."""

    image: Path
    source: Path
    drawn: list[Label] = field(default_factory=list)  # by hand
    detected: list[Label] = field(default_factory=list)  # by a program


def as_class(name: object) -> str:
    """A shape's own name, unless it is a serial one that the viewer made up, such as "Annotation 3"."""
    return name if isinstance(name, str) and not _SERIAL_NAME.fullmatch(name.strip()) else ""


def add_drawings(drawings: Sequence[Drawing], collector: Collector) -> None:
    """These viewers all show a photograph as it is stored, without its EXIF rotation."""
    for drawing in drawings:
        drawing.detected = [with_role(label) for label in drawing.detected]
        drawing.drawn = [with_role(label) for label in drawing.drawn]
        if collector.marks_areas and any(label.name and label.role is Role.OBJECT for label in drawing.drawn):
            drawing.detected = []  # they are the cells in its areas
        _mark(drawing, _around_detections(drawing))
    classified = any(label.name for drawing in drawings for label in _objects(drawing))
    _mark_drawn_areas(drawings, classified, collector)
    # Where some objects have a class, one without is a slip, and the collector reports it.
    classified = any(label.name for drawing in drawings for label in _objects(drawing))
    for drawing in drawings:
        labels = drawing.detected + drawing.drawn
        if not classified:
            labels = [replace(label, name=UNNAMED) if label.role is Role.OBJECT else label for label in labels]
        collector.add(drawing.image, drawing.source, labels, Canvas(drawn_on=DrawnOn.STORED))


def _objects(drawing: Drawing) -> list[Label]:
    return [label for label in drawing.detected + drawing.drawn if label.role is Role.OBJECT]


def _mark(drawing: Drawing, rows: Sequence[int]) -> None:
    for row in rows:
        drawing.drawn[row] = replace(drawing.drawn[row], role=Role.REGION)


def _around_detections(drawing: Drawing) -> list[int]:
    """QuPath exports the annotation that it searched along with the cells that it found there."""
    rows = [row for row, label in enumerate(drawing.drawn) if label.role is Role.OBJECT and has_area(label)]
    inside = _contents([drawing.drawn[row] for row in rows], drawing.detected, 1)
    return [
        row
        for row, found in zip(rows, inside, strict=True)
        if len(found) > 1 or (found and _is_large(drawing.drawn[row]) and not _is_large(found[0]))
    ]


def _mark_drawn_areas(drawings: Sequence[Drawing], classified: bool, collector: Collector) -> None:
    """A large shape with no class is an area. So is every shape of a class that mostly frames other classes."""
    large: list[tuple[Drawing, int]] = []
    framing: Counter[str] = Counter()
    for drawing in drawings:
        rows = [row for row, label in enumerate(drawing.drawn) if label.role is Role.OBJECT and _is_large(label)]
        header = collector.header(drawing.image)
        contents = _contents([drawing.drawn[row] for row in rows], _objects(drawing), _ROOMY)
        for row, inside in zip(rows, contents, strict=True):
            label = drawing.drawn[row]
            others = [o for o in inside if o.name != label.name and _VAST * _box_area(o) < _box_area(label)]
            if label.name and collector.marks_areas:
                continue
            if label.name:
                large.append((drawing, row))
                framing[class_key(label.name)] += len(others) > 1
            elif len(inside) > 1 or (classified and (inside or (header and header.window))):
                _mark(drawing, [row])

    totals = Counter(class_key(label.name) for drawing in drawings for label in _objects(drawing))
    large_ones = Counter(class_key(drawing.drawn[row].name) for drawing, row in large)
    of_areas = {name for name in framing if large_ones[name] == totals[name] and 2 * framing[name] > totals[name]}
    unreported = set(of_areas)
    for drawing, row in large:
        name = drawing.drawn[row].name
        if class_key(name) in of_areas:
            _mark(drawing, [row])
        if class_key(name) in unreported:
            unreported.remove(class_key(name))
            collector.problem(
                drawing.source,
                f'Shapes of the class "{name}" enclose other objects, and were taken as the areas that were searched. '
                'Give them the class "Region*" if that is right, or else export them alone.',
            )


def _contents(areas: Sequence[Label], objects: Sequence[Label], times_larger: float) -> list[list[Label]]:
    """For each area, the objects whose centre it holds, and than whose box its own is `times_larger`."""
    if not areas or not objects:
        return [[] for _ in areas]
    import shapely

    boxes = np.array([label.bounds for label in objects])
    sizes = geometry.areas(boxes)
    tree = shapely.STRtree(shapely.points(geometry.centers(boxes)))
    contents = []
    for area in areas:
        rows = tree.query(to_shape(area), "covers")
        contents.append([objects[row] for row in rows[times_larger * sizes[rows] < _box_area(area)]])
    return contents


def _is_large(label: Label) -> bool:
    x0, y0, x1, y1 = label.bounds
    return min(x1 - x0, y1 - y0) >= _SMALLEST_AREA and has_area(label)


def _box_area(label: Label) -> float:
    x0, y0, x1, y1 = label.bounds
    return (x1 - x0) * (y1 - y0)
