"""CVAT's own XML, for images and for video frames."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from coverslip.core import outlines
from coverslip.datasets import shapes
from coverslip.datasets.collector import Collector
from coverslip.datasets.folder import Folder, split_named, xml_root
from coverslip.datasets.labels import Label, ring
from coverslip.datasets.placing import Canvas, DrawnOn
from coverslip.files.reading import read_xml

_IGNORING = ("difficult", "ignore", "is_crowd", "iscrowd")  # attributes that CVAT maps to VOC's and COCO's


def sources(folder: Folder) -> list[Path]:
    return folder.mentioning((".xml",), xml_root(b"annotations") + rb"(?s:.*?)<(?:image|track)\s")


def read(sources: list[Path], collector: Collector) -> None:
    for source in sources:
        root = read_xml(source)
        for element in root.findall("image") or _frames(root):
            with collector.reading(source, f"The image {element.get('name', '')}"):
                _read_image(element, source, collector)


def _frames(root: Element) -> Iterator[Element]:
    """The tracks of a video, sorted into images. CVAT has already filled in the frames between keyframes."""
    by_frame: dict[str, list[Element]] = defaultdict(list)
    for track in root.iterfind("track"):
        for shape in track:
            shape.set("label", track.get("label", ""))
            by_frame[shape.get("frame", "")].append(shape)
    size = {side: root.findtext(f"meta//original_size/{side}", "0") for side in ("width", "height")}
    for frame, own in by_frame.items():
        image = Element("image", size | {"name": f"frame_{frame:0>6}"})
        image.extend(own)
        yield image


def _read_image(element: Element, source: Path, collector: Collector) -> None:
    name = element.attrib["name"]
    subset = element.get("subset", "")
    split = split_named([subset]) or collector.folder.split_of_listing(source)
    in_subset = subset and (source.parent / "images" / subset).is_dir()  # as a project is exported
    if not (image := collector.images.referred_to(source, f"images/{subset}/{name}" if in_subset else name, split)):
        collector.missing_image(source, name)
        return
    if not (header := collector.header(image)):
        return
    parts = []
    for shape in element:
        if shape.tag == "tag" or shape.get("outside") == "1":
            continue
        with collector.reading(source, f"A shape of {name}", image):
            group = int(shape.get("group_id", 0)) or None
            labels = _labels(shape, header.width * header.height)
            parts += [(label.ignored_if(_is_ignored(shape)), group) for label in labels]
    tags = [tag.get("label", "") for tag in element.iterfind("tag")]
    canvas = Canvas((float(element.get("width") or 0), float(element.get("height") or 0)), DrawnOn.UPRIGHT)
    collector.add(image, source, shapes.grouped(parts), canvas, split=split, tags=tags)


def _is_ignored(shape: Element) -> bool:
    return any(
        attribute.get("name", "").casefold() in _IGNORING and (attribute.text or "").strip().lower() in ("true", "1")
        for attribute in shape.iterfind("attribute")
    )


def _labels(shape: Element, image_area: int) -> list[Label]:
    def numbers(*keys: str) -> np.ndarray:
        return np.array([float(shape.attrib[key]) for key in keys])

    name = shape.get("label", "")
    angle = float(shape.get("rotation") or 0)
    match shape.tag:
        case "box":
            return [shapes.rotated(Label(name, tuple(numbers("xtl", "ytl", "xbr", "ybr"))), angle)]
        case "ellipse":
            return [shapes.rotated(shapes.ellipse(name, numbers("cx", "cy"), numbers("rx", "ry")), angle)]
        case "polygon":
            return [Label(name, (), [[_points(shape)]])]
        case "points":
            return [Label(name, tuple(point)) for point in _points(shape)]
        case "mask":
            left, top, width = numbers("left", "top", "width").astype(int)
            return [Label(name, (), outlines.from_mask(_painted(shape, width, image_area), (left, top)))]
    raise ValueError(f"a {shape.tag} encloses no object")


def _points(shape: Element) -> np.ndarray:
    return ring([pair.split(",") for pair in shape.attrib["points"].split(";")])


def _painted(shape: Element, width: int, image_area: int) -> np.ndarray:
    """Runs go along the rows of the mask's box, background first."""
    runs = [int(run) for run in shape.attrib["rle"].split(",")]
    if not 0 < sum(runs) <= image_area or width < 1 or sum(runs) % width:
        raise ValueError("its runs do not add up to its box")
    return np.repeat(np.arange(len(runs), dtype=np.uint8) % 2, runs).reshape(-1, width)
