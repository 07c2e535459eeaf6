"""Photographs on their way into a case. Those of an analysed case wait apart, until it has been mended."""

import itertools
from pathlib import Path

from coverslip.cases.layout import ALL, INCOMING, is_case
from coverslip.files.reading import visible_files


def place_for(folder: Path, name: str) -> Path:
    """Where to write one more photograph of the case in `folder`. Two cameras may both have an IMG_1.jpg."""
    home = folder / INCOMING if is_case(folder) else folder
    home.mkdir(exist_ok=True)
    return home / free_name(name, home, folder)


def waiting(folder: Path) -> list[Path]:
    return list(visible_files(folder / INCOMING))


def free_name(name: str, *folders: Path) -> str:
    """`name`, or else that with a number, so that none of `folders` has it."""
    path = Path(name)
    numbered = (f"{path.stem} ({number}){path.suffix}" for number in itertools.count(2))
    free = (each for each in itertools.chain([name], numbered) if each not in ALL)
    return next(each for each in free if not any((folder / each).exists() for folder in folders))
