"""Oriented boxes as DOTA and Roboflow's YOLOv5 export give them: four corners in pixels, a class, a difficulty."""

import re
from pathlib import Path

from coverslip.datasets import shapes
from coverslip.datasets.collector import Collector
from coverslip.datasets.finder import ImageFinder
from coverslip.datasets.folder import Folder, mentions
from coverslip.datasets.labels import Label, ring
from coverslip.files.reading import read_text
from coverslip.files.tables import number

# A line of YOLO's own starts with its class's number, and so has no name after eight numbers.
_LINE = rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(?:[-+.,\deE]+[ \t]+){8}[-+.,\deE]*[^-+.,\d\seE]"
_LINE_OF_ANY_CLASS = rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(?:[-+.,\deE]+[ \t]+){8}\S"
_HEADING = re.compile(r"\s*(imagesource|gsd):")


def sources(folder: Folder) -> list[Path]:
    texts = folder.ending(".txt")
    in_own_folder = any(path.parent.name.lower() == "labeltxt" for path in texts)
    if not any(mentions(path, _LINE_OF_ANY_CLASS if in_own_folder else _LINE) for path in texts):
        return []
    images = ImageFinder(folder)
    return [path for path in texts if images.named_like(path) or mentions(path, _LINE)]


def read(sources: list[Path], collector: Collector) -> None:
    for source in sources:
        if not (image := collector.images.named_like(source)):
            collector.missing_image(source, source.stem)
            continue
        with collector.reading(source):
            numbered = enumerate(read_text(source).splitlines(), 1)
            lines = [(position, line) for position, line in numbered if line.strip() and not _HEADING.match(line)]
            labels = []
            for position, line in lines:
                with collector.reading(source, f"Line {position}", image):
                    labels.append(_label(line.split()))
            collector.add(image, source, labels)


def _label(words: list[str]) -> Label:
    if len(words) < 9:
        raise ValueError("it needs eight coordinates and a class")
    corners = ring([number(word) for word in words[:8]])
    name = words[8:]
    difficulty = name.pop() if len(name) > 1 and name[-1] in ("0", "1", "2") else "0"
    return shapes.polygon(" ".join(name), [[corners]]).ignored_if(difficulty != "0")
