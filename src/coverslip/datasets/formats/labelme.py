"""LabelMe JSON, one file per image."""

import base64
import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from coverslip.core import outlines
from coverslip.core.findings import Outline
from coverslip.datasets.collector import Collector
from coverslip.datasets.folder import Folder
from coverslip.datasets.labels import Label, ring
from coverslip.files.reading import read_json


def sources(folder: Folder) -> list[Path]:
    return folder.mentioning((".json",), b'"shapes"')


def read(sources: list[Path], collector: Collector) -> None:
    own_images = {source: collector.images.named_like(source) for source in sources}
    taken = set(own_images.values())  # `imagePath` is often stale, so it cannot claim another file's image
    for source, image in own_images.items():
        with collector.reading(source):
            document = read_json(source)
            named = document.get("imagePath") or source.stem
            if not image and (image := collector.images.referred_to(source, named)) in taken:
                image = None
            taken.add(image)
            if not image:
                collector.missing_image(source, source.stem)
                continue
            objects: dict[object, Label] = {}
            for position, shape in enumerate(document["shapes"], 1):
                with collector.reading(source, f"Shape {position}"):
                    label = _label(shape)
                    # Outlines of one class that share a group_id are the parts of one object.
                    grouped = label.outline and shape.get("group_id") is not None
                    key = (label.name, shape["group_id"]) if grouped else position
                    if key in objects:
                        label = Label(label.name, (), (objects[key].outline or []) + (label.outline or []))
                    objects[key] = label
            size = float(document.get("imageWidth") or 0), float(document.get("imageHeight") or 0)
            collector.add(image, source, objects.values(), size)


def _label(shape: dict[str, Any]) -> Label:
    name, points = str(shape["label"] or ""), ring(shape["points"])
    match shape.get("shape_type") or "polygon":
        case "point":
            return Label(name, tuple(points[0]))
        case "rectangle":  # its corners are in the order of the drag
            return Label(name, (*points.min(axis=0), *points.max(axis=0)))
        case "mask":
            return Label(name, (), _painted(shape["mask"], points))
        case "circle":
            turn = np.linspace(0, 2 * np.pi, 32, endpoint=False)
            radius = np.linalg.norm(points[1] - points[0])
            return Label(name, (), [[points[0] + radius * np.column_stack([np.cos(turn), np.sin(turn)])]])
        case "polygon" | "rotation" | "oriented_rectangle":
            return Label(name, (), [[points]])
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
