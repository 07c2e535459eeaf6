"""ASAP's XML, one file per slide or photograph."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from coverslip.datasets import shapes
from coverslip.datasets.areas import Drawing, add_drawings, as_class
from coverslip.datasets.collector import Collector
from coverslip.datasets.folder import Folder
from coverslip.datasets.labels import Label, ring
from coverslip.files.reading import read_xml
from coverslip.files.tables import number
from coverslip.images.slide import open_slide

_HOLES = "exclusion"  # the group that CAMELYON cuts out of its tumours


def sources(folder: Folder) -> list[Path]:
    return folder.mentioning((".xml",), rb"<ASAP_Annotations")


def read(sources: list[Path], collector: Collector) -> None:
    drawings = []
    for source in sources:
        if not (image := collector.images.named_like(source)):
            collector.missing_image(source, source.stem)
        elif header := collector.header(image):
            corner = open_slide(image).corner if header.window else (0, 0)  # ASAP counts from the glass's corner
            with collector.reading(source):
                labels = []
                for position, element in enumerate(read_xml(source).iterfind("Annotations/Annotation"), 1):
                    with collector.reading(source, f"Annotation {position}", image):
                        labels += _labels(element, corner)
                holes = [label for label in labels if label.name.casefold() == _HOLES]
                others = [label for label in labels if label.name.casefold() != _HOLES]
                drawings.append(Drawing(image, source, shapes.cut_out(others, holes)))
    add_drawings(drawings, collector)


def _labels(element: Element, corner: tuple[int, int]) -> list[Label]:
    group = element.get("PartOfGroup", "")
    name = group if group not in ("", "None") else as_class(element.get("Name"))
    vertices = sorted(element.iterfind("Coordinates/Coordinate"), key=lambda vertex: int(vertex.get("Order", 0)))
    points = ring([[number(vertex.attrib[axis]) for axis in "XY"] for vertex in vertices]) - np.array(corner)
    match element.get("Type", "Polygon").casefold():
        case "dot" | "pointset":
            return [Label(name, tuple(point)) for point in points]
        case "rectangle":
            return [shapes.box_around(name, points)]
        case "polygon" | "spline":
            return [Label(name, (), [[points]])]
        case other:
            raise ValueError(f'the type "{other}" encloses no object')
