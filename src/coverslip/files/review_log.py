"""`review.sqlite`: a case's corrections, every edit that led to them, and its signatures.

Each edit is one transaction, and is on the disk before it is acknowledged.
"""

import datetime
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from coverslip.core.errors import CoverslipError

REVIEW = "review.sqlite"
FORMAT = 1
_TABLES = (
    "CREATE TABLE result (sha256 TEXT NOT NULL)",
    "CREATE TABLE corrections (key TEXT PRIMARY KEY, value TEXT NOT NULL, revision INTEGER NOT NULL)",
    # `kind` is edit, undo or redo. `state` is of an edit: done, undone, or dropped once it cannot be redone.
    "CREATE TABLE edits (revision INTEGER PRIMARY KEY, time TEXT, kind TEXT, state TEXT, before TEXT, after TEXT)",
    "CREATE INDEX by_state ON edits (state)",
    "CREATE TABLE signatures (number INTEGER PRIMARY KEY, revision INTEGER, time TEXT, name TEXT, comment TEXT)",
    f"PRAGMA user_version = {FORMAT}",
)

Changes = Mapping[str, Any]  # values by key. None takes a correction back.


class ConflictError(CoverslipError):
    """An edit was made on a view of the case that another edit had outdated."""


class ReplacedError(CoverslipError):
    """An edit was made on a view of a result or a review that is no longer the one in the folder."""


@dataclass(frozen=True)
class Signature:
    number: int
    revision: int
    time: str
    name: str
    comment: str


@dataclass(frozen=True)
class Standing:
    revision: int
    can_undo: bool
    can_redo: bool
    signatures: list[Signature]
    changes: Changes  # since the revision that was asked about


@dataclass(frozen=True)
class ReviewLog:
    folder: Path
    result_sha256: str  # corrections refer to rows of one result

    def standing(self, since: int = 0) -> Standing:
        if not (self.folder / REVIEW).exists():
            return Standing(0, False, False, [], {})
        with self._transaction(write=False) as db:
            if not db:
                return Standing(0, False, False, [], {})
            changed = db.execute("SELECT key, value FROM corrections WHERE revision > ?", [since])
            changes = {key: json.loads(value) for key, value in changed}
            signatures = [Signature(*row) for row in db.execute("SELECT * FROM signatures ORDER BY number")]
            return Standing(_revision(db), bool(_to_undo(db)), bool(_to_redo(db)), signatures, changes)

    def edit(self, changes: Changes, seen: int) -> None:
        """`seen` is the revision that the editor had before them. It may lag, if these keys have not changed since."""
        with self._transaction() as db:
            assert db
            _require_known(db, seen)
            before = {}
            for key in changes:
                value, revision = db.execute(
                    "SELECT value, revision FROM corrections WHERE key = ?", [key]
                ).fetchone() or ("null", 0)
                if revision > seen:
                    raise ConflictError("That was changed in another tab or window. Look at it again before you edit.")
                before[key] = json.loads(value)
            db.execute("UPDATE edits SET state = 'dropped' WHERE state = 'undone'")
            _record(db, "edit", before, changes)

    def step(self, kind: str, seen: int) -> None:
        """Undo the last edit, or redo the last that was undone."""
        with self._transaction() as db:
            assert db
            _require_current(db, seen)
            if row := (_to_undo if kind == "undo" else _to_redo)(db):
                before, after = map(json.loads, row[1:])
                db.execute(
                    "UPDATE edits SET state = ? WHERE revision = ?", ["undone" if kind == "undo" else "done", row[0]]
                )
                _record(db, kind, *((after, before) if kind == "undo" else (before, after)))

    @contextmanager
    def signing(self, name: str, comment: str, seen: int, after: int) -> Iterator[Signature]:
        """The signature stands only if the block, which writes its report, ends well. Its number is above `after`."""
        with self._transaction() as db:
            assert db
            _require_current(db, seen)
            [last] = db.execute("SELECT max(number) FROM signatures").fetchone()
            signature = Signature(max(last or 0, after) + 1, seen, _now(), name, comment)
            db.execute("INSERT INTO signatures VALUES (?, ?, ?, ?, ?)", astuple(signature))
            yield signature

    @contextmanager
    def _transaction(self, write: bool = True) -> Iterator[sqlite3.Connection | None]:
        """Gives None to a reader if nothing was ever stored."""
        path = self.folder / REVIEW
        try:
            with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as db:
                db.execute("PRAGMA synchronous = FULL")
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                [version] = db.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise CoverslipError(f"{path} was written by a newer coverslip. Upgrade to open it.")
                if write and not version:
                    for statement in _TABLES:
                        db.execute(statement)
                    db.execute("INSERT INTO result VALUES (?)", [self.result_sha256])
                if (write or version) and db.execute("SELECT sha256 FROM result").fetchone() != (self.result_sha256,):
                    raise CoverslipError(f"{path} is the review of another result.json. Put the original one back.")
                yield db if write or version else None
                db.execute("COMMIT")
        except sqlite3.Error as error:
            outcome = (
                "Nothing was saved, and the review is as it was. Is the disk full?"
                if write
                else "Restore it from a copy."
            )
            raise CoverslipError(f"{path} cannot be {'written' if write else 'read'} ({error}). {outcome}") from error


def _record(db: sqlite3.Connection, kind: str, before: Changes, after: Changes) -> None:
    row = [_now(), kind, "done" if kind == "edit" else None, json.dumps(before), json.dumps(after)]
    revision = db.execute("INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
    db.executemany(
        "REPLACE INTO corrections VALUES (?, ?, ?)", [(k, json.dumps(v), revision) for k, v in after.items()]
    )


def _require_known(db: sqlite3.Connection, seen: int) -> None:
    if seen > _revision(db):
        raise ReplacedError("The review was lost, or restored from a copy, since this page was opened. Reload it.")


def _require_current(db: sqlite3.Connection, seen: int) -> None:
    _require_known(db, seen)
    if _revision(db) != seen:
        raise ConflictError("The case was changed in another tab or window. Look at it again first.")


def _revision(db: sqlite3.Connection) -> int:
    return db.execute("SELECT max(revision) FROM edits").fetchone()[0] or 0


def _to_undo(db: sqlite3.Connection) -> Any:
    return db.execute(
        "SELECT revision, before, after FROM edits WHERE state = 'done' ORDER BY revision DESC"
    ).fetchone()


def _to_redo(db: sqlite3.Connection) -> Any:
    return db.execute("SELECT revision, before, after FROM edits WHERE state = 'undone' ORDER BY revision").fetchone()


def _now() -> str:
    return datetime.datetime.now().astimezone().isoformat(timespec="seconds")
