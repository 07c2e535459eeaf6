"""The bin of a folder of cases. A case is moved there whole, and coverslip never empties it."""

import json
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from coverslip.cases.incoming import free_name
from coverslip.cases.layout import signed_numbers
from coverslip.cases.log import now
from coverslip.cases.reviewed import ReviewedCase
from coverslip.core.errors import CoverslipError
from coverslip.files.reading import read_json

BIN = ".bin"
_RECORD = ".binned.json"


@dataclass(frozen=True)
class Binned:
    folder: Path  # the case's, under its own name
    identity: str  # whose it is, if it has been analysed
    time: str
    by: str
    reason: str

    @property
    def key(self) -> str:
        return self.folder.parent.name


def move_to_bin(folder: Path, by: str = "", reason: str = "") -> Binned:
    """A signed report may have been filed elsewhere, so it is withdrawn only with a name and a reason."""
    if signed_numbers(folder) and not (by and reason):
        raise CoverslipError("This case has a signed report. Give your name, and the reason for withdrawing it.")
    place = folder.parent / BIN / secrets.token_hex(8)
    record = {"identity": _identity(folder), "time": now(), "by": by, "reason": reason}
    place.mkdir(parents=True)
    (place / _RECORD).write_text(json.dumps(record))
    try:
        return Binned(folder.rename(place / folder.name), **record)
    except OSError as error:
        _remove_empty(place)
        raise CoverslipError(
            f"The case cannot be moved ({error.strerror}). If one of its files is open in another program, close it."
        ) from error


def binned(root: Path) -> list[Binned]:
    """The latest first."""
    found = []
    for folder in (root / BIN).glob("*/[!.]*/"):
        with suppress(CoverslipError, TypeError):  # not put there by coverslip
            found.append(Binned(folder, **read_json(folder.parent / _RECORD)))
    return sorted(found, key=lambda case: case.time, reverse=True)


def restore(root: Path, key: str) -> Path:
    """Returns its folder, which gets a number if another case has taken the name."""
    place = root / BIN / key
    folder = next(place.glob("[!.]*/"), None) if re.fullmatch("[0-9a-f]{16}", key) else None
    if not folder:
        raise CoverslipError("That case is no longer in the bin.")
    restored = folder.rename(root / free_name(folder.name, root))
    _remove_empty(place)
    return restored


def _identity(folder: Path) -> str:
    try:
        return " · ".join(ReviewedCase.open(folder).current().details.identifiers.values())
    except CoverslipError:
        return ""


def _remove_empty(place: Path) -> None:
    with suppress(OSError):
        (place / _RECORD).unlink()
        place.rmdir()
