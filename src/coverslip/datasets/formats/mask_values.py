"""The values in a mask's file, and the tables that name them."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.datasets.labels import IGNORE
from coverslip.files.reading import read_text
from coverslip.files.tables import number, open_table
from coverslip.images.photo import read_headers

COLOUR = 1 << 24  # added to a colour's 0xRRGGBB, to tell it from a grey value
VOID = (255, 65535, -1, COLOUR + 0xE0E0C0)  # the last is how VOC shows its 255
TABLES = ("labelmap.txt", "label_colors.txt", "_classes.csv", "class_dict.csv")
LISTS = ("class_names.txt", "label_names.txt", "classes.txt", "labels.txt")
_LINES = (
    re.compile(r"(?P<name>[^:]+):\s*(?P<colour>\d+\s*,\s*\d+\s*,\s*\d+)?\s*(:.*)?"),  # CVAT's labelmap.txt
    re.compile(r"(?P<colour>\d+\s+\d+\s+\d+)\s+(?P<name>.+)"),  # CamVid's
    re.compile(r"(?P<value>\d{1,9})\s*[:,;=\s]\s*(?P<name>\D.*)"),
)
_HEADINGS = {
    "value": ("pixelvalue", "value", "id", "index", "classid"),
    "name": ("class", "name", "classname", "label"),
    "r": ("r", "red"),
    "g": ("g", "green"),
    "b": ("b", "blue"),
}


@dataclass(frozen=True, eq=False)
class Mask:
    values: np.ndarray  # one number a pixel
    colours: dict[int, int] = field(default_factory=dict)  # of the values, if the file has a palette


@dataclass(frozen=True)
class Names:
    """What a table calls the values of masks."""

    path: Path
    by_value: dict[int, str]  # also by colour
    by_position: list[str]  # for a table that gives no numbers


def read_mask(path: Path, lossy_too: bool = False) -> Mask:
    if len(read_headers(path)) > 1:
        raise UnreadableError(path, "a mask must have one page.")
    try:
        if path.suffix.lower() in (".tif", ".tiff"):
            import tifffile

            if (values := tifffile.imread(path).squeeze()).ndim == 2:  # Pillow cannot open 64-bit values
                return Mask(_as_numbers(values))
        with Image.open(path) as image:
            if image.format == "JPEG" and not lossy_too:
                raise UnreadableError(path, "JPEG changes a mask's values. Save it as PNG or TIFF.")
            if len(image.getbands()) > 1:
                return Mask(_packed(np.asarray(image.convert("RGBA"))))
            palette = np.reshape(image.getpalette() or [], (-1, 3)).tolist()
            return Mask(_as_numbers(np.asarray(image)), {i: _colour(*rgb) for i, rgb in enumerate(palette)})
    except (OSError, ValueError, RuntimeError) as error:
        raise UnreadableError(path, f"it is damaged or cut short ({error}).") from error


def _as_numbers(values: np.ndarray) -> np.ndarray:
    return values.astype(np.uint8) if values.dtype == bool else np.nan_to_num(values)


def _colour(red: int, green: int, blue: int) -> int:
    return red if red == green == blue else COLOUR + (red << 16 | green << 8 | blue)


def _packed(pixels: np.ndarray) -> np.ndarray:
    red, green, blue, alpha = np.moveaxis(pixels.astype(np.int32), 2, 0)
    values = np.where((red == green) & (green == blue), red, COLOUR + (red << 16 | green << 8 | blue))
    if not alpha.all():  # where the background is transparent, black is a colour like any other
        values = np.where(alpha > 0, np.where(values == 0, COLOUR, values), 0)
    return values


def is_smoothed(values: np.ndarray) -> bool:
    """Smoothing puts a pixel of a value of its own wherever two values meet. Noise does so everywhere."""
    changes = values[:, 1:] != values[:, :-1]
    return bool((changes[:, 1:] & changes[:, :-1]).sum() > changes.sum() / 3)


def read_names(path: Path) -> Names:
    return _from_table(path) if path.suffix.lower() == ".csv" else _from_lines(path)


def _from_table(path: Path) -> Names:
    if not (table := open_table(path, _HEADINGS, [{"value", "name"}, {"name", "r", "g", "b"}])):
        raise CoverslipError(f"{path} needs a header with the columns value and class, or class, r, g and b.")
    by_value = {}
    for line, row in table.rows():
        try:
            if "value" in row:
                by_value[int(number(row["value"]))] = row["name"]
            if row.keys() >= set("rgb"):
                by_value[_colour(*(int(number(row[channel])) for channel in "rgb"))] = row["name"]
        except (ValueError, OverflowError) as error:
            raise CoverslipError(f"{path}, line {line}, has no whole number for its class. Mend it.") from error
    return Names(path, {value: name for value, name in by_value.items() if name}, [])


def _from_lines(path: Path) -> Names:
    lines = [line.strip() for line in read_text(path).splitlines()]
    lines = [line for line in lines if line and not line.startswith("#") and line != IGNORE]
    pattern = next((pattern for pattern in _LINES if any(map(pattern.fullmatch, lines))), None)
    if pattern is None:
        return Names(path, {}, lines)
    by_value = {}
    by_position = []
    for line in lines:
        if not (found := pattern.fullmatch(line)):
            raise CoverslipError(f'{path} has the line "{line[:60]}", which is unlike its others. Mend or remove it.')
        parts = found.groupdict()
        if "value" in parts:
            by_value[int(parts["value"])] = parts["name"]
            continue
        by_position.append(parts["name"])
        if parts["colour"]:
            by_value[_colour(*map(int, re.findall(r"\d+", parts["colour"])))] = parts["name"]
    return Names(path, by_value, by_position)
