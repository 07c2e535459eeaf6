"""Label Studio's JSON and JSON-MIN exports. Its coordinates are percentages of the image."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from coverslip.datasets import shapes
from coverslip.datasets.collector import Collector
from coverslip.datasets.folder import Folder
from coverslip.datasets.labels import UNNAMED, Label, ring
from coverslip.datasets.placing import Canvas, DrawnOn
from coverslip.files.reading import read_json
from coverslip.images.photo import SUFFIXES, Header

Json = dict[str, Any]
_KEYS = rb'"(?:from_name|was_cancelled|lead_time|(?:rectangle|polygon|ellipse|keypoint|brush)labels)"'
_CHOICE_KEYS = ("choice", "choices", "class", "classification", "label")  # JSON-MIN does not say which is one
_GEOMETRY = {"x", "points", "rle", "vertices", "imageDataURL"}


def sources(folder: Folder) -> list[Path]:
    return folder.mentioning((".json",), _KEYS)


def read(sources: list[Path], collector: Collector) -> None:
    annotations: dict[Path, list[tuple[Path, Json]]] = defaultdict(list)
    for source in sources:
        document = read_json(source)
        for position, entry in enumerate(document if isinstance(document, list) else [document], 1):
            with collector.reading(source, f"Task {position}"):
                task = _as_task(entry)
                if image := _image_of(task, source, collector):
                    annotations[image] += [(source, a) for a in task["annotations"] if not a.get("was_cancelled")]

    read_ones = {}
    for image, own in annotations.items():
        if own and (header := collector.header(image)):
            source, annotation = max(own, key=lambda pair: _standing(pair[1]))
            with collector.reading(source, f"The annotation of {image.name}"):
                read_ones[image, source] = _content(annotation["result"], image, header, source, collector)
            if len(own) > 1:
                chosen = "the ground truth" if annotation.get("ground_truth") else "the latest"
                collector.problem(source, f"{image.name} was annotated {len(own)} times. Only {chosen} is used.")
    classified = any(label.name for labels, _, _ in read_ones.values() for label in labels)
    for (image, source), (labels, size, tags) in read_ones.items():
        if not classified:
            labels = [replace(label, name=UNNAMED) for label in labels]
        canvas = Canvas(size, DrawnOn.UPRIGHT, relative=True)
        collector.add(image, source, labels, canvas, split=collector.folder.split_of_listing(source), tags=tags)


def _as_task(entry: Json) -> Json:
    """Bring the other layouts to that of the full export."""
    if isinstance(entry.get("task"), dict):  # cloud storage holds one annotation a file
        return entry["task"] | {"annotations": [entry]}
    if isinstance(entry.get("data"), dict):
        return entry | {"annotations": entry.get("annotations", entry.get("completions", []))}
    results = []
    for key, value in entry.items():
        if isinstance(value, list):
            results += [region | {"value": region} for region in value if isinstance(region, dict)]
        elif key in _CHOICE_KEYS:
            results.append({"value": value if isinstance(value, dict) else {"choices": [value]}})
    return {"data": entry, "annotations": [entry | {"result": results}]}


def _standing(annotation: Json) -> tuple[bool, str]:
    return bool(annotation.get("ground_truth")), str(annotation.get("updated_at") or "")


def _image_of(task: Json, source: Path, collector: Collector) -> Path | None:
    texts = [value for value in task["data"].values() if isinstance(value, str)]
    pictures = [text for text in map(_as_path, texts) if Path(text).suffix.lower() in SUFFIXES]
    named = task["data"].get("image")
    references = [_as_path(named)] if isinstance(named, str) else pictures[:1] or texts[:1]
    if Path(upload := task.get("file_upload") or "").suffix.lower() in SUFFIXES:
        references.append(upload)
    for reference in references:
        if image := collector.images.referred_to(source, reference):
            return image
    collector.missing_image(source, references[-1])
    return None


def _as_path(address: str) -> str:
    """The path in an image's address, which is never fetched."""
    if "://" not in address and not address.startswith("/data/"):
        return address
    parts = urlsplit(address)
    return parse_qs(parts.query).get("d", [unquote(parts.path)])[0]  # ?d= names a file in local storage


def _content(
    results: list[Json], image: Path, header: Header, source: Path, collector: Collector
) -> tuple[list[Label], tuple[float, float], list[str]]:
    """The objects, the size of the picture that they were drawn on, and the classes of the whole image."""
    if len({(result.get("to_name"), result.get("item_index")) for result in results if "value" in result}) > 1:
        raise ValueError("it labels several images at once")
    regions: dict[object, Json] = defaultdict(dict)  # a shape and its class may be two results with one id
    for position, result in enumerate(results):
        regions[result.get("id") or position].update(result.get("value", {}))
    sizes = ((result.get("original_width"), result.get("original_height")) for result in results)
    width, height = next(filter(all, sizes), (header.width, header.height))
    size = np.array([width, height], dtype=float)

    labels: list[Label] = []
    tags: list[str] = []
    for region in regions.values():
        if not _GEOMETRY & region.keys():
            tags += _names(region)
            continue
        with collector.reading(source, "A region", image):
            labels += _labels(region, size, header)
    return labels, (size[0], size[1]), tags


def _names(region: Json) -> list[str]:
    names = [name for key, value in region.items() if key.endswith("labels") for name in value]
    return names or region.get("choices") or [path[-1] for path in region.get("taxonomy", [])]


def _labels(region: Json, size: np.ndarray, header: Header) -> list[Label]:
    def pixels(*keys: str) -> np.ndarray:
        return np.array([float(region[key]) for key in keys]) * size / 100

    names = _names(region)
    if len(names) > 1:
        raise ValueError(f"it has several classes: {', '.join(names)}")
    name = str(names[0]) if names else ""
    angle = float(region.get("rotation") or 0)
    if "rle" in region:
        return [Label(name, (), outline) for outline in shapes.connected_parts(_brushed(region["rle"], size, header))]
    if "points" in region:
        return [Label(name, (), [[ring(region["points"]) * size / 100]])]
    if "x" not in region:
        raise ValueError("vectors and bit masks are not read; draw with polygons or the brush")
    place = pixels("x", "y")
    if "radiusX" in region:
        return [shapes.rotated(shapes.ellipse(name, place, pixels("radiusX", "radiusY")), angle)]
    if "height" in region:
        return [shapes.rotated(Label(name, (*place, *(place + pixels("width", "height")))), angle, place)]
    return [Label(name, tuple(place))]


def _brushed(packed: list[int], size: np.ndarray, header: Header) -> np.ndarray:
    """Where an RGBA picture, packed by `@thi.ng/rle-pack`, is painted."""
    bits = iter("".join(f"{byte:08b}" for byte in packed))
    width, height = size.astype(int).tolist()
    length = _take(bits, 32)
    if length != 4 * width * height or width * height > 4 * header.width * header.height:
        raise ValueError("its brush strokes are not of the image's size")
    value_bits = _take(bits, 5) + 1
    count_bits = [_take(bits, 4) + 1 for _ in range(4)]
    values = np.zeros(length, np.uint8)
    filled = 0
    while filled < length:
        repeats = _take(bits, 1)
        count = _take(bits, count_bits[_take(bits, 2)]) + 1
        values[filled : filled + count] = [_take(bits, value_bits) for _ in range(1 if repeats else count)]
        filled += count
    alpha = values.reshape(height, width, 4)[..., 3]
    return alpha > alpha.max() // 2


def _take(bits: Iterator[str], count: int) -> int:
    """Raises ValueError where the bits have run out."""
    return int("".join(islice(bits, count)), 2)
