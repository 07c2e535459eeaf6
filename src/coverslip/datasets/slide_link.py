"""How a report finds its slide again. The slide is too large to be copied into it."""

import functools
import glob
import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.files.reading import read_bytes
from coverslip.images.photo import plain_slide
from coverslip.images.slide import Slide, fingerprint, is_slide, open_slide

SLIDE_LINK = ".slide"  # apart from result.json, which is passed on, because a folder's name can name a patient
_opening = threading.Lock()  # or each of a viewer's first requests would decode a plain image


def write_link(slide: Slide, folder: Path) -> None:
    (folder / SLIDE_LINK).write_text(json.dumps(str(slide.path.absolute())))


def linked_slide(folder: Path, name: str, wanted: str) -> Slide:
    """The slide whose fingerprint is `wanted`: where it was analysed, or else in or beside the report's folder.

    Ask again for each use. That is quick, and a `Slide` that is kept would read whatever file took its place.
    """
    for path in _places(folder, name):
        with suppress(OSError), _opening:
            if path.is_file() and _fingerprint(path, stamp := _stamp(path)) == wanted:
                return _opened(path, stamp)
    raise CoverslipError(
        f"The slide {name} has been moved or changed. Put it in the folder {folder.name}, or beside it."
    )


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@functools.lru_cache(64)
def _fingerprint(path: Path, _: tuple[int, ...]) -> str:
    return fingerprint(path)


@functools.lru_cache(2)  # a plain image is held whole
def _opened(path: Path, _: tuple[int, ...]) -> Slide:
    return open_slide(path) if is_slide(path) else plain_slide(path)


def _places(folder: Path, name: str) -> Iterator[Path]:
    with suppress(UnreadableError, ValueError, TypeError):  # a hidden file is often lost when a folder is copied
        yield Path(json.loads(read_bytes(folder / SLIDE_LINK)))
    pattern = glob.escape(Path(name).name)
    yield from (*folder.glob(pattern), *folder.parent.glob(pattern), *folder.glob(f"*/{pattern}"))
