"""Instance masks: `masks/NAME.png`, `masks/CLASS/NAME.png` or `NAME_mask.png`."""

import re
from pathlib import Path

import numpy as np
from PIL import Image

from coverslip.core import outlines
from coverslip.core.errors import UnreadableError
from coverslip.datasets.collector import Collector
from coverslip.datasets.folder import Folder, split_named
from coverslip.datasets.labels import UNNAMED, Label
from coverslip.images.photo import read_headers

_FOLDERS = ("masks", "mask", "labels", "annotations")
_ENDING = re.compile(r"[_-](masks?|labels?)$", re.IGNORECASE)


def sources(folder: Folder) -> list[Path]:
    return [
        path
        for path in folder.images
        if _ENDING.search(path.stem) or any(part.lower() in _FOLDERS for part in folder.parts(path)[:-1])
    ]


def read(sources: list[Path], collector: Collector) -> None:
    folder = collector.folder
    folder.forget_images(sources)
    for source in sources:
        if not (image := folder.image_named_like(source, _ENDING.sub("", source.stem))):
            collector.missing_image(source, source.stem)
            continue
        in_subfolder = len(folder.parts(source)) > 2 and source.parents[1].name.lower() in _FOLDERS
        # masks/patient-1 mirrors images/patient-1, and names no class.
        is_class = in_subfolder and source.parent.name != image.parent.name and not split_named([source.parent.name])
        with collector.reading(source):
            values = _values(source)
            header = collector.header(image)
            if header and sorted(values.shape) != sorted((header.width, header.height)):
                raise UnreadableError(source, f"its size differs from that of {image.name}.")
            labels = _labels(values, source.parent.name if is_class else UNNAMED)
            collector.add(image, source, labels, (values.shape[1], values.shape[0]))


def _values(path: Path) -> np.ndarray:
    """One number per pixel, 0 for the background."""
    if len(read_headers(path)) > 1:
        raise UnreadableError(path, "a mask must have one page.")
    try:
        with Image.open(path) as image:
            if image.format == "JPEG":
                raise UnreadableError(path, "JPEG changes a mask's values. Save it as PNG or TIFF.")
            if len(image.getbands()) == 1:
                return np.asarray(image)
            colours = np.asarray(image.convert("RGBA"))
    except OSError as error:
        raise UnreadableError(path, f"it is damaged or cut short ({error}).") from error
    return (colours[..., :3] @ np.array([1 << 16, 1 << 8, 1], np.int32)) * (colours[..., 3] > 0)


def _labels(values: np.ndarray, name: str) -> list[Label]:
    from scipy import ndimage

    marked = values != 0
    distinct, numbers = np.unique(values[marked], return_inverse=True)
    objects = np.zeros(values.shape, np.int32)
    objects[marked] = numbers + 1
    if len(distinct) == 1:
        objects, _ = ndimage.label(marked, np.ones((3, 3)))
    return [
        Label(name, (), outlines.from_mask(objects[rows, columns] == number, (columns.start, rows.start)))
        for number, (rows, columns) in enumerate(ndimage.find_objects(objects), 1)
    ]
