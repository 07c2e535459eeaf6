"""Where each of many cases stands, for the worklist and the tables."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from coverslip.cases.layout import RESULT, REVIEW, SIGNED, stamp
from coverslip.cases.reviewed import ReviewedCase, Status
from coverslip.cases.versions import Outcome


@dataclass(frozen=True)
class Overview:
    status: Status
    current: Outcome  # with every correction
    signed: Outcome | None  # the last signed version
    reviewed_fields: int

    @classmethod
    def of(cls, case: ReviewedCase) -> Overview:
        with case.lock:
            result = case.current()
            status = case.status()
        reviewed = sum(field.reviewed for field in result.fields)
        return cls(status, Outcome.of(result), case.last_signed(), reviewed)

    @property
    def standing(self) -> Outcome:
        """What the lab has said of the case: a signed report holds until another is signed."""
        return self.signed or self.current


class Overviews:
    """Reads a case again only once its files have changed."""

    def __init__(self, opener: Callable[[Path], ReviewedCase] = ReviewedCase.open) -> None:
        self._opener = opener
        self._known: dict[Path, tuple[object, Overview]] = {}

    def of(self, folder: Path) -> Overview:
        stamps = [stamp(folder / name) for name in (RESULT, REVIEW, SIGNED)]
        known = self._known.get(folder)
        if not known or known[0] != stamps:
            known = self._known[folder] = stamps, Overview.of(self._opener(folder))
        return known[1]
