"""`review.sqlite`: a case's corrections, every edit that led to them, what was looked at, and the signatures.

Each edit is one transaction, and is on the disk before it is acknowledged.
"""

import datetime
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from coverslip.cases.layout import LOCK, RESULT, REVIEW, Stamp, stamp
from coverslip.cases.migration import upgrade_log
from coverslip.cases.signatures import Signature
from coverslip.core.errors import CoverslipError
from coverslip.files.locks import locked
from coverslip.files.output import sha256

FORMAT = 2
_TABLES = (
    "CREATE TABLE result (sha256 TEXT NOT NULL)",
    "CREATE TABLE corrections (key TEXT PRIMARY KEY, value TEXT NOT NULL, revision INTEGER NOT NULL)",
    "CREATE INDEX by_revision ON corrections (revision)",
    # `kind` is edit, undo, redo or mend. `state` is of an edit: done, undone, or dropped once neither can change.
    "CREATE TABLE edits (revision INTEGER PRIMARY KEY, time TEXT, kind TEXT, state TEXT, before TEXT, after TEXT)",
    "CREATE INDEX by_state ON edits (state)",
    "CREATE TABLE seen (number INTEGER PRIMARY KEY, key TEXT UNIQUE)",
    "CREATE TABLE signatures (number INTEGER PRIMARY KEY, revision INTEGER, time TEXT, name TEXT, comment TEXT,"
    " choices TEXT)",
    f"PRAGMA user_version = {FORMAT}",
)
_SIGNATURE_COLUMNS = ("number", "revision", "time", "name", "comment")  # the rest of a signature is in `choices`

Changes = Mapping[str, Any]  # values by key. None takes a correction back.


class ConflictError(CoverslipError):
    """An edit was made on a view of the case that another edit had outdated."""


class ReplacedError(CoverslipError):
    """An edit was made on a view of a result or a review that is no longer the one in the folder."""

    def __init__(self, what: str = "The case was analysed again") -> None:
        super().__init__(f"{what} since this page was opened. Reload the page.")


@dataclass(frozen=True)
class LogState:
    revision: int = 0
    can_undo: bool = False
    can_redo: bool = False
    signatures: list[Signature] = field(default_factory=list)
    changes: Changes = field(default_factory=dict)  # since the revision that was asked about
    seen: list[str] = field(default_factory=list)  # the keys after as many as were said to be known
    seen_count: int = 0  # of all of them


def has_edits(folder: Path) -> bool:
    with _connected(folder / REVIEW, write=False) as db:
        return bool(db and (_revision(db) or _signatures(db)))


def hand_over(folder: Path, result_sha256: str, corrections: Changes, seen: Iterable[str]) -> None:
    """Make the log that of a new result, with these corrections alone. Call it under the folder's lock.

    The earlier edits stay on record, but can no longer be undone.
    """
    with _connected(folder / REVIEW, write=True) as db:
        assert db
        if db.execute("SELECT * FROM result WHERE sha256 = ?", [result_sha256]).fetchone():
            return
        before = {key: json.loads(value) for key, value in db.execute("SELECT key, value FROM corrections")}
        for table in "result", "corrections", "seen":
            db.execute(f"DELETE FROM {table}")
        db.execute("INSERT INTO result VALUES (?)", [result_sha256])
        db.execute("UPDATE edits SET state = 'dropped' WHERE kind = 'edit'")
        db.executemany("INSERT INTO seen (key) VALUES (?)", [[key] for key in seen])
        _record(db, "mend", before, corrections)


@dataclass(frozen=True)
class ReviewLog:
    folder: Path
    result_sha256: str  # corrections refer to the ids of one result
    result_stamp: Stamp  # of its file, when that was read

    def state(self, since: int = 0, known_seen: int = 0) -> LogState:
        with _connected(self.folder / REVIEW, write=False) as db:
            if not db:
                return LogState()
            self._require_own(db)
            changed = db.execute("SELECT key, value FROM corrections WHERE revision > ?", [since]).fetchall()
            seen = db.execute("SELECT key FROM seen WHERE number > ? ORDER BY number", [known_seen]).fetchall()
            return LogState(
                revision=_revision(db),
                can_undo=bool(_next_edit(db, "undo")),
                can_redo=bool(_next_edit(db, "redo")),
                signatures=_signatures(db),
                changes={key: json.loads(value) for key, value in changed},
                seen=[key for [key] in seen],
                seen_count=db.execute("SELECT max(number) FROM seen").fetchone()[0] or 0,
            )

    def edit(self, changes: Changes, known: int) -> None:
        """`known` is the revision that the editor had before them. It may lag, if these keys have not changed since."""
        with self._writing() as db:
            _require_known(db, known)
            _edit(db, changes, known)

    def step(self, kind: Literal["undo", "redo"], known: int) -> None:
        """Undo the last edit, or redo the last that was undone."""
        with self._writing() as db:
            _require_current(db, known)
            if not (row := _next_edit(db, kind)):
                return
            revision, before, after = row
            if kind == "undo":
                db.execute("UPDATE edits SET state = 'undone' WHERE revision = ?", [revision])
                _record(db, kind, json.loads(after), json.loads(before))
            else:
                db.execute("UPDATE edits SET state = 'done' WHERE revision = ?", [revision])
                _record(db, kind, json.loads(before), json.loads(after))

    def mark_seen(self, keys: Iterable[str]) -> None:
        """Looking is no edit: it has no revision, and cannot be undone."""
        with self._writing() as db:
            db.executemany("INSERT OR IGNORE INTO seen (key) VALUES (?)", [[key] for key in keys])

    @contextmanager
    def signing(self, wanted: Signature, changes: Changes) -> Iterator[Signature | None]:
        """Store `changes` and then the signature, if the block, which writes its report, ends well.

        `wanted` has the revision that the signer saw, and the lowest number to take. The block is given the signature
        as it will stand, or None if this request has been signed already.
        """
        with self._writing() as db:
            earlier = _signatures(db)
            if any(_repeats(wanted, signature, _revision(db), bool(changes)) for signature in earlier):
                yield None
                return
            _require_current(db, wanted.revision)
            if changes:
                _edit(db, changes, wanted.revision)
            number = max([wanted.number, *(signature.number + 1 for signature in earlier)])
            signature = replace(wanted, number=number, revision=_revision(db), time=now())
            choices = asdict(signature)
            columns = [choices.pop(name) for name in _SIGNATURE_COLUMNS]
            db.execute("INSERT INTO signatures VALUES (?, ?, ?, ?, ?, ?)", [*columns, json.dumps(choices)])
            yield signature

    @contextmanager
    def holding_result(self) -> Iterator[None]:
        """Under the folder's lock, so that no analysis replaces the result meanwhile."""
        with locked(self.folder / LOCK):
            result = self.folder / RESULT
            if stamp(result) != self.result_stamp and sha256(result) != self.result_sha256:
                raise ReplacedError
            yield

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self.holding_result(), _connected(self.folder / REVIEW, write=True) as db:
            assert db
            db.execute("INSERT INTO result SELECT ? WHERE NOT EXISTS (SELECT * FROM result)", [self.result_sha256])
            self._require_own(db)
            yield db

    def _require_own(self, db: sqlite3.Connection) -> None:
        if not db.execute("SELECT * FROM result WHERE sha256 = ?", [self.result_sha256]).fetchone():
            path = self.folder / REVIEW
            raise CoverslipError(f"{path} is the review of another result.json. Put the original one back.")


@contextmanager
def _connected(path: Path, write: bool) -> Iterator[sqlite3.Connection | None]:
    """One transaction, on a log in the present format. A reader is given None if nothing was ever stored."""
    if not (write or path.exists()):
        yield None
        return
    try:
        with ExitStack() as connections:
            db = connections.enter_context(_connection(path))
            db.execute("PRAGMA synchronous = FULL")
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            [version] = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise CoverslipError(f"{path} was written by a newer coverslip. Upgrade to open it.")
            if 0 < version < FORMAT:
                if not write:  # reading changes no file
                    stored = db
                    db = connections.enter_context(_connection(":memory:"))
                    stored.backup(db)
                    db.execute("BEGIN")
                upgrade_log(db)
            if write and not version:
                for statement in _TABLES:
                    db.execute(statement)
            yield db if write or version else None
            db.execute("COMMIT")
    except sqlite3.Error as error:
        if not write:
            raise CoverslipError(f"{path} cannot be read ({error}). Restore it from a copy.") from error
        raise CoverslipError(
            f"{path} cannot be written ({error}). Nothing was saved, and the review is as it was. Is the disk full?"
        ) from error


def _connection(path: Path | str) -> AbstractContextManager[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=30, isolation_level=None))


def _edit(db: sqlite3.Connection, changes: Changes, known: int) -> None:
    before = {}
    for key in changes:
        row = db.execute("SELECT value, revision FROM corrections WHERE key = ?", [key]).fetchone()
        value, revision = row or ("null", 0)
        if revision > known:
            raise ConflictError("That was changed in another tab or window. Look at it again before you edit.")
        before[key] = json.loads(value)
    db.execute("UPDATE edits SET state = 'dropped' WHERE state = 'undone'")
    _record(db, "edit", before, changes)


def _record(db: sqlite3.Connection, kind: str, before: Changes, after: Changes) -> None:
    row = [now(), kind, "done" if kind == "edit" else None, json.dumps(before), json.dumps(after)]
    revision = db.execute("INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
    corrections = [(key, json.dumps(value), revision) for key, value in after.items()]
    db.executemany("REPLACE INTO corrections VALUES (?, ?, ?)", corrections)


def _signatures(db: sqlite3.Connection) -> list[Signature]:
    rows = db.execute("SELECT * FROM signatures ORDER BY number")
    return [Signature(*columns, **json.loads(choices)) for *columns, choices in rows]


def _repeats(wanted: Signature, signed: Signature, revision: int, with_changes: bool) -> bool:
    """A request without an id of its own repeats a signature if it says the same of the same corrections."""
    same = signed == replace(wanted, number=signed.number, revision=signed.revision, time=signed.time)
    return same and bool(wanted.request or (signed.revision == revision and not with_changes))


def _require_known(db: sqlite3.Connection, known: int) -> None:
    if known > _revision(db):
        raise ReplacedError("The review was lost, or restored from a copy,")


def _require_current(db: sqlite3.Connection, known: int) -> None:
    _require_known(db, known)
    if _revision(db) != known:
        raise ConflictError("The case was changed in another tab or window. Look at it again first.")


def _revision(db: sqlite3.Connection) -> int:
    return db.execute("SELECT max(revision) FROM edits").fetchone()[0] or 0


def _next_edit(db: sqlite3.Connection, kind: str) -> tuple[int, str, str] | None:
    """The revision of the edit to undo or redo, and its corrections before and after."""
    which = {"undo": "state = 'done' ORDER BY revision DESC", "redo": "state = 'undone' ORDER BY revision"}
    return db.execute(f"SELECT revision, before, after FROM edits WHERE {which[kind]}").fetchone()


def now() -> str:
    return datetime.datetime.now().astimezone().isoformat(timespec="seconds")
