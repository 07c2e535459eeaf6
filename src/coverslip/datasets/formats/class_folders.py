"""Whole images, in one folder per class."""

import re
from pathlib import Path

from coverslip.datasets.collector import Collector
from coverslip.datasets.folder import ROLE_FOLDERS, Folder, split_named

_SIPAKMED_CELL = re.compile(r"(\d{3})_\d{2}")  # field, then cell


def sources(folder: Folder) -> list[Path]:
    if folder.mentioning((".xml",), b"<annotations"):  # CVAT's own format: the folders are not classes
        return []
    classes = {image: _class_of(image, folder) for image in folder.images}
    return [image for image, name in classes.items() if name] if len(set(classes.values()) - {None}) > 1 else []


def read(sources: list[Path], collector: Collector) -> None:
    cut_from_fields = all(_SIPAKMED_CELL.fullmatch(image.stem) for image in sources)
    for image in sources:
        name = _class_of(image, collector.folder)
        group = f"{name}/{image.stem[:3]}" if cut_from_fields else None
        collector.add(image, image, group=group, whole_image=name)


def _class_of(image: Path, folder: Folder) -> str | None:
    """The first folder on the way to the image that is not a split."""
    names = (name for name in folder.parts(image)[:-1] if name.strip() and name.lower() not in ROLE_FOLDERS)
    return next((name for name in names if not split_named([name])), None)
