"""Instance masks: `masks/NAME.png`, `masks/CLASS/NAME.png` or `NAME_mask.png`."""

import re
from pathlib import Path

import numpy as np
from PIL import Image

from coverslip.core import geometry, outlines
from coverslip.core.errors import UnreadableError
from coverslip.core.findings import Outline
from coverslip.datasets.collector import Collector
from coverslip.datasets.finder import ImageFinder
from coverslip.datasets.folder import Folder, split_named
from coverslip.datasets.labels import UNNAMED, Label
from coverslip.images.photo import read_headers

_FOLDERS = ("masks", "mask", "labels", "annotations")
_ENDING = re.compile(r"[_-](masks?|labels?)$", re.IGNORECASE)


def sources(folder: Folder) -> list[Path]:
    in_folders = {path for path in folder.images if any(part.lower() in _FOLDERS for part in folder.parts(path)[:-1])}
    masks = [path for path in folder.images if path in in_folders or _ENDING.search(path.stem)]
    photographs = ImageFinder(folder.without(masks))
    fitting = (photographs.named_like(mask, _ENDING.sub("", mask.stem)) for mask in masks)
    return masks if in_folders or any(fitting) else []  # a lone slide_label.jpg is no mask


def read(sources: list[Path], collector: Collector) -> None:
    collector.set_aside(sources)
    folder = collector.folder
    for source in sources:
        if not (image := collector.images.named_like(source, _ENDING.sub("", source.stem))):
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
            labels = _labels(source, values, source.parent.name if is_class else UNNAMED)
            collector.add(image, source, labels, (values.shape[1], values.shape[0]))


def _values(path: Path) -> np.ndarray:
    """One number per pixel."""
    if len(read_headers(path)) > 1:
        raise UnreadableError(path, "a mask must have one page.")
    try:
        if path.suffix.lower() in (".tif", ".tiff"):
            import tifffile

            if (values := tifffile.imread(path)).ndim == 2:  # Pillow cannot open 64-bit values
                return values
        with Image.open(path) as image:
            if image.format == "JPEG":
                raise UnreadableError(path, "JPEG changes a mask's values. Save it as PNG or TIFF.")
            if len(image.getbands()) == 1:
                return np.asarray(image)
            colours = np.asarray(image.convert("RGBA"))
    except OSError as error:
        raise UnreadableError(path, f"it is damaged or cut short ({error}).") from error
    packed = colours[..., :3] @ np.array([1 << 16, 1 << 8, 1], np.int32)
    # Where the background is transparent, black is a colour like any other.
    return np.where(colours[..., 3] > 0, packed + (not colours[..., 3].all()), 0)


def _labels(source: Path, values: np.ndarray, name: str) -> list[Label]:
    from scipy import ndimage

    marked = values != _background(values)
    distinct, numbers = np.unique(values[marked], return_inverse=True)
    objects = np.zeros(values.shape, np.int32)
    objects[marked] = numbers + 1
    if len(distinct) == 1:
        objects, _ = ndimage.label(marked, np.ones((3, 3)))
    found = [
        outlines.from_mask(objects[rows, columns] == number, (columns.start, rows.start))
        for number, (rows, columns) in enumerate(ndimage.find_objects(objects), 1)
    ]
    if 2 * sum(map(_is_scattered, found)) > len(found):
        raise UnreadableError(
            source,
            "its values each cover several distant objects, like classes or smoothed edges. Give each object "
            "its own value, or give each class a black and white mask in masks/CLASS.",
        )
    return [Label(name, (), outline) for outline in found]


def _background(values: np.ndarray) -> float:
    """Zero, unless another value fills most of both the edge and the picture, as white paper does."""
    edge = np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
    distinct, counts = np.unique(edge, return_counts=True)
    commonest = distinct[counts.argmax()]
    return commonest if counts.max() > 0.7 * len(edge) and (values == commonest).mean() > 0.5 else 0


def _is_scattered(outline: Outline) -> bool:
    whole, *parts = geometry.areas(np.array([outlines.bounds(o) for o in (outline, *([part] for part in outline))]))
    return bool(max(parts) < whole / 4)
