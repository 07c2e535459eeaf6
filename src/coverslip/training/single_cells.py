"""Tight crops of single cells, as other labs publish them, made ready to be pasted into training images."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from coverslip.assays.assay import Assay, class_key
from coverslip.core.errors import CoverslipError
from coverslip.datasets.reading import read_dataset
from coverslip.images.photo import read_photo

_FEATHER = 5  # pixels over which a crop's edge fades
_NUCLEUS = 4  # the deviation, in pixels, of the blur under which a nucleus is the darkest spot


@dataclass(frozen=True, eq=False)
class SingleCell:
    pixels: np.ndarray  # RGBA
    nucleus: np.ndarray  # x, y
    classes: np.ndarray  # which of the assay's it may have


def read_single_cells(folder: Path, assay: Assay, zoom: float) -> list[SingleCell]:
    """`folder` has a folder for each class or group of the assay, with crops at the training images' scale."""
    members = {class_key(group): names for groups in assay.groupings.values() for group, names in groups.items()}
    members |= {spelling: [name] for spelling, name in assay.spellings.items() if name}
    cells = []
    for sample in read_dataset(folder, "folders").samples:
        if not sample.label or class_key(sample.label) not in members:
            raise CoverslipError(
                f"{sample.path} is not in a folder that is named for a class or a group of the assay. "
                f"Single cells need one folder for each, such as {folder / assay.class_names[0]}."
            )
        pixels = read_photo(sample.path, sample.header).pixels
        size = np.maximum(np.rint(zoom * np.array(pixels.shape[1::-1])), 1).astype(int)
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        classes = np.isin(assay.class_names, members[class_key(sample.label)])
        cells.append(SingleCell(np.dstack([pixels, _opacity(*size)]), _nucleus(pixels), classes))
    return cells


def _opacity(width: int, height: int) -> np.ndarray:
    across, down = (np.minimum(np.arange(length), np.arange(length)[::-1]) for length in (width, height))
    return (255 * np.minimum(np.minimum(across, down[:, None]) / _FEATHER, 1)).astype(np.uint8)


def _nucleus(pixels: np.ndarray) -> np.ndarray:
    """The darkest spot, with the middle favoured."""
    height, width = pixels.shape[:2]
    light = cv2.GaussianBlur(pixels.mean(axis=2), (0, 0), _NUCLEUS)
    central = np.exp(-(np.linspace(-1, 1, height)[:, None] ** 2) - np.linspace(-1, 1, width) ** 2)
    row, column = divmod(int(((light.max() - light + 1) * central).argmax()), width)
    return np.array([column, row]) + 0.5
