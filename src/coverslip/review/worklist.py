"""The list of the served folder's cases: those that wait first, then the unsigned, each by its priority."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from coverslip.cases.layout import ORDER, is_case, signed_numbers
from coverslip.cases.overview import Overviews
from coverslip.cases.reviewed import Status
from coverslip.cases.versions import Outcome
from coverslip.core.errors import CoverslipError
from coverslip.files.reading import natural_order, printable, read_bytes
from coverslip.images.case import slides_and_photographs
from coverslip.images.photo import is_image
from coverslip.review.bodies import Order
from coverslip.review.letterhead import Letterhead
from coverslip.review.served_folder import ServedFolder
from coverslip.workflows.exporting import CANNOT_BE_OPENED

_FILES_OF_A_SLIDE = 30  # more are taken for photographs, since telling means opening each TIFF


class Worklist:
    def __init__(self, served: ServedFolder, letterhead: Letterhead) -> None:
        self._served = served
        self._letterhead = letterhead
        self.overviews = Overviews(served.case_in_passing)

    def rows(self) -> list[dict[str, Any]]:
        rows = filter(None, map(self._row, self._served.folders()))
        return sorted(rows, key=_place)

    def earlier_visits(self, folder: Path, today: Outcome) -> dict[str, Outcome]:
        """The last signed versions of the same patient's other cases, by their names, the oldest first."""
        if not today.details.patient_id:
            return {}
        visits = [(name, signed) for name, signed in self._signed_but(folder) if signed.is_earlier_visit_of(today)]
        return dict(sorted(visits, key=lambda visit: visit[1].day))

    def _signed_but(self, own: Path) -> Iterator[tuple[str, Outcome]]:
        for folder in self._served.folders():
            with suppress(CoverslipError):  # the worklist shows what is wrong with it
                if folder != own and signed_numbers(folder) and (signed := self.overviews.of(folder).signed):
                    yield self._served.name_of(folder), signed

    def _row(self, folder: Path) -> dict[str, Any] | None:
        row: dict[str, Any] = {"name": printable(folder.name), "id": self._served.name_of(folder)}
        if not is_case(folder):
            waiting = self._waiting(folder)
            return waiting and row | waiting
        try:
            overview = self.overviews.of(folder)
        except (CoverslipError, OSError) as error:
            return row | {"status": CANNOT_BE_OPENED, "headline": printable(str(error))}
        current = overview.current
        return row | {
            "status": overview.status,
            "assay": current.assay,
            "model": current.model,
            "date": current.date,
            "name": current.case,
            "identity": " · ".join(current.details.identifiers.values()),
            "details": current.details.given,
            "headline": overview.standing.conclusion,
            "caution": " ".join(overview.standing.cautions),
            "priority": current.priority,
            "urgent": current.urgent,
            "reviewed_fields": overview.reviewed_fields,
        }

    def _waiting(self, folder: Path) -> dict[str, Any] | None:
        images = [file for file in folder.glob("[!.]*") if file.is_file() and is_image(file)]
        if folder == self._served.root:
            images = [file for file in images if not self._letterhead.is_logo(file)]
        if not images:
            return None
        return {"status": "not analysed", "headline": _contents(images), "order": self._order(folder)}

    def _order(self, folder: Path) -> dict[str, Any] | None:
        path = folder / ORDER
        try:
            return Order.model_validate_json(read_bytes(path)).model_dump() if self._served.holds(path) else None
        except (CoverslipError, ValidationError):
            return None


def _place(row: dict[str, Any]) -> tuple[object, ...]:
    return "priority" in row, row["status"] is Status.SIGNED, -row.get("priority", 0), natural_order(row["name"])


def _contents(images: list[Path]) -> str:
    slides, photographs = slides_and_photographs(images) if len(images) <= _FILES_OF_A_SLIDE else ([], images)
    kinds = {"slide": len(slides), "photograph": len(photographs)}
    return " and ".join(f"{count:,} {kind}{'s' if count > 1 else ''}" for kind, count in kinds.items() if count)
