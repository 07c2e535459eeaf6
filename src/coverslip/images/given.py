"""A case from whatever a Python program gives: a path, an array, a PIL image, or a list of those."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from coverslip.core.errors import CoverslipError
from coverslip.files.reading import printable
from coverslip.images.case import Case, open_case
from coverslip.images.sources import FileSource, MemorySource, Source

GivenImage = str | os.PathLike[str] | np.ndarray | Image.Image
Given = GivenImage | Sequence[GivenImage]

_UNNAMED = "images"  # the name of a case that has no folder


def case_from(given: Given, subfolders: bool = False) -> Case:
    if isinstance(given, str | os.PathLike):
        return open_case(Path(given), subfolders)
    items = list(given) if isinstance(given, Sequence) and not isinstance(given, bytes) else [given]
    if not items:
        raise CoverslipError("The list of images is empty.")
    paths = [Path(item).absolute() for item in items if isinstance(item, str | os.PathLike)]
    if missing := [path for path in paths if not path.is_file()]:
        raise CoverslipError(f"{missing[0]} is not a file. A list holds the photographs of one specimen.")
    if len(items) == len(paths) == 1:
        return open_case(paths[0])
    folder = Path(os.path.commonpath([path.parent for path in paths])) if paths else None
    sources = [_source(item, number, folder) for number, item in enumerate(items, 1)]
    return Case(printable(folder.name) if folder else _UNNAMED, sources, [], folder=folder)


def _source(item: object, number: int, folder: Path | None) -> Source:
    if isinstance(item, str | os.PathLike) and folder:
        path = Path(item).absolute()
        return FileSource(printable(path.relative_to(folder).as_posix()), path)
    if isinstance(item, np.ndarray | Image.Image):
        return MemorySource.of(f"image {number}", item)
    raise CoverslipError(
        f"Image {number} is of the type {type(item).__name__}. Give a path, a NumPy array, a PIL image, "
        "or a list of those."
    )
