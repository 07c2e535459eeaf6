"""YOLO text files of boxes, oriented boxes and polygons, with `data.yaml` or `classes.txt`."""

import re
from pathlib import Path, PurePosixPath
from typing import Any

import cv2
import numpy as np
import yaml

from coverslip.core import outlines
from coverslip.core.errors import CoverslipError
from coverslip.core.findings import Outline
from coverslip.datasets.collector import Collector
from coverslip.datasets.dataset import SPLITS, Dataset
from coverslip.datasets.finder import ImageFinder
from coverslip.datasets.folder import Folder, split_named
from coverslip.datasets.formats.lossy import as_boxes, boxes_lost, loss, points_lost
from coverslip.datasets.labels import Label, ring
from coverslip.datasets.placing import Canvas
from coverslip.datasets.shapes import polygon
from coverslip.files.reading import read_bytes, read_text, too_deep
from coverslip.files.tables import number

_NAME_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")
_LABEL_LINE = re.compile(rb"^(\xef\xbb\xbf)?\s*\d+(\.0*)?([ \t]+[-+.,\deE]+){4,}\s*$", re.MULTILINE)
NEEDS_VALID = True  # `convert` sets some images aside for it
_MAX_YAML_BYTES = 1_000_000


def sources(folder: Folder) -> list[Path]:
    texts = [path for path in folder.ending(".txt") if path.name.lower() not in _NAME_LISTS]
    images = ImageFinder(folder)
    labels = [path for path in texts if images.named_like(path) or _LABEL_LINE.search(read_bytes(path))]
    # A note that shares an image's name does not make a YOLO dataset.
    has_names = _name_lists(folder) or settings_files(folder)
    return labels if has_names or any(_LABEL_LINE.search(read_bytes(path)) for path in labels) else []


def read(sources: list[Path], collector: Collector) -> None:
    folder = collector.folder
    names = {path.parent: dict(enumerate(map(str.strip, read_text(path).splitlines()))) for path in _name_lists(folder)}
    splits: dict[Path, str] = {}
    most_words = None
    for path in settings_files(folder):
        settings = read_settings(path)
        names[path.parent] = class_names(settings, path)
        _refuse_disagreement(path, names)
        splits |= _splits(settings, path, collector)
        most_words = 5 if "kpt_shape" in settings else None  # the keypoints after a box are no polygon

    def split_of(image: Path) -> str | None:
        return next((splits[place] for place in (image, *image.parents) if place in splits), None)

    images = {source: collector.images.named_like(source) for source in sources}
    for source, image in images.items():
        if not image:
            collector.missing_image(source, source.stem)
        elif collector.header(image):
            own_names = _names_for(source, names)
            with collector.reading(source):
                lines = [(n, line.split()) for n, line in enumerate(read_text(source).splitlines(), 1) if line.strip()]
                labels = []
                for line, words in lines:
                    with collector.reading(source, f"Line {line}", image):
                        labels.append(_label(words[:most_words], own_names))
                collector.add(image, source, labels, Canvas(relative=True), split=split_of(image))

    labelled = set(images.values())
    if None in labelled:  # those labels may be for the images that seem to have none
        return
    for image in folder.images:
        if image not in labelled and collector.header(image):
            collector.problem(image, "It has no label file. In YOLO that makes it a negative image, with no objects.")
            collector.add(image, image, split=split_of(image))


def _name_lists(folder: Folder) -> list[Path]:
    return [path for path in folder.files if path.name.lower() in _NAME_LISTS]


def settings_files(folder: Folder) -> list[Path]:
    return folder.mentioning((".yaml", ".yml"), rb"names\s*:")


def _refuse_disagreement(path: Path, names: dict[Path, dict[int, str]]) -> None:
    own = names[path.parent]
    for place, other in names.items():
        if path.parent in place.parents and any(own.get(i, name) != name for i, name in other.items() if name):
            raise CoverslipError(f"{path} and the class list in {place} disagree. Remove the wrong one.")


def read_settings(path: Path) -> dict[str, Any]:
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


def class_names(settings: dict[str, Any], path: Path) -> dict[int, str]:
    listed = settings["names"]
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


def _label(words: list[str], names: dict[int, str]) -> Label:
    kind, *values = map(number, words)
    if not names.get(int(kind)) or kind != int(kind):
        raise ValueError(f"the class {words[0]} has no name")
    if min(values[:4], default=0) > 2:
        raise ValueError("its coordinates are pixels, and YOLO's run from 0 to 1")
    if len(values) == 5 and not 0 <= values[4] <= 1:
        raise ValueError("its last number is an angle; export oriented boxes as their four corners")
    if len(values) in (4, 5):  # a fifth is a model's confidence
        middle, extent = ring(values[:4])
        return Label(names[int(kind)], (*(middle - extent / 2), *(middle + extent / 2)))
    if len(values) < 6 or len(values) % 2:
        raise ValueError(f"{len(values)} numbers are neither a box nor a polygon")
    return polygon(names[int(kind)], [[ring(values)]])


def write(dataset: Dataset, out: Path) -> list[str]:
    """Ultralytics takes either boxes or polygons, so beside outlines a box is written as its four corners."""
    as_polygons = any(sample.findings.outlines for sample in dataset.samples)
    simplified = 0
    for sample in dataset.samples:
        lines = []
        for row, box in enumerate(as_boxes(sample.findings, sample.header)):
            outline = sample.findings.outline(row) or outlines.rectangle(box)
            simplified += sum(map(len, outline)) > 1
            points = _one_ring(outline) if as_polygons else np.array([(box[:2] + box[2:]) / 2, box[2:] - box[:2]])
            values = points / (sample.header.width, sample.header.height)
            lines.append(" ".join([str(sample.findings.labels[row]), *(f"{v:.8f}" for v in values.ravel())]) + "\n")
        home = out / (sample.split or "")
        file = (home / "labels" / sample.path.relative_to(home / "images")).with_suffix(".txt")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(lines))
    ignored = sum(len(sample.ignored) for sample in dataset.samples)
    _write_settings(dataset, out)
    return [
        *loss(ignored, f"YOLO has no ignored places: {ignored} were left out, and will be learnt as background."),
        *loss(simplified, f"YOLO has one ring per object: {simplified} outlines had holes filled or parts joined."),
        *boxes_lost(dataset, "YOLO"),
        *points_lost(dataset, "YOLO"),
    ]


def _write_settings(dataset: Dataset, out: Path) -> None:
    """Ultralytics needs both `train` and `val`. `test` never stands in for `val`, which is tuned on."""
    present = {sample.split for sample in dataset.samples}
    folders = {split: f"{split}/images" if split else "images" for split in (*SPLITS, None) if split in present}
    first = next(iter(folders.values()), "images")
    settings: dict[str, Any] = {"train": first, "val": folders.get("valid", first)}
    if "test" in folders:
        settings["test"] = folders["test"]
    settings["names"] = dict(enumerate(dataset.classes))
    (out / "data.yaml").write_text(yaml.safe_dump(settings, allow_unicode=True, sort_keys=False), encoding="utf-8")


def _one_ring(outline: Outline) -> np.ndarray:
    if len(outline) == 1:
        return outline[0][0]
    return cv2.convexHull(np.concatenate([part[0] for part in outline]).astype(np.float32))[:, 0]
