"""How a case finds its photographs or its slide again. They are known by their content, and are never copied in."""

import functools
import glob
import json
import os
import threading
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from coverslip.cases.layout import SOURCE, Stamp, stamp
from coverslip.cases.migration import slide_folders
from coverslip.core.errors import CoverslipError
from coverslip.core.field import Field
from coverslip.files.output import sha256
from coverslip.files.reading import read_json
from coverslip.images.photo import is_image, plain_slide
from coverslip.images.slide import Slide, fingerprint, is_slide, open_slide

_opening = threading.Lock()  # or each of a viewer's first requests would decode a plain image


def write_source(source: Path, folder: Path, scratch: Path) -> None:
    """Record the folder that holds the files of the case in `folder`. The relative path outlives a move of both."""
    home = source.resolve() if source.is_dir() else source.absolute().parent.resolve()
    places = [str(home)]
    with suppress(ValueError):  # on another drive
        places.append(os.path.relpath(home, folder.resolve()))
    (scratch / SOURCE).write_text(json.dumps(places))


def find_photograph(folder: Path, field: Field, names: Collection[str]) -> Path | None:
    """The file that `field` was read from, wherever it lies unchanged. `names` are those of all the case's files."""
    homes = _homes(folder)
    for candidates in _named(field.file, homes), _renamed(field.file, homes[:-1], names):
        for path in candidates:
            with suppress(OSError):
                if path.is_file() and checksum_of(path) == field.checksum:
                    return path
    return None


def checksum_of(path: Path) -> str:
    """A file is read again only once it has changed."""
    return _checksum(path, stamp(path))


def find_slide(folder: Path, name: str, wanted: str) -> Slide:
    """The slide whose fingerprint is `wanted`: where it was analysed, or else in or beside the case's folder.

    Ask again for each use. That is quick, and a `Slide` that is kept would read whatever file took its place.
    """
    for path in _named(name, [*slide_folders(folder), *_homes(folder)]):
        with suppress(OSError), _opening:
            if path.is_file() and _fingerprint(path, stamp(path)) == wanted:
                return _opened(path, stamp(path))
    raise CoverslipError(
        f"The slide {name} has been moved or changed. Put it in the folder {folder.name}, or beside it."
    )


def _homes(folder: Path) -> list[Path]:
    """Where the case was analysed from, its own folder, and last the folder around that."""
    recorded = []
    with suppress(CoverslipError, TypeError):  # a hidden file is often lost when a folder is copied
        recorded = [folder / place for place in read_json(folder / SOURCE)]
    return [*dict.fromkeys(path.resolve() for path in [*recorded, folder]), folder.resolve().parent]


def _named(file: str, homes: list[Path]) -> Iterator[Path]:
    name = Path(file).name
    for home in homes:
        yield home / file
        yield home / name
    for home in homes[:-1]:
        yield from home.glob(f"*/{glob.escape(name)}")


def _renamed(file: str, homes: list[Path], names: Collection[str]) -> Iterator[Path]:
    """Files of the same type that the case does not know by their names."""
    for home in homes:
        for path in home.glob(f"[!.]*{glob.escape(Path(file).suffix)}"):
            if path.name not in names and is_image(path):
                yield path


@functools.lru_cache(20_000)
def _checksum(path: Path, _: Stamp) -> str:
    return sha256(path)


@functools.lru_cache(64)
def _fingerprint(path: Path, _: Stamp) -> str:
    return fingerprint(path)


@functools.lru_cache(2)  # a plain image is held whole
def _opened(path: Path, _: Stamp) -> Slide:
    return open_slide(path) if is_slide(path) else plain_slide(path)
