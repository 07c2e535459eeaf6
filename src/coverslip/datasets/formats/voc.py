"""Pascal VOC XML, as LabelImg, CVAT and Roboflow write it. Its boxes count pixels from 1, with both ends included."""

import re
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from coverslip.core.errors import UnreadableError
from coverslip.core.findings import Findings
from coverslip.datasets.collector import Collector
from coverslip.datasets.dataset import ANY_CLASS, Dataset
from coverslip.datasets.folder import Folder, split_named
from coverslip.datasets.formats.lossy import as_boxes, outlines_lost, points_lost
from coverslip.datasets.labels import IGNORE, Label, ring
from coverslip.datasets.placing import Canvas
from coverslip.datasets.shapes import rotated
from coverslip.files.reading import read_text, read_xml
from coverslip.files.tables import number
from coverslip.images.photo import Header

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
Splits = dict[Path, list[str | None]]


def sources(folder: Folder) -> list[Path]:
    return folder.mentioning((".xml",), rb"<annotation[\s/>]|<!ENTITY")


def read(sources: list[Path], collector: Collector) -> None:
    splits = image_sets(collector, "main")
    unmatched = []
    for source in sources:
        if image := collector.images.named_like(source):
            _read_file(source, image, splits, collector)
        else:
            unmatched.append(source)
    # The name inside a file is often stale, so it counts only for an image that has no file of its own.
    taken = set(collector.labelled_images())
    for source in unmatched:
        with collector.reading(source):
            name = read_xml(source).findtext("filename") or source.stem
            image = collector.images.referred_to(source, name, collector.folder.split_of(source))
            if image and image not in taken:
                taken.add(image)
                _read_file(source, image, splits, collector)
            else:
                collector.missing_image(source, source.stem)


def _read_file(source: Path, image: Path, splits: Splits, collector: Collector) -> None:
    with collector.reading(source):
        root = read_xml(source)
        if root.tag != "annotation":
            raise UnreadableError(source, "it is not a Pascal VOC annotation.")
        labels = []
        for position, element in enumerate(root.iterfind("object"), 1):
            with collector.reading(source, f"Object {position}", image):
                labels.append(_label(element))
        sides = (root.findtext(f"size/{side}", "").strip() for side in ("width", "height"))
        width, height = (number(side) if re.fullmatch(r"\d+([.,]\d*)?", side) else 0 for side in sides)
        for split in splits.get(image) or [collector.folder.split_of(source)]:
            collector.add(image, source, labels, Canvas((width, height)), split=split)


def _label(element: Element) -> Label:
    name = element.findtext("name", "")
    # Roboflow lists an outline as x1, y1, x2 and so on, and LabelMe's website as points.
    vertices = [number(child.text) for child in element.iterfind("polygon//") if re.fullmatch(r"[xy]\d*", child.tag)]
    if vertices:
        label = Label(name, (), [[ring(vertices)]])
    else:
        corners = {child.tag: child.text for child in element.iterfind("bndbox/*")}
        x0, y0, x1, y1 = (number(corners[corner]) for corner in _CORNERS)
        x0, x1 = _edges(x0, x1)
        y0, y1 = _edges(y0, y1)
        angle = element.findtext("attributes/attribute[name='rotation']/value")
        label = rotated(Label(name, (x0, y0, x1, y1)), number(angle or 0))
    return label.ignored_if(element.findtext("difficult", "").strip().lower() in ("1", "true"))


def _edges(first: float, last: float) -> tuple[float, float]:
    """The edges of a run of pixels. Two equal numbers are a stray click, and stay equal to be reported."""
    if first < last:
        return (first - 1 if first >= 1 else min(first, 0)), last
    return first, (last - 1 if last < first else last)


def image_sets(collector: Collector, kind: str) -> Splits:
    """The splits that ImageSets/KIND gives each image. There are several only if the lists leak."""
    splits: Splits = defaultdict(list)
    for listing in collector.folder.ending(".txt"):
        parent = listing.parent.name.lower()
        split = split_named([listing.stem])
        if parent not in (kind, "imagesets") or not split or listing.stem.lower() == "trainval":
            continue
        dataset = listing.parents[2 if parent == kind else 1]
        for name in filter(None, map(str.strip, read_text(listing).splitlines())):
            if not (image := collector.images.referred_to(dataset / listing.name, name)):
                collector.problem(listing, f'It lists "{name}", which is missing.')
            elif split not in splits[image]:
                splits[image].append(split)
    return splits


def write(dataset: Dataset, out: Path) -> list[str]:
    for sample in dataset.samples:
        root = Element("annotation")
        SubElement(root, "filename").text = sample.path.name
        size = SubElement(root, "size")
        for tag, value in ("width", sample.header.width), ("height", sample.header.height), ("depth", 3):
            SubElement(size, tag).text = str(value)
        _append(root, sample.findings, sample.header, difficult="0")
        _append(root, sample.ignored, sample.header, difficult="1")
        ElementTree.indent(root)
        ElementTree.ElementTree(root).write(sample.path.with_suffix(".xml"), encoding="utf-8")
    return outlines_lost(dataset, "VOC") + points_lost(dataset, "VOC")


def _append(root: Element, findings: Findings, header: Header, difficult: str) -> None:
    for name, box in zip(findings.names, as_boxes(findings, header), strict=True):
        element = SubElement(root, "object")
        SubElement(element, "name").text = IGNORE if name == ANY_CLASS else name
        for tag, text in ("pose", "Unspecified"), ("truncated", "0"), ("difficult", difficult):
            SubElement(element, tag).text = text
        corners = SubElement(element, "bndbox")
        for tag, corner in zip(_CORNERS, np.add(box, (1, 1, 0, 0)), strict=True):
            SubElement(corners, tag).text = f"{corner:.2f}".rstrip("0").rstrip(".")
