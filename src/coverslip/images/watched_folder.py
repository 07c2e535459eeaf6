"""The folder that a camera's own software saves to. Its files are only ever read."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.images.photo import SUFFIXES, read_headers, read_photo

_QUIET_SECONDS = 0.1  # for which a file that decodes must have stayed as it is
_ROOMY_SECONDS = 2  # the same for one that ends in zeros, which may be room that is not yet filled
_PATIENCE_SECONDS = 15  # after which one that does not decode is taken for damaged
_ZEROS = bytes(256)
_MOST_BYTES = 500 * 10**6

Stamp = tuple[int, int]  # a file's size, and the time of its last change in nanoseconds


@dataclass(frozen=True)
class Arrival:
    path: Path
    content: bytes


class WatchedFolder:
    """Files that are there at the start are other patients', unless they are asked for with `include`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._done = dict(self._listed())
        self._changing: dict[Path, tuple[Stamp, float]] = {}  # each with the time since which it has been so
        self._passed_over: set[Path] = set()

    @property
    def waiting(self) -> list[Path]:
        """Photographs that are still being written."""
        return list(self._changing)

    @property
    def passed_over(self) -> list[Path]:
        """New files that are no photographs, nor lie beside one of their name, as a camera's raw file or notes do."""
        if not self._passed_over:  # the folder may hold years of photographs
            return []
        stems = {path.parent / path.name.partition(".")[0] for path in self._done if _is_photograph(path)}
        return sorted(path for path in self._passed_over if path.parent / path.name.partition(".")[0] not in stems)

    def changed_since(self, nanoseconds: int) -> list[Path]:
        """Of the photographs that are not waited for, the oldest first."""
        recent = [path for path, (_, changed) in self._done.items() if changed >= nanoseconds and _is_photograph(path)]
        return sorted(recent, key=lambda path: self._done[path][1])

    def include(self, paths: Iterable[Path]) -> None:
        for path in paths:
            self._done.pop(path, None)

    def arrivals(self) -> Iterator[Arrival]:
        """The photographs that have become whole, the oldest first. One is done once the next is asked for."""
        now = monotonic()
        listed = dict(self._listed())
        new = {path: stamp for path, stamp in listed.items() if self._done.get(path) != stamp}
        self._passed_over = {path for path in new if not _is_photograph(path) or new[path][0] > _MOST_BYTES}
        earlier = self._changing
        self._changing = {}
        for path in sorted(new.keys() - self._passed_over, key=lambda path: (new[path][1], path)):
            unchanged = path in earlier and earlier[path][0] == new[path]
            self._changing[path] = earlier[path] if unchanged else (new[path], now)
        for path, (stamp, since) in list(self._changing.items()):
            if (content := _whole(path, stamp, now - since)) is not None:
                yield Arrival(path, content)
                self._done[path] = stamp
                del self._changing[path]

    def _listed(self) -> Iterator[tuple[Path, Stamp]]:
        """With its subfolders, since some cameras make one for each day."""
        if not self.folder.is_dir():
            raise CoverslipError(f"The camera's folder {self.folder} cannot be found.")
        for parent, folders, names in os.walk(self.folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for path in (Path(parent, name) for name in names if not name.startswith((".", "Thumbs.db"))):
                with suppress(OSError):  # it was renamed meanwhile
                    yield path, _stamp(path)


def is_completion(content: bytes, earlier: bytes) -> bool:
    """Whether a file has only been written further, and not replaced by another photograph."""
    return content.startswith(earlier.rstrip(b"\0"))


def _is_photograph(path: Path) -> bool:
    """By its name alone: a file that is being written often has another ending until it is whole."""
    return path.suffix.lower() in SUFFIXES


def _stamp(path: Path) -> Stamp:
    status = path.stat()
    return status.st_size, max(status.st_mtime_ns, status.st_ctime_ns)


def _whole(path: Path, stamp: Stamp, quiet_seconds: float) -> bytes | None:
    """None while it may still be written to."""
    if quiet_seconds < _QUIET_SECONDS:
        return None
    try:
        content = path.read_bytes()
        if content.endswith(_ZEROS) and quiet_seconds < _ROOMY_SECONDS:
            return None
        if quiet_seconds < _PATIENCE_SECONDS:
            read_photo(path, read_headers(path)[-1], enough_pixels=1)
        return content if _stamp(path) == stamp else None
    except (OSError, UnreadableError):  # Windows lets nobody read a file that is open for writing
        return None
