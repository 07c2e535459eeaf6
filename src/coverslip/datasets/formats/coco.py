"""COCO JSON: boxes, polygons and run-length masks."""

import json
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from coverslip.core import outlines
from coverslip.core.errors import CoverslipError
from coverslip.core.findings import Findings, Outline
from coverslip.datasets.collector import MALFORMED, Collector, cause_of
from coverslip.datasets.dataset import ANY_CLASS, Dataset, Sample
from coverslip.datasets.folder import Folder
from coverslip.datasets.formats.lossy import loss
from coverslip.datasets.labels import IGNORE, Label, ring
from coverslip.datasets.placing import Canvas
from coverslip.datasets.shapes import rotated
from coverslip.files.reading import read_json
from coverslip.images.photo import Header


def sources(folder: Folder) -> list[Path]:
    return folder.mentioning((".json",), rb'"file_name"|"category_id"')


def read(sources: list[Path], collector: Collector) -> None:
    for source in sources:
        document = read_json(source)
        if isinstance(document, list):
            collector.problem(source, "It holds a model's results and not labels, and was left out.")
            continue
        try:
            _read_document(document, source, collector)
        except MALFORMED as error:
            raise CoverslipError(f"{source} is not a whole COCO file ({cause_of(error)}). Export it again.") from error


def _read_document(document: dict[str, Any], source: Path, collector: Collector) -> None:
    names = {key: entry["name"] for key, entry in _by_id(document["categories"], "categories", source).items()}
    images = _by_id(document["images"], "images", source)
    annotations = defaultdict(list)
    for annotation in document.pop("annotations"):
        with collector.reading(source, "An annotation"):
            annotations[_id(annotation["image_id"])].append(annotation)

    split = collector.folder.split_of_listing(source)
    for key, entry in images.items():
        image = collector.images.referred_to(source, entry["file_name"], split)
        own = annotations.pop(key, [])
        if not image:
            collector.missing_image(source, entry["file_name"])
        elif header := collector.header(image):
            labels = []
            for annotation in own:
                with collector.reading(source, f"Annotation {annotation.get('id', '')} of {image.name}", image):
                    labels.append(_label(annotation, names, header).ignored_if(_is_ignored(annotation)))
            size = float(entry.get("width") or 0), float(entry.get("height") or 0)
            collector.add(image, source, labels, Canvas(size), split=split)
    for key, orphans in annotations.items():
        collector.problem(source, f"The image id {key} is not listed, so {len(orphans)} of the labels were left out.")


def _id(value: object) -> str:
    return str(int(value) if isinstance(value, float) else value).strip()


def _by_id(entries: list[dict[str, Any]], what: str, source: Path) -> dict[str, dict[str, Any]]:
    index: dict[str, dict[str, Any]] = {}
    for entry in entries:
        if index.setdefault(_id(entry["id"]), entry) != entry:
            raise CoverslipError(f"{source} gives two {what} the id {entry['id']}. Give each its own id.")
    return index


def _is_ignored(annotation: dict[str, Any]) -> bool:
    """CVAT calls every painted mask a crowd, since COCO keeps run lengths for those. It also adds `occluded`."""
    attributes = annotation.get("attributes") or {}
    is_painted = isinstance(annotation.get("segmentation"), dict) and "occluded" in attributes
    marks = [annotation.get("ignore"), attributes.get("is_crowd"), attributes.get("difficult")]
    if not is_painted:
        marks.append(annotation.get("iscrowd"))
    return any(mark in (1, "1", "true") for mark in marks)


def _label(annotation: dict[str, Any], names: dict[str, str], header: Header) -> Label:
    if (category := _id(annotation["category_id"])) not in names:
        raise ValueError(f"no category has the id {category}")
    name = str(names[category])
    shape = annotation.get("segmentation")
    outline: Outline | None = None
    if isinstance(shape, dict):
        outline = _from_run_lengths(shape, header)
    elif shape:
        outline = [[ring(part)] for part in (shape if isinstance(shape[0], list) else [shape]) if part]
    x, y, width, height = map(float, annotation.get("bbox") or (0, 0, 0, 0))
    if not (width or height):
        if outline:
            return Label(name, (), outline)
        if len(point := annotation.get("keypoints") or []) == 3:
            return Label(name, (float(point[0]), float(point[1])))
    angle = float((annotation.get("attributes") or {}).get("rotation") or 0)
    return rotated(Label(name, (x, y, x + width, y + height), outline), angle)


def _from_run_lengths(encoded: dict[str, Any], header: Header) -> Outline:
    height, width = encoded["size"]
    if sorted((width, height)) != sorted((header.width, header.height)):
        raise ValueError(f"its mask is {width}×{height}, unlike the image")
    counts = encoded["counts"]
    runs = np.array(counts if isinstance(counts, list) else _unpacked(counts), dtype=np.int64)
    if runs.sum() != width * height or runs.min() < 0:
        raise ValueError("its runs do not add up to the image")
    # Runs go down each column, background first. Only the object's own columns are drawn.
    runs = runs[: len(runs) // 2 * 2]
    if not runs[1::2].any():
        return []
    column, runs[0] = divmod(runs[0], height)
    pixels = np.repeat(np.arange(len(runs), dtype=np.uint8) % 2, runs)
    return outlines.from_mask(np.pad(pixels, (0, -len(pixels) % height)).reshape(-1, height).T, (column, 0))


def _unpacked(text: str) -> list[int]:
    """COCO's compressed runs: five bits a character, each run after the third as a step from two before."""
    runs: list[int] = []
    value = 0
    shift = 0
    for code in (ord(character) - 48 for character in text):
        value |= (code & 0x1F) << shift
        shift += 5
        if shift > 60:
            raise ValueError("a run is too long")
        if not code & 0x20:
            signed = value - (1 << shift) if code & 0x10 else value
            runs.append(signed + (runs[-2] if len(runs) > 2 else 0))
            value = 0
            shift = 0
    return runs


def document(classes: Sequence[str], images: Sequence[tuple[str, int, int, Findings]]) -> dict[str, Any]:
    """A COCO file's content, from each image's name, width, height and objects."""
    annotations: list[dict[str, Any]] = []
    for image_id, (_, width, height, findings) in enumerate(images, 1):
        for row, (x0, y0, x1, y1) in enumerate(findings.boxes.round(2).tolist()):
            outline = findings.outline(row)
            entry = {
                "id": len(annotations) + 1,
                "image_id": image_id,
                "category_id": int(findings.labels[row]) + 1,
                "bbox": [x0, y0, round(x1 - x0, 2), round(y1 - y0, 2)],
                "area": round(outlines.area(outline) if outline else (x1 - x0) * (y1 - y0), 2),
                "segmentation": _segmentation(outline, width, height) if outline else [],
                "iscrowd": 0,
            }
            if (x0, y0) == (x1, y1):
                entry |= {"keypoints": [x0, y0, 2], "num_keypoints": 1}
            if findings.class_scores is not None:
                entry["score"] = round(float(findings.scores[row]), 4)
            annotations.append(entry)
    return {
        "info": {"description": "Written by coverslip"},
        "licenses": [],
        "categories": [{"id": i, "name": name} for i, name in enumerate(classes, 1)],
        "images": [
            {"id": i, "file_name": name, "width": width, "height": height}
            for i, (name, width, height, _) in enumerate(images, 1)
        ],
        "annotations": annotations,
    }


def _segmentation(outline: Outline, width: int, height: int) -> Any:
    if all(len(part) == 1 for part in outline):
        return [part[0].round(2).ravel().tolist() for part in outline]
    from pycocotools import mask  # only a mask can have holes

    rings = [points.ravel().tolist() for part in outline for points in part]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        inside = np.bitwise_xor.reduce(mask.decode(mask.frPyObjects(rings, height, width)), axis=2)
    return {"size": [height, width], "counts": mask.encode(np.asfortranarray(inside))["counts"].decode()}


def write(dataset: Dataset, out: Path) -> list[str]:
    ignored_names = {name for sample in dataset.samples for name in sample.ignored.names}
    classes = [*dataset.classes, *sorted(ignored_names - set(dataset.classes))]
    categories = [IGNORE if name == ANY_CLASS else name for name in classes]
    for split in dict.fromkeys(sample.split for sample in dataset.samples):
        folder = out / (split or "")
        samples = dataset.split(split)
        images = [
            (s.path.relative_to(folder).as_posix(), s.header.width, s.header.height, _with_ignored(s, classes))
            for s in samples
        ]
        content = document(categories, images)
        crowds = (row >= len(s.findings) for s in samples for row in range(len(s.findings) + len(s.ignored)))
        for annotation, is_crowd in zip(content["annotations"], crowds, strict=True):
            annotation["iscrowd"] = int(is_crowd)
        (folder / "_annotations.coco.json").write_text(json.dumps(content))
    shapes = (outline for sample in dataset.samples for outline in sample.findings.outlines or ())
    holed = sum(any(len(part) > 1 for part in outline or []) for outline in shapes)
    return loss(holed, f"COCO polygons cannot have holes: {holed} outlines became masks of whole pixels.")


def _with_ignored(sample: Sample, classes: Sequence[str]) -> Findings:
    same_names = {name: name for name in classes}
    return Findings.joined([found.renamed(classes, same_names) for found in (sample.findings, sample.ignored)])
