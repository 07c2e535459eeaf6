"""The JSON of LabelMe and X-AnyLabeling, one file per image."""

import base64
import io
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from coverslip.core import outlines
from coverslip.core.findings import Outline
from coverslip.datasets import shapes
from coverslip.datasets.collector import Collector
from coverslip.datasets.folder import Folder
from coverslip.datasets.labels import Label, ring
from coverslip.datasets.placing import Canvas, DrawnOn
from coverslip.files.reading import read_json

_BACKGROUND = "_background_"  # such a shape is a hole in those around it


def sources(folder: Folder) -> list[Path]:
    return folder.mentioning((".json",), rb'"shapes"|"imagePath"')


def read(sources: list[Path], collector: Collector) -> None:
    own_images = {source: collector.images.named_like(source) for source in sources}
    taken = set(own_images.values())  # `imagePath` is often stale, so it cannot claim another file's image
    for source, image in own_images.items():
        with collector.reading(source):
            document = read_json(source)
            if not image:
                named = collector.images.referred_to(source, document.get("imagePath") or source.stem)
                image = None if named in taken else named
                taken.add(image)
            if image:
                _read_document(document, image, source, collector)
            else:
                collector.missing_image(source, source.stem)


def _read_document(document: dict[str, Any], image: Path, source: Path, collector: Collector) -> None:
    parts: list[tuple[Label, Hashable]] = []
    tags = _set_flags(document)
    for position, shape in enumerate((document.get("shapes") or []) if tags else document["shapes"], 1):
        with collector.reading(source, f"Shape {position}", image):
            ignored = shape.get("difficult") or {"difficult", "ignore"} & set(_set_flags(shape))
            parts += [(label.ignored_if(ignored), shape.get("group_id")) for label in _labels(shape)]
    labels = shapes.grouped(parts)
    holes = [label for label in labels if label.name == _BACKGROUND]
    labels = shapes.cut_out([label for label in labels if label.name != _BACKGROUND], holes)
    size = float(document.get("imageWidth") or 0), float(document.get("imageHeight") or 0)
    collector.add(image, source, labels, Canvas(size, DrawnOn.UPRIGHT), tags=tags)


def _set_flags(entry: dict[str, Any]) -> list[str]:
    return [name for name, is_set in (entry.get("flags") or {}).items() if is_set]


def _labels(shape: dict[str, Any]) -> list[Label]:
    name = str(shape["label"] or "")
    points = ring(shape["points"])
    match shape.get("shape_type") or "polygon":
        case "point" | "points":
            return [Label(name, tuple(point)) for point in points]
        case "rectangle":  # its corners are in the order of the drag
            return [shapes.box_around(name, points)]
        case "mask":
            return [Label(name, (), _painted(shape["mask"], points))]
        case "circle":
            return [shapes.ellipse(name, points[0], float(np.linalg.norm(points[1] - points[0])))]
        case "polygon" | "rotation" | "oriented_rectangle" | "quadrilateral":
            return [Label(name, (), [[points]])]
        case other:
            raise ValueError(f"a {other} encloses no object")


def _painted(encoded: str, corners: np.ndarray) -> Outline:
    """A mask shape holds a PNG of its box."""
    try:
        with Image.open(io.BytesIO(base64.b64decode(encoded)), formats=["PNG"]) as mask:
            x, y = corners.min(axis=0).astype(int)
            return outlines.from_mask(np.asarray(mask.convert("L")), (x, y))
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError("its mask is not a readable PNG") from error
