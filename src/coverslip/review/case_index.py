"""What the worklist knows of each case. A case is read again only once its files have changed.

`.worklist.sqlite` keeps that between starts. It holds nothing that the cases do not, so it can be deleted.
"""

import os
import sqlite3
import threading
import time
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

import coverslip
from coverslip.cases.layout import RESULT, REVIEW, SIGNED, stamp
from coverslip.core.details import comparable
from coverslip.files.reading import natural_order
from coverslip.review.served_folder import ServedFolder

INDEX = ".worklist.sqlite"
_TURN_SECONDS = 1
_SEARCHED = ("id", "name", "status", "headline", "assay", "specimen", "model", "date", "signer")


@dataclass(frozen=True)
class Entry:
    row: dict[str, Any]  # as the page is sent it
    photographs: str = ""  # the start of each one's checksum, or a slide's fingerprint, between spaces
    signed_patient: str = ""  # the `comparable` patient ID of its last signed version
    stamps: str = field(default="", compare=False)

    @property
    def is_analysed(self) -> bool:
        return "priority" in self.row

    @cached_property
    def details(self) -> dict[str, str]:
        return {name: comparable(value) for name, value in self.row.get("details", {}).items()}

    @cached_property
    def text(self) -> str:
        return searchable(" ".join([*(self.row.get(key, "") for key in _SEARCHED), *self.details.values()]))

    @cached_property
    def name_order(self) -> list[Any]:
        return natural_order(self.row["name"])


def searchable(text: str) -> str:
    """Without case and accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return letters if letters.isascii() else "".join(each for each in letters if not unicodedata.combining(each))


class CaseIndex:
    def __init__(self, served: ServedFolder, read: Callable[[Path], Entry]) -> None:
        """`read` gives an entry with an empty row for a folder that holds no case."""
        self._served = served
        self._read = read
        self._lock = threading.Lock()
        self._stale: list[tuple[str, str]] = []  # the stamps and names of the folders to read, the newest last

    @property
    def unread(self) -> int:
        return len(self._stale)

    @property
    def entries(self) -> list[Entry]:
        """As of the last scan."""
        return [entry for entry in self._known.copy().values() if entry.row]

    def all_entries(self) -> list[Entry]:
        self.scan()
        while self._stale:  # in turns, so that a page of the list need not wait for all
            self._read_some()
        return self.entries

    def scan(self) -> None:
        """Finds what has changed, and reads as much of it as one turn allows."""
        with self._lock:
            known = self._known
            stamps = {name: _stamps(path) for name, path in self._served.paths().items()}
            gone = known.keys() - stamps.keys()
            for name in gone:
                del known[name]
            self._store({}, gone)
            self._stale = sorted(
                (now, name) for name, now in stamps.items() if name not in known or known[name].stamps != now
            )
        self._read_some()

    def _read_some(self) -> None:
        with self._lock:
            read = {}
            deadline = time.monotonic() + _TURN_SECONDS
            while self._stale and time.monotonic() < deadline:
                stamps, name = self._stale[-1]
                entry = self._read(self._served.path_of(name))
                self._known[name] = read[name] = replace(entry, stamps=stamps)
                self._stale.pop()
            self._store({name: entry for name, entry in read.items() if entry.is_analysed}, set())

    @cached_property
    def _known(self) -> dict[str, Entry]:
        known = {}
        if (self._served.root / INDEX).exists():
            with suppress(sqlite3.Error, ValueError, TypeError), self._connected() as db:
                rows = db.execute("SELECT name, entry FROM cases WHERE version = ?", [coverslip.__version__])
                known = {name: Entry(*from_json(entry)) for name, entry in rows}
        return known

    def _store(self, entries: Mapping[str, Entry], gone: set[str]) -> None:
        """Where it cannot be stored, the next start only takes longer."""
        if not (entries or gone):
            return
        rows = [
            (name, coverslip.__version__, to_json([entry.row, entry.photographs, entry.signed_patient, entry.stamps]))
            for name, entry in entries.items()
        ]
        with suppress(sqlite3.Error), self._connected() as db:
            db.executemany("DELETE FROM cases WHERE name = ?", [[name] for name in gone])
            db.executemany("REPLACE INTO cases VALUES (?, ?, ?)", rows)
            db.commit()

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        path = self._served.root / INDEX
        if path.is_symlink():
            path.unlink()
        try:
            with closing(sqlite3.connect(path)) as db:
                db.execute("PRAGMA journal_mode = MEMORY")
                db.execute("PRAGMA synchronous = OFF")
                db.execute("PRAGMA secure_delete = ON")  # a deleted case's patient must not linger here
                db.execute("CREATE TABLE IF NOT EXISTS cases (name TEXT PRIMARY KEY, version TEXT, entry BLOB)")
                yield db
        except sqlite3.Error:
            with suppress(OSError):  # so that a damaged one is begun anew
                path.unlink()
            raise


def _stamps(folder: str) -> str:
    """It starts with the time of the folder's last change. Paths are text here, which is twice as quick."""
    _, _, changed, _ = stamp(folder) or (0, 0, 0, 0)
    return f"{changed:020}{[stamp(f'{folder}{os.sep}{name}') for name in (RESULT, REVIEW, SIGNED)]}"
