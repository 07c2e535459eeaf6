"""The XML of Aperio's ImageScope, and of HALO, which took it over. One file per slide or photograph."""

from pathlib import Path
from xml.etree.ElementTree import Element

from coverslip.datasets import shapes
from coverslip.datasets.areas import Drawing, add_drawings, as_class
from coverslip.datasets.collector import Collector
from coverslip.datasets.folder import Folder, xml_root
from coverslip.datasets.labels import Label, ring
from coverslip.files.reading import read_xml
from coverslip.files.tables import number

_RESULTS = "3"  # the type of a layer in which an analysis repeats the regions that it ran on


def sources(folder: Folder) -> list[Path]:
    return folder.mentioning((".xml", ".annotations"), xml_root(b"Annotations"))


def read(sources: list[Path], collector: Collector) -> None:
    layers_of: dict[tuple[Path, Path], list[Element]] = {}
    for source in sources:
        if not (image := collector.images.named_like(source)):
            collector.missing_image(source, source.stem)
            continue
        with collector.reading(source):
            layers = read_xml(source).findall("Annotation")
            layers_of[image, source] = [layer for layer in layers if layer.get("Type") != _RESULTS]
    # People who leave layers unnamed still keep each class in a layer of its own.
    by_number = any(sum(not _name_of(layer) for layer in layers) > 1 for layers in layers_of.values())
    drawings = []
    for (image, source), layers in layers_of.items():
        drawing = Drawing(image, source)
        for position, layer in enumerate(layers, 1):
            numbered = f"layer {layer.get('Id', position)}" if by_number else ""
            drawing.drawn += _labels(layer, numbered, image, source, collector)
        drawings.append(drawing)
    add_drawings(drawings, collector)


def _name_of(layer: Element) -> str:
    """Its name, or else what its attributes call it."""
    names = [layer.get("Name")]
    for attribute in layer.iterfind("Attributes/Attribute"):
        names.append(attribute.get("Value") if attribute.get("Name") == "Description" else attribute.get("Name"))
    return next(filter(None, map(as_class, names)), "")


def _labels(layer: Element, numbered: str, image: Path, source: Path, collector: Collector) -> list[Label]:
    labels: list[Label] = []
    holes: list[Label] = []
    for position, region in enumerate(layer.iterfind("Regions/Region"), 1):
        with collector.reading(source, f"Region {region.get('Id', position)}", image):
            label = _label(region, _name_of(layer) or as_class(region.get("Text")) or numbered)
            (holes if region.get("NegativeROA") in ("1", "True") else labels).append(label)
    return shapes.cut_out(labels, holes)


def _label(region: Element, name: str) -> Label:
    points = ring([[number(vertex.attrib[axis]) for axis in "XY"] for vertex in region.iterfind("Vertices/*")])
    if len(points) == 1:
        return Label(name, tuple(points[0]))
    match region.get("Type", "0").casefold():
        case "0" | "polygon":
            return Label(name, (), [[points]])
        case "1" | "rectangle":
            return shapes.box_around(name, points)
        case "2" | "ellipse":
            low = points.min(axis=0)
            high = points.max(axis=0)
            return shapes.ellipse(name, (low + high) / 2, (high - low) / 2)
    raise ValueError("an arrow or a ruler encloses no object")
