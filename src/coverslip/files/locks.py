"""Locks between threads and processes, which the system lets go when their holder dies.

They are SQLite's, on an empty file, so they work on every system and disk that a review does.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from coverslip.core.errors import CoverslipError


class BusyError(CoverslipError):
    """Another holder did not let a lock go in time."""


@contextmanager
def locked(path: Path, seconds: float = 600) -> Iterator[None]:
    """Hold the lock whose file is `path`, after waiting up to `seconds` for it."""
    if not path.exists():  # closing a file lets go of every lock that this process has on it
        path.touch()  # fails with the system's own reason, which SQLite would not give
    with closing(sqlite3.connect(path, timeout=seconds, isolation_level=None)) as holder:
        try:
            holder.execute("PRAGMA journal_mode = OFF")
            holder.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            raise BusyError(f"{path.parent} is in use by another coverslip ({error}). Try again later.") from error
        yield
