"""Pascal VOC XML, as LabelImg, CVAT and Roboflow write it."""

import re
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from coverslip.core.errors import UnreadableError
from coverslip.datasets.collector import Collector
from coverslip.datasets.dataset import Dataset
from coverslip.datasets.folder import Folder, split_named
from coverslip.datasets.formats.lossy import as_boxes, points_lost
from coverslip.datasets.labels import Label, rotated
from coverslip.files.reading import read_text, read_xml
from coverslip.files.tables import number

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def sources(folder: Folder) -> list[Path]:
    return folder.mentioning((".xml",), b"<annotation>", b"<annotation ", b"<annotation/", b"<!ENTITY")


def read(sources: list[Path], collector: Collector) -> None:
    folder, splits = collector.folder, _image_sets(collector)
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
            if (image := collector.images.referred_to(source, name, folder.split_of(source))) and image not in taken:
                taken.add(image)
                _read_file(source, image, splits, collector)
            else:
                collector.missing_image(source, source.stem)


def _read_file(source: Path, image: Path, splits: dict[Path, list[str]], collector: Collector) -> None:
    with collector.reading(source):
        root = read_xml(source)
        if root.tag != "annotation":
            raise UnreadableError(source, "it is not a Pascal VOC annotation.")
        labels = []
        for position, element in enumerate(root.iterfind("object"), 1):
            with collector.reading(source, f"Object {position}"):
                corners = {child.tag: child.text for child in element.iterfind("bndbox/*")}
                box = tuple(number(corners[corner]) for corner in _CORNERS)
                difficult = element.findtext("difficult", "").strip().lower() in ("1", "true")
                label = Label(element.findtext("name", ""), box, ignored=difficult)
                angle = element.findtext("attributes/attribute[name='rotation']/value")
                labels.append(rotated(label, number(angle or 0)))
        sides = (root.findtext(f"size/{side}", "").strip() for side in ("width", "height"))
        width, height = (number(side) if re.fullmatch(r"\d+([.,]\d*)?", side) else 0 for side in sides)
        listed: list[str | None] = [*splits.get(image, [])]
        for split in listed or [collector.folder.split_of(source)]:
            collector.add(image, source, labels, (width, height), split)


def _image_sets(collector: Collector) -> dict[Path, list[str]]:
    """The splits that ImageSets/Main gives each image. There are several only if the lists leak."""
    folder, splits = collector.folder, defaultdict[Path, list[str]](list)
    for listing in folder.ending(".txt"):
        if listing.parent.name.lower() in ("main", "imagesets") and (split := split_named([listing.stem])):
            if listing.stem.lower() == "trainval":  # only the other two lists together
                continue
            dataset = listing.parents[listing.parent.name.lower() == "main"].parent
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
        for name, box in zip(sample.findings.names, as_boxes(sample), strict=True):
            element = SubElement(root, "object")
            for tag, text in ("name", name), ("pose", "Unspecified"), ("truncated", "0"), ("difficult", "0"):
                SubElement(element, tag).text = text
            corners = SubElement(element, "bndbox")
            for tag, corner in zip(_CORNERS, box, strict=True):
                SubElement(corners, tag).text = f"{corner:.2f}".rstrip("0").rstrip(".")
        ElementTree.indent(root)
        ElementTree.ElementTree(root).write(sample.path.with_suffix(".xml"), encoding="utf-8")
    outlined = sum(bool(outline) for sample in dataset.samples for outline in sample.findings.outlines or ())
    lost = [f"VOC has no outlines: {outlined} objects keep only their box."] if outlined else []
    return lost + points_lost(dataset, "VOC")
