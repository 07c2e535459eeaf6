"""One folder's row in the worklist."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from coverslip.cases.layout import CAPTURE, ORDER, is_case
from coverslip.cases.overview import Overview
from coverslip.cases.result import CaseResult
from coverslip.core.details import Details, comparable
from coverslip.core.errors import CoverslipError
from coverslip.files.reading import printable, read_bytes
from coverslip.images.case import is_field_file, slides_and_photographs
from coverslip.images.video import is_video
from coverslip.review.bodies import Order
from coverslip.review.case_index import Entry
from coverslip.review.letterhead import Letterhead
from coverslip.review.served_folder import ServedFolder
from coverslip.workflows.exporting import CANNOT_BE_OPENED

_FILES_OF_A_SLIDE = 30  # more are taken for photographs, since telling means opening each TIFF


def entry_of(folder: Path, served: ServedFolder, letterhead: Letterhead) -> Entry:
    row: dict[str, Any] = {"name": printable(folder.name), "id": served.name_of(folder)}
    try:
        if not is_case(folder):
            waiting = _waiting(folder, served, letterhead)
            return Entry(waiting and row | waiting)
        case = served.case_in_passing(folder)
        overview = Overview.of(case)
    except (CoverslipError, OSError) as error:
        return Entry(row | {"status": CANNOT_BE_OPENED, "headline": printable(str(error))})
    result = case.stored.result
    current = overview.current
    signed = overview.signed
    row |= _identity(current.details) | {
        "status": overview.status.value,
        "assay": current.assay,
        "specimen": result.assay.title or result.assay.name,
        "model": current.model,
        "date": current.date,
        "name": current.case,
        "headline": overview.standing.conclusion,
        "caution": " ".join(overview.standing.cautions),
        "signer": signed.review.signature.name if signed and signed.review else "",
        "priority": current.priority,
        "urgent": current.urgent,
        "why": current.weightiest if current.urgent else "",
        "reviewed_fields": overview.reviewed_fields,
    }
    photographs = " ".join(map(shortened, checksums_of(result)))
    return Entry(row, photographs, comparable(signed.details.patient_id) if signed else "")


def checksums_of(result: CaseResult) -> set[str]:
    return {result.scan.fingerprint} if result.scan else {field.checksum for field in result.fields if field.checksum}


def shortened(checksum: str) -> str:
    """64 bits tell a lab's photographs apart."""
    return checksum[:16]


def _identity(details: Details) -> dict[str, Any]:
    return {"identity": " · ".join(details.identifiers.values()), "details": details.given}


def _waiting(folder: Path, served: ServedFolder, letterhead: Letterhead) -> dict[str, Any]:
    files = [file for file in folder.glob("[!.]*") if file.is_file() and is_field_file(file)]
    if folder == served.root:
        files = [file for file in files if not letterhead.is_logo(file)]
    is_captured = (folder / CAPTURE).exists()
    if not (files or is_captured):
        return {}
    order = _order(folder, served)
    row = {"status": "not analysed", "headline": _contents(files), "order": None, "capturing": is_captured}
    if not order:
        return row
    named = {"name": order.info.get("case", printable(folder.name)), "order": order.model_dump()}
    return row | named | _identity(Details.of(order.info))


def _order(folder: Path, served: ServedFolder) -> Order | None:
    path = folder / ORDER
    try:
        return Order.model_validate_json(read_bytes(path)) if served.holds(path) else None
    except (CoverslipError, ValidationError):
        return None


def _contents(files: list[Path]) -> str:
    images = [file for file in files if not is_video(file)]
    slides, photographs = slides_and_photographs(images) if len(images) <= _FILES_OF_A_SLIDE else ([], images)
    kinds = {"slide": len(slides), "photograph": len(photographs), "video": len(files) - len(images)}
    return " and ".join(f"{count:,} {kind}{'s' if count > 1 else ''}" for kind, count in kinds.items() if count)
