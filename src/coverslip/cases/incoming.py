"""Photographs on their way into a case. Those of an analysed case wait apart, until it has been mended."""

import itertools
import re
from collections.abc import Container
from pathlib import Path

from coverslip.cases.layout import ALL, INCOMING, REMOVED, is_case
from coverslip.files.reading import visible_files


def place_for(folder: Path, name: str) -> Path:
    """Where to write one more photograph of the case in `folder`."""
    home = folder / INCOMING if is_case(folder) else folder
    home.mkdir(exist_ok=True)
    return home / free_name(name, home)


def waiting(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder / INCOMING) if not path.is_symlink()]


def set_aside(folder: Path) -> None:
    """The photographs that wait are not to be added after all. They may be the only copies."""
    for path in waiting(folder):
        (folder / REMOVED).mkdir(exist_ok=True)
        path.rename(folder / REMOVED / free_name(path.name, folder / REMOVED))


def free_name(name: str, folder: Path, taken: Container[str] = ()) -> str:
    """`name`, or else that with a number, since two cameras may both have an IMG_1.jpg."""
    stem = re.sub(r"\.[A-Za-z]\w{1,4}$", "", name)
    numbered = (f"{stem} ({number}){name.removeprefix(stem)}" for number in itertools.count(2))
    names = itertools.chain([name], numbered)
    return next(each for each in names if not (each in ALL or each in taken or (folder / each).exists()))
