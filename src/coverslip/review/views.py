"""A case, as its page is sent it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.assays.notes import field_notes
from coverslip.assays.signing import headline_of
from coverslip.cases.field_json import main_ring
from coverslip.cases.layout import COLUMNS, LAB, signed_folder
from coverslip.cases.result import verdict_of
from coverslip.cases.reviewed import ReviewedCase
from coverslip.cases.signatures import Signature
from coverslip.cases.stored import StoredCase
from coverslip.core.errors import CoverslipError
from coverslip.core.field import Field
from coverslip.files.reading import printable
from coverslip.language import ENGLISH
from coverslip.report.case.live import heat_of, live_text
from coverslip.review.deep_zoom import TILE, levels
from coverslip.review.map_views import edited_maps, stored_map

_OF_A_FIELD = ("id", "name", "width", "height", "box", "status", "reason", "unfit", "repeat_of", "mpp")
_OF_ITS_CONTENT = ("label", "probabilities", "shows_nothing")


def everything(case: ReviewedCase) -> dict[str, Any]:
    """What a page needs to show the case: the model's own fields, and the `state` of their review."""
    case.stored.migrate()
    result = case.stored.result
    assay = result.assay
    names = {field.id: field.name for field in result.fields}
    return state(case, 0) | {
        "task": assay.task,
        "classes": [{"name": name, "color": assay.colors[name]} for name in result.fields[0].objects.classes],
        "flagged": list(assay.flagged_groups.values()),
        "negative": assay.decision and assay.decision.negative,
        "leading": _leading_classes(assay),
        "fields": [_described(field, assay, names) for field in result.fields],
        "map": stored_map(result),
        "slide": _described_slide(case.stored) if result.scan else None,
        "has_embeddings": (case.stored.folder / COLUMNS).is_file(),
        "seen": case.stored.log.state().seen,
    }


def state(case: ReviewedCase, since: int) -> dict[str, Any]:
    """The corrections made after revision `since`, and the report as it now stands."""
    stored = case.stored
    with case.lock:
        log = stored.log.state(since, known_seen=2**62)
        result = case.current()
        status = case.status()
    classes = result.summary.classes | (result.summary.regions.classes if result.summary.regions else {})
    overlapping = result.summary.facts.fields.where(lambda field: field.overlap is not None)
    return {
        "result": stored.log.result_sha256,
        "revision": log.revision,
        "can_undo": log.can_undo,
        "can_redo": log.can_redo,
        "changes": log.changes,
        "status": status,
        "signatures": [_described_signature(signature, log.signatures, stored) for signature in log.signatures],
        "files": report_files(stored.folder),
        "info": result.details.info,
        "text": live_text(result),
        "not_assessed": {name: count.doubt.text(ENGLISH) for name, count in classes.items() if count.doubt},
        "counts": result.counts,
        "edited_maps": edited_maps(result.summary.facts.fields),
        "twins": {field.id: field.overlap.twins for field in overlapping if field.overlap},
        "counted": {field.id: _counted_labels(field) for field in overlapping},
        "missing": _missing(stored),
    }


def heat(case: ReviewedCase) -> dict[str, Any]:
    """The report's heat map, as the review now stands. Too much to send with each edit."""
    case.catch_up()
    heats, legend = heat_of(case.current())
    return {"heats": heats.round(3).tolist(), "legend": legend}


def report_files(folder: Path) -> list[str]:
    """The names of the files of a draft or a signed version that can be downloaded."""
    names = (path.name for path in folder.glob("[!.]*"))
    return sorted(name for name in names if name.endswith((".html", ".pdf", ".csv", ".json")) and name != LAB)


def _counted_labels(field: Field) -> dict[int, str]:
    """Where photographs overlap, an edit in one field changes which objects count in the others."""
    counted = field.objects[field.objects.counted]
    return dict(zip(counted.ids.tolist(), counted.names, strict=True))


def _described_signature(signature: Signature, signatures: list[Signature], stored: StoredCase) -> dict[str, Any]:
    later = [other.number for other in signatures if other.number > signature.number]
    files = report_files(signed_folder(stored.folder, signature.number))
    conclusion = headline_of(stored.result.assay, verdict_of(signature))
    return asdict(signature) | {"conclusion": conclusion, "superseded_by": min(later, default=None), "files": files}


def _leading_classes(assay: Assay) -> list[str]:
    """The classes that decide the result, the weightiest first."""
    if assay.flagged:
        return list(reversed(assay.flagged))
    if assay.decision:
        return [name for name in reversed(assay.class_names) if name != assay.decision.negative]
    return list(dict.fromkeys(name for pattern in assay.patterns for name in pattern.over_percent))


def _missing(stored: StoredCase) -> str | None:
    """Why the case's slide cannot be shown."""
    try:
        if stored.result.scan:
            stored.slide()
    except CoverslipError as error:
        return printable(str(error))
    return None


def _described(field: Field, assay: Assay, names: dict[int, str]) -> dict[str, Any]:
    """The objects come as columns, which are quicker to send."""
    found = field.objects
    return {key: getattr(field, key) for key in (*_OF_A_FIELD, *_OF_ITS_CONTENT)} | {
        "notes": field_notes(field, names=names),
        "ids": found.ids.tolist(),
        "counted": found.counted.tolist(),
        "labels": found.labels.tolist(),
        "scores": found.scores.tolist(),
        "suspicion": found.chance_of(assay.flagged).round(4).tolist() if assay.flagged else None,
        "boxes": found.boxes.tolist(),
        "polygons": found.outlines and [outline and main_ring(outline).tolist() for outline in found.outlines],
    }


def _described_slide(stored: StoredCase) -> dict[str, Any]:
    first = stored.result.fields[0]
    return {
        "width": first.width,
        "height": first.height,
        "tile": TILE,
        "levels": levels(first.width, first.height),
        "mapped": [field_id for field_id, kind in stored.pictures if kind == "evidence"],
    }
