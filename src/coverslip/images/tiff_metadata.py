"""What OME-XML and ImageJ say of a TIFF's series: which channel is which colour, and how large a pixel is."""

import math
import re
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element, ParseError, tostring

import numpy as np
import tifffile
from defusedxml.ElementTree import fromstring

_MICRONS = {
    "pm": 1e-6,
    "nm": 1e-3,
    "µm": 1.0,
    "\N{GREEK SMALL LETTER MU}m": 1.0,
    "um": 1.0,
    "mm": 1e3,
    "cm": 1e4,
    "m": 1e6,
}
_COLOUR_NAMES = [re.compile(rf"(?<![a-z]){word}(?![a-z])") for word in ("r(ed)?", "g(reen)?", "b(lue)?")]
_PRIMARIES = (0xFF0000, 0x00FF00, 0x0000FF)


@dataclass(frozen=True)
class Metadata:
    channel_names: list[str] = field(default_factory=list)
    channel_colours: list[int] = field(default_factory=list)  # 0xRRGGBB
    mpp: float | None = None
    is_focus_stack: bool = False  # a stack with no distance between its planes may be a pile of different fields

    def rgb_channels(self, count: int) -> list[int] | None:
        """Which of `count` channels are red, green and blue; or None if they make no colour photograph."""
        names = [name.casefold() for name in self.channel_names]
        by_name = [[i for i, name in enumerate(names) if pattern.search(name)] for pattern in _COLOUR_NAMES]
        by_colour = [[i for i, own in enumerate(self.channel_colours) if own == primary] for primary in _PRIMARIES]
        for matches in by_name, by_colour:
            order = [found[0] for found in matches if len(found) == 1]
            if len(set(order)) == 3 and max(order) < count:
                return order
        return [0, 1, 2] if count in (3, 4) else None


def metadata_of(file: tifffile.TiffFile) -> list[Metadata]:
    """One for each of the file's series."""
    if file.series[0].kind == "imagej":
        return [_from_imagej(file.imagej_metadata or {})] * len(file.series)
    if file.series[0].kind != "ome":
        return [Metadata()] * len(file.series)
    images = fromstring(file.ome_metadata).findall("{*}Image")
    found = []
    for series in file.series:
        # tifffile passes over an image that has no pixels in this file, so positions need not agree.
        own = next((image for image in images if image.get("Name") == series.name and _fits(image, series)), None)
        if own is not None:
            images.remove(own)
        found.append(Metadata() if own is None else _from_ome(own))
    return found


def own_part(xml: str, file_name: str) -> str:
    """OME-XML with only the planes that lie in its own file. Raises ValueError where it declares entities."""
    try:
        root = fromstring(xml)
    except ParseError:  # tifffile then reads the pages without it
        return xml
    is_alone = len({(file.text, file.get("FileName")) for file in root.iterfind(".//{*}TiffData/{*}UUID")}) < 2
    for image in root.findall("{*}Image"):
        for pixels in image.iterfind("{*}Pixels"):
            for planes in pixels.findall("{*}TiffData[{*}UUID]"):
                file = planes[0]
                if is_alone or file.text == root.get("UUID") or file.get("FileName") == file_name:
                    planes.remove(file)
                else:
                    pixels.remove(planes)
        if image.find("{*}Pixels/{*}TiffData") is None and not is_alone:
            root.remove(image)
    return tostring(root, encoding="unicode")


def _fits(image: Element, series: Any) -> bool:
    pixels = image.find("{*}Pixels")
    return pixels is not None and pixels.get("SizeX") == str(series.keyframe.imagewidth)


def _from_ome(image: Element) -> Metadata:
    [pixels] = image.findall("{*}Pixels")
    channels = pixels.findall("{*}Channel")
    width, height = (
        float(pixels.get(f"PhysicalSize{axis}", 0)) * _MICRONS.get(pixels.get(f"PhysicalSize{axis}Unit", "µm"), 0)
        for axis in "XY"
    )
    heights = {plane.get("PositionZ") for plane in pixels.iterfind("{*}Plane")}
    return Metadata(
        [channel.get("Name", "") for channel in channels],
        [int(channel.get("Color", -1)) >> 8 & 0xFFFFFF for channel in channels],
        math.sqrt(abs(width * (height or width))) or None,
        "PhysicalSizeZ" in pixels.attrib or len(heights) > 1,
    )


def _from_imagej(entries: dict[str, Any]) -> Metadata:
    tables = np.reshape(entries.get("LUTs", []), (-1, 3, 256))
    colours = [int.from_bytes(table[:, -1].astype(np.uint8).tobytes()) for table in tables]
    return Metadata(channel_colours=colours, is_focus_stack="spacing" in entries)
