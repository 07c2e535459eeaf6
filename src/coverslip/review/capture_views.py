"""An open capture, as its page is sent it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from coverslip.assays.notes import field_notes
from coverslip.core.details import Details
from coverslip.files.reading import printable
from coverslip.images.glance import GLANCE_PIXELS
from coverslip.report.case.tasks import report_of
from coverslip.review.captures import OpenCapture
from coverslip.review.watching import Watching
from coverslip.workflows.capturing import Shot


def opened(case: OpenCapture) -> dict[str, Any]:
    assay = case.capture.judge.assay
    return {
        "key": case.key,
        "name": case.info.get("case") or case.name,
        "identity": " · ".join(Details.of(case.info).identifiers.values()),
        "colors": assay.colors,
        "flagged": assay.flagged,
        "needed": assay.grading and assay.grading.fields,
        "glance_pixels": GLANCE_PIXELS,
        "watching": case.watching.folder is not None,
    }


def so_far(case: OpenCapture) -> dict[str, Any]:
    """The running counts, and what has become of each field beside the others."""
    shots, result = case.capture.so_far(case.name, case.info)
    if not result:
        return {"area": 0, "shots": [], "counts": []}
    names = {field.id: f"field {field.id}" for field in result.fields}
    panel = report_of(result).panel()
    flagged = result.assay.flagged
    return {
        "area": result.summary.facts.area,
        "counts": panel.get("groups") or panel["classes"],
        "shots": [
            {
                "number": shot.number,
                "name": field.name,
                "file": field.file,
                "status": field.status,
                "notes": field_notes(field, names=names),
                "share": field.share,
                "flags": int(field.cells.are(flagged).sum()),
                "removable": shot.path is not None,
            }
            for shot, field in zip(shots, result.fields, strict=True)
        ],
    }


def marked(shot: Shot) -> dict[str, Any]:
    """What the model sees in one field. The case's counts have each of these cells only once."""
    field = shot.page.field
    cells = field.objects[field.objects.counted]
    return {
        "number": shot.number,
        "width": field.width,
        "height": field.height,
        "label": field.label,
        "boxes": cells.boxes.round(1).tolist(),
        "labels": cells.names,
    }


def arrived(watching: Watching, shots: Sequence[Shot]) -> dict[str, Any]:
    folder = watching.folder
    return {
        "shot": marked(shots[-1]) if shots else None,
        "folder": folder and printable(str(folder.folder)),
        "waiting": _names(folder.waiting if folder else []),
        "passed_over": _names(folder.passed_over if folder else []),
        "missed": _names(watching.missed),
    }


def _names(paths: Sequence[Path]) -> list[str]:
    return [printable(path.name) for path in paths]
