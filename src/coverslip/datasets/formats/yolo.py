"""YOLO text files of boxes and polygons, with `data.yaml` or `classes.txt`."""

import re
from pathlib import Path, PurePosixPath
from typing import Any

import cv2
import numpy as np
import yaml

from coverslip.core import geometry
from coverslip.core.errors import CoverslipError
from coverslip.core.findings import Outline
from coverslip.datasets.collector import Collector
from coverslip.datasets.dataset import Dataset
from coverslip.datasets.finder import ImageFinder
from coverslip.datasets.folder import Folder, split_named
from coverslip.datasets.formats.lossy import as_boxes, boxes_lost, points_lost
from coverslip.datasets.labels import Label, ring
from coverslip.files.reading import read_bytes, read_text, too_deep
from coverslip.files.tables import number

_NAME_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")
_LABEL_LINE = re.compile(rb"^(\xef\xbb\xbf)?\s*\d+(\.0*)?([ \t]+[-+.,\deE]+){4,}\s*$", re.MULTILINE)
_MAX_YAML_BYTES = 1_000_000


def sources(folder: Folder) -> list[Path]:
    texts = [path for path in folder.ending(".txt") if path.name.lower() not in _NAME_LISTS]
    images = ImageFinder(folder)
    labels = [path for path in texts if images.named_like(path) or _LABEL_LINE.search(read_bytes(path))]
    # A note that shares an image's name does not make a YOLO dataset.
    return labels if _name_files(folder) or any(_LABEL_LINE.search(read_bytes(path)) for path in labels) else []


def read(sources: list[Path], collector: Collector) -> None:
    folder = collector.folder
    names: dict[Path, dict[int, str]] = {}
    splits: dict[Path, str] = {}
    most_words = None
    for path in _name_files(folder):
        if path.name.lower() in _NAME_LISTS:
            names.setdefault(path.parent, dict(enumerate(map(str.strip, read_text(path).splitlines()))))
        else:
            settings = _read_yaml(path)
            names[path.parent] = _names(settings["names"], path)
            splits |= _splits(settings, path, collector)
            most_words = 5 if "kpt_shape" in settings else None  # the keypoints after a box are no polygon
            for place, other in names.items():
                if path.parent in place.parents and any(
                    names[path.parent].get(i, n) != n for i, n in other.items() if n
                ):
                    raise CoverslipError(f"{path} and the class list in {place} disagree. Remove the wrong one.")

    def split_of(image: Path) -> str | None:
        return next((splits[place] for place in (image, *image.parents) if place in splits), None)

    labelled = set()
    for source in sources:
        if not (image := collector.images.named_like(source)):
            collector.missing_image(source, source.stem)
        elif header := collector.header(image):
            labelled.add(image)
            own_names, size = _names_for(source, names), np.array([header.width, header.height])
            with collector.reading(source):
                lines = [(n, line.split()) for n, line in enumerate(read_text(source).splitlines(), 1) if line.strip()]
                labels = []
                for line, words in lines:
                    with collector.reading(source, f"Line {line}"):
                        labels.append(_label(words[:most_words], own_names, size))
                if labels or not lines:  # a file of nothing but broken lines is no negative
                    collector.add(image, source, labels, split=split_of(image))
    for image in folder.images:
        if image not in labelled and collector.header(image):
            collector.problem(image, "It has no label file. In YOLO that makes it a negative image, with no objects.")
            collector.add(image, image, split=split_of(image))


def _name_files(folder: Folder) -> list[Path]:
    lists = [path for path in folder.files if path.name.lower() in _NAME_LISTS]
    return lists + folder.mentioning((".yaml", ".yml"), b"names:")


def _read_yaml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _MAX_YAML_BYTES:
        raise CoverslipError(f"{path} is over the limit of 1 MB for a YAML file.")
    try:
        settings = yaml.load(read_text(path), yaml.BaseLoader)  # only text, so a class "no" stays "no"
    except RecursionError as error:
        raise too_deep(path) from error
    except yaml.YAMLError as error:
        raise CoverslipError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(settings, dict) or "names" not in settings:
        raise CoverslipError(f'{path} needs the key "names", with the classes in order.')
    return settings


def _names(listed: object, path: Path) -> dict[int, str]:
    if isinstance(listed, list):
        listed = {str(i): name for i, name in enumerate(listed)}
    if not isinstance(listed, dict) or not all(k.isdecimal() and isinstance(v, str) for k, v in listed.items()):
        raise CoverslipError(f'{path}: "names" must be a list of names, or a map from numbers to names.')
    return {int(key): name for key, name in listed.items()}


def _names_for(source: Path, names: dict[Path, dict[int, str]]) -> dict[int, str]:
    nearest = next((names[place] for place in source.parents if place in names), None)
    if nearest is None and len({tuple(listed.items()) for listed in names.values()}) != 1:
        raise CoverslipError(
            f"{source} numbers its classes, and no one file names them. Give the folder that holds data.yaml, "
            "or put a classes.txt beside the labels, with one name on each line."
        )
    return nearest or next(iter(names.values()))


def _splits(settings: dict[str, Any], path: Path, collector: Collector) -> dict[Path, str]:
    """The split of each folder or image that data.yaml names.

    Its paths are often another machine's, or start with a stray "..", so only their ends are trusted.
    """
    splits: dict[Path, str] = {}
    for key, value in settings.items():
        if not (split := split_named([key])):
            continue
        for entry in value if isinstance(value, list) else [value]:
            parts = [p for p in PurePosixPath(str(entry).replace("\\", "/")).parts if p not in ("..", "/")]
            ends = (path.parent.joinpath(*parts[i:]) for i in range(len(parts)) if ":" not in parts[i])
            place = next((end for end in ends if end.exists()), None) if isinstance(entry, str) else None
            if place and place.suffix == ".txt":
                listed = (
                    collector.images.named_like(path, line.strip()) for line in read_text(place).splitlines() if line
                )
                splits = dict.fromkeys(filter(None, listed), split) | splits
            elif place:
                splits.setdefault(place, split)
    # Tutorials point "train" and "val" at the same folder, which is no split at all.
    return splits if len(set(splits.values())) > 1 else {}


def _label(words: list[str], names: dict[int, str], size: np.ndarray) -> Label:
    kind, *values = map(number, words)
    if not names.get(int(kind)) or kind != int(kind):
        raise ValueError(f"the class {words[0]} has no name")
    if min(values[:4], default=0) > 2:
        raise ValueError("its coordinates are pixels, and YOLO's run from 0 to 1")
    if len(values) in (4, 5):  # a fifth is a model's confidence
        middle, extent = ring(values[:4]) * size
        return Label(names[int(kind)], (*(middle - extent / 2), *(middle + extent / 2)))
    if len(values) < 6 or len(values) % 2:
        raise ValueError(f"{len(values)} numbers are neither a box nor a polygon")
    return Label(names[int(kind)], (), [[ring(values) * size]])


def write(dataset: Dataset, out: Path) -> list[str]:
    simplified = 0
    for sample in dataset.samples:
        size, boxes = np.array([sample.header.width, sample.header.height]), as_boxes(sample)
        lines = []
        for row, box in enumerate(np.stack([geometry.centers(boxes), geometry.sizes(boxes)], axis=1)):
            outline = sample.findings.outline(row)
            simplified += bool(outline and sum(map(len, outline)) > 1)
            values = (_one_ring(outline) if outline else box) / size
            lines.append(" ".join([str(sample.findings.labels[row]), *(f"{v:.8f}" for v in values.ravel())]) + "\n")
        home = out / (sample.split or "")
        file = (home / "labels" / sample.path.relative_to(home / "images")).with_suffix(".txt")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(lines))
    splits = {sample.split for sample in dataset.samples}
    settings: dict[str, Any] = {
        key: f"{split}/images"
        for key, split in (("train", "train"), ("val", "valid"), ("test", "test"))
        if split in splits
    } or {"train": "images", "val": "images"}
    settings["names"] = dict(enumerate(dataset.classes))
    (out / "data.yaml").write_text(yaml.safe_dump(settings, allow_unicode=True, sort_keys=False), encoding="utf-8")
    note = f"YOLO has one ring per object: {simplified} outlines had holes filled or parts joined."
    return ([note] if simplified else []) + boxes_lost(dataset, "YOLO") + points_lost(dataset, "YOLO")


def _one_ring(outline: Outline) -> np.ndarray:
    if len(outline) == 1:
        return outline[0][0]
    return cv2.convexHull(np.concatenate([part[0] for part in outline]).astype(np.float32))[:, 0]
