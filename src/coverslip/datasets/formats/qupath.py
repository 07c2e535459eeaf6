"""QuPath's objects, as any of its versions exports them, and as table libraries save them again."""

import ast
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from coverslip.assays.assay import class_key
from coverslip.datasets import shapes
from coverslip.datasets.areas import Drawing, add_drawings, as_class
from coverslip.datasets.collector import Collector
from coverslip.datasets.labels import Label, Role, ring, with_role
from coverslip.files.reading import read_json, unpacked_name

Json = dict[str, Any]
_CLASS_KEYS = ("classification", "classification.name", "classification_name", "class", "class_name", "label")
_DETECTIONS = {"cell", "detection", "tile", "PathCellObject", "PathDetectionObject", "PathTileObject"}
_CORES = {"tmaCore", "tma_core", "TMACoreObject"}
_ROOTS = {"root", "PathRootObject"}
_LONGEST_TEXT = 10_000  # characters, of a class that Python printed


@dataclass(frozen=True, slots=True)
class _Object:
    label: Label
    own_name: str
    detected: bool


def read(sources: list[Path], collector: Collector) -> None:
    files: dict[tuple[Path, Path], list[_Object]] = {}
    for source in sources:
        with collector.reading(source):
            document = read_json(source)
            stem = unpacked_name(source).stem
            # QuPath calls one image of a file with several "NAME - SERIES".
            image = collector.images.named_like(source) or collector.images.named_like(source, stem.split(" - ")[0])
            if not image:
                collector.missing_image(source, stem)
                continue
            features = document if isinstance(document, list) else document.get("features", [document])
            files[image, source] = list(_objects(features, image, source, collector))

    # A name stands for a class if it is one, or if no object has a class.
    objects = [o for own in files.values() for o in own if with_role(o.label).role is Role.OBJECT]
    classes = {class_key(name) for name in {o.label.name for o in objects} if name}
    cells_are_classified = any(o.label.name for o in objects if o.detected or o.own_name) or _mostly_classed(objects)
    drawings = []
    for (image, source), own in files.items():
        drawing = Drawing(image, source)
        for found in own:
            label = found.label
            if not label.name and found.own_name and (not cells_are_classified or class_key(found.own_name) in classes):
                label = replace(label, name=found.own_name)
            (drawing.detected if found.detected else drawing.drawn).append(label)
        drawings.append(drawing)
    add_drawings(drawings, collector)


def _mostly_classed(objects: list[_Object]) -> bool:
    return 2 * sum(bool(found.label.name) for found in objects) >= len(objects)


def _objects(features: list[Json], image: Path, source: Path, collector: Collector) -> Iterator[_Object]:
    for position, feature in enumerate(features, 1):
        found: list[_Object] = []
        children: list[Json] = []
        with collector.reading(source, f"Feature {position}", image):
            feature = feature.get("root", feature)  # a whole hierarchy
            properties = feature.get("properties") or {}
            children = list(_unpacked(properties.get("childObjects") or properties.get("children")) or [])
            kind = properties.get("objectType") or properties.get("object_type") or feature.get("id")
            if kind not in _ROOTS:
                labels = _labels(_class_of(properties), feature["geometry"])
                if kind in _CORES:
                    labels = [replace(label, role=Role.REGION) for label in labels if not properties.get("isMissing")]
                found = [_Object(label, as_class(properties.get("name")), kind in _DETECTIONS) for label in labels]
        yield from found
        yield from _objects(children, image, source, collector)


def _unpacked(value: Any) -> Any:
    """A table library stores a nested value as text: as JSON, or as Python prints it."""
    if not (isinstance(value, str) and value.lstrip().startswith(("{", "["))):
        return value
    try:
        return from_json(value)
    except ValueError:
        pass
    try:
        return ast.literal_eval(value[:_LONGEST_TEXT])
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ValueError(f"{value[:40]} is neither a name nor JSON") from error


def _class_of(properties: Json) -> str:
    value = _unpacked(next((properties[key] for key in _CLASS_KEYS if properties.get(key) is not None), ""))
    if isinstance(value, dict):
        value = value.get("name") or value.get("names") or ""
    if isinstance(value, list):  # a class with its subclasses
        return ": ".join(value)
    return "" if isinstance(value, float) and math.isnan(value) else str(value)


def _labels(name: str, geometry: Json) -> list[Label]:
    match geometry["type"]:
        case "Point" | "MultiPoint":
            points = [geometry["coordinates"]] if geometry["type"] == "Point" else geometry["coordinates"]
            return [Label(name, tuple(point)) for point in ring(points)]
        case "Polygon":
            parts = [geometry["coordinates"]]
        case "MultiPolygon":
            parts = geometry["coordinates"]
        case "GeometryCollection":  # what is left of an outline that was mended
            members = [member for member in geometry["geometries"] if member["type"].endswith("Polygon")]
            return shapes.grouped((label, 0) for member in members for label in _labels(name, member))
        case other:
            raise ValueError(f"a {other} encloses no object")
    return [shapes.polygon(name, [[ring(points) for points in part] for part in parts])]
