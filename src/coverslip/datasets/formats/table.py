"""CSV files of points or boxes, one row per object."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from coverslip.core import geometry
from coverslip.core.details import comparable
from coverslip.core.errors import CoverslipError
from coverslip.datasets import groups
from coverslip.datasets.collector import Collector
from coverslip.datasets.finder import ImageFinder
from coverslip.datasets.folder import Folder, split_named
from coverslip.datasets.labels import UNNAMED, Label
from coverslip.datasets.placing import Canvas
from coverslip.files.tables import Table, number, open_table
from coverslip.images.photo import Header

CLASS_HEADINGS = ("class", "label", "classname", "bethesdasystem", "celltype", "category", "classification", "type")
SPLIT_HEADINGS = ("split", "set", "subset")
_HEADINGS = {
    "file": groups.FILE_HEADINGS,
    "class": CLASS_HEADINGS,
    "name": ("name",),  # the class, unless another column might be
    "group": groups.GROUP_HEADINGS,
    "split": SPLIT_HEADINGS,
    "x0": ("xmin", "x0", "bx"),
    "y0": ("ymin", "y0", "by"),
    "x1": ("xmax", "right"),
    "y1": ("ymax", "bottom"),
    "xa": ("x1",),  # the first corner beside x2, the second beside x0
    "ya": ("y1",),
    "xb": ("x2",),
    "yb": ("y2",),
    "x": ("x", "left", "bboxx"),
    "y": ("y", "top", "bboxy"),
    "cx": ("cx", "centerx", "centrex", "xcenter", "xcentre", "centroidx", "nucleusx"),
    "cy": ("cy", "centery", "centrey", "ycenter", "ycentre", "centroidy", "nucleusy"),
    "difficult": ("difficult", "iscrowd", "ignore"),
    "width": ("w", "bboxwidth", "boxwidth", "width"),
    "height": ("h", "bboxheight", "boxheight", "height"),
}
# The ways to give a place, in order of preference.
_SHAPES = (
    ("x0", "y0", "x1", "y1"),
    ("x0", "y0", "xa", "ya"),
    ("xa", "ya", "xb", "yb"),
    ("x", "y", "x1", "y1"),
    ("x0", "y0", "width", "height"),
    ("x", "y", "width", "height"),
    ("cx", "cy", "width", "height"),
    ("cx", "cy"),
    ("x", "y"),
)


def sources(folder: Folder) -> list[Path]:
    tables = [path for path in folder.ending(".csv", ".tsv") if path.name.lower() != groups.FILE_NAME]
    images = ImageFinder(folder)
    return tables if any(_open(path, images) for path in tables) else []


def read(sources: list[Path], collector: Collector) -> None:
    for source in sources:
        if table := _open(source, collector.images):
            _read_table(table, collector)
        else:
            columns = "file, class, and either x, y or xmin, ymin, xmax, ymax"
            collector.problem(source, f"It has no header that names the columns {columns}, and was left out.")


def _open(path: Path, images: ImageFinder) -> Table | None:
    """A table that is named like an image needs no column of files."""
    needed = set() if _own_image(path, images) else {"file"}
    return open_table(path, _HEADINGS, [{*needed, *shape} for shape in _SHAPES])


def _own_image(path: Path, images: ImageFinder) -> Path | None:
    return images.named_like(path, path.stem.removesuffix("-points"))  # as QuPath names its points


def _read_table(table: Table, collector: Collector) -> None:
    source = table.path
    shape = next(shape for shape in _SHAPES if set(shape) <= table.columns.keys())
    if "class" not in table.columns and table.unknown:
        raise CoverslipError(
            f'{source} has no column "class". Rename the one that is ({", ".join(table.unknown)}), or add one.'
        )
    table.check_decimal_marks(shape)

    by_image: dict[tuple[str, str | None], list[Label]] = defaultdict(list)
    first_rows: dict[str, dict[str, str]] = {}
    file_split = collector.folder.split_of_listing(source)
    own_image = None if "file" in table.columns else _own_image(source, collector.images)
    if own_image:
        by_image[own_image.name, file_split] = []
    for line, row in table.rows():
        with collector.reading(source, f"Line {line}"):
            split = split_named([row.get("split", "")]) or file_split
            if row.get("split") and not split:
                raise ValueError(f'"{row["split"]}" is not train, valid or test')
            if own_image:
                row["file"] = own_image.name
            if not row["file"]:
                raise ValueError("it names no image")
            name = row.get("class", row.get("name", UNNAMED))
            placed = name not in ("", UNNAMED) or any(row[column] for column in shape)  # else a negative
            is_ignored = row.get("difficult", "").lower() in ("1", "true")
            labels = [Label(name, _place(row, shape)).ignored_if(is_ignored)] if placed else []
            by_image[row["file"], split] += labels
            first_rows.setdefault(row["file"], row)
    if 0 < max((max(label.box) for labels in by_image.values() for label in labels), default=0) <= 1.01:
        raise CoverslipError(f"{source} gives coordinates from 0 to 1. Give them in pixels.")

    for (name, split), labels in by_image.items():
        if not (image := own_image or collector.images.referred_to(source, name, split)):
            collector.missing_image(source, name)
        elif header := collector.header(image):
            first_row = first_rows.get(name, {})
            labels, size = _with_image_size(labels, first_row, shape, header)
            group = comparable(first_row.get("group", "")) or None
            collector.add(image, source, labels, Canvas(size), split=split, group=group)


def _place(row: dict[str, str], shape: tuple[str, ...]) -> tuple[float, ...]:
    values = tuple(number(row[column]) for column in shape)
    if "width" not in shape:
        return values
    x, y, width, height = values
    if "cx" in shape:
        x -= width / 2
        y -= height / 2
    return x, y, x + width, y + height


def _with_image_size(
    labels: list[Label], row: dict[str, str], shape: tuple[str, ...], header: Header
) -> tuple[list[Label], tuple[float, float] | None]:
    """Width and height are the image's beside corners, and beside x and y if no box could be so large."""
    if not (row.get("width", "").isdecimal() and row.get("height", "").isdecimal()):
        return labels, None
    size = float(row["width"]), float(row["height"])
    if "width" not in shape:
        return labels, size
    boxes = np.array([label.box for label in labels]).reshape(-1, 4)
    overflows = (boxes != geometry.clip(boxes, header.width, header.height)).any()
    large = size[0] * size[1] > header.width * header.height / 5
    if not (large and overflows and np.allclose(geometry.sizes(boxes), size)):
        return labels, None
    points = geometry.centers(boxes) if "cx" in shape else boxes[:, :2]
    return [replace(label, box=tuple(point)) for label, point in zip(labels, points, strict=True)], size
