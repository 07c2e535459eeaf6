"""`pictures.sqlite`: the small JPEGs that the analysis made of each field, and a slide's overview."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path

from coverslip.core.errors import CoverslipError
from coverslip.core.result import Result

PREVIEW = "preview"
OVERVIEW = "overview"
WHOLE_SLIDE = 0  # in place of a field's id

Key = tuple[int, str]
"""A field's id, and the kind of picture: `PREVIEW`, `OVERVIEW`, or the name of one of the field's maps."""


def pictures_of(result: Result) -> dict[Key, bytes]:
    pictures = {(WHOLE_SLIDE, OVERVIEW): result.scan.overview} if result.scan else {}
    for field in result.fields:
        if field.preview:
            pictures[field.id, PREVIEW] = field.preview
        pictures |= {(field.id, kind): jpeg for kind, jpeg in field.maps.items()}
    return pictures


def write_pictures(pictures: Mapping[Key, bytes], path: Path) -> None:
    """`path` is a scratch file, so it needs no journal."""
    try:
        with closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA journal_mode = OFF")
            db.execute("PRAGMA synchronous = OFF")
            db.execute("CREATE TABLE pictures (field INTEGER, kind TEXT, jpeg BLOB, UNIQUE (field, kind))")
            db.executemany("INSERT INTO pictures VALUES (?, ?, ?)", ((*key, jpeg) for key, jpeg in pictures.items()))
            db.commit()
    except sqlite3.Error as error:
        raise OSError(str(error)) from error


class StoredPictures(Mapping[Key, bytes]):
    """Reads only the pictures that are asked for. Without its file, it is empty."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __getitem__(self, key: Key) -> bytes:
        if not (rows := self._select("SELECT jpeg FROM pictures WHERE field = ? AND kind = ?", *key)):
            raise KeyError(key)
        return rows[0][0]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._select("SELECT field, kind FROM pictures ORDER BY field, kind"))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _select(self, query: str, *values: object) -> list[tuple]:
        if not self._path.is_file():  # connecting would make it
            return []
        try:
            with closing(sqlite3.connect(self._path)) as db:
                return db.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise CoverslipError(f"{self._path} is damaged ({error}). Restore it from a copy.") from error
