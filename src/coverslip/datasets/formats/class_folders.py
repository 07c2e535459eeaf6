"""Whole images, in one folder per class."""

import re
from pathlib import Path

from coverslip.core.errors import CoverslipError
from coverslip.datasets.collector import Collector
from coverslip.datasets.folder import ROLE_FOLDERS, Folder, split_named

_SIPAKMED_CELL = re.compile(r"(\d{3})_\d{2}")  # field, then cell
_PATIENT = re.compile(r"(patient|paziente|paciente|subject|case|caso|slide|specimen|sample)[ _#-]*\d", re.IGNORECASE)


def sources(folder: Folder) -> list[Path]:
    return list(_classes(folder))


def read(sources: list[Path], collector: Collector) -> None:
    cut_from_fields = all(_SIPAKMED_CELL.fullmatch(image.stem) for image in sources)
    for image, name in _classes(collector.folder).items():
        group = f"{name}/{image.stem[:3]}" if cut_from_fields else None
        collector.add(image, image, group=group, tags=[name])


def refuse_patients(folder: Folder) -> None:
    names = list(dict.fromkeys(_classes(folder).values()))
    if 2 * sum(bool(_PATIENT.match(name)) for name in names) > len(names):
        raise CoverslipError(
            f"{folder.root} has no label files, and its folders ({', '.join(names[:3])}) look like patients and not "
            "like classes. Add the labels, or give --format folders if each folder is a class."
        )


def _classes(folder: Folder) -> dict[Path, str]:
    """Each image's class is its first folder that not all images share, and that names no split."""
    paths = {image: names for image in folder.images if (names := _folders_of(image, folder))}
    for depth in range(min(map(len, paths.values()), default=0)):
        classes = {image: names[depth] for image, names in paths.items()}
        if len(set(classes.values())) > 1:
            return classes
    return {}


def _folders_of(image: Path, folder: Folder) -> list[str]:
    names = (name for name in folder.parts(image)[:-1] if name.strip() and name.lower() not in ROLE_FOLDERS)
    return [name for name in names if not split_named([name])]
