"""An analysed case, read back from its folder."""

import base64
import hashlib
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import from_json

from coverslip.assays.assay import UNCERTAIN
from coverslip.core.errors import CoverslipError
from coverslip.core.field import GREY_NOTE, UNFIT_NOTES, Field, Reason
from coverslip.core.findings import Findings
from coverslip.core.result import FORMAT, Scan, in_areas
from coverslip.datasets.slide_link import linked_slide
from coverslip.files.reading import read_bytes
from coverslip.files.review_log import ReviewLog
from coverslip.images.slide import Slide

RESULT, PAGE = "result.json", "report.html"
_JPEG = rb"data:image/jpeg;base64,([A-Za-z0-9+/=]+)"
_PREVIEW = re.compile(rb"^\.p(\d+) \{ background-image: url\(" + _JPEG, re.MULTILINE)
_MAP = re.compile(rb'<img id="(\w+)-(\d+)" src="' + _JPEG)


@dataclass(frozen=True, eq=False)
class StoredCase:
    folder: Path
    document: dict[str, Any]  # without its fields, which for a slide would take much memory
    classes: tuple[str, ...]
    fields: list[Field]  # without their pictures
    log: ReviewLog
    scan: Scan | None  # without its overview

    @classmethod
    def read(cls, folder: Path) -> "StoredCase":
        content = read_bytes(folder / RESULT)
        try:
            document = from_json(content)
            if document["format"] > FORMAT:
                raise CoverslipError(f"{folder / RESULT} was written by a newer coverslip. Upgrade to open it.")
            classified = any("probabilities" in entry for entry in document["fields"])
            classes = tuple(name for name in document["counts"] if not (classified and name == UNCERTAIN))
            fields = [_field(area, classes) for entry in document.pop("fields") for area in in_areas(entry)]
            fields = [replace(field, id=number) for number, field in enumerate(fields, 1)]
            scan = _scan(document["slide"]) if "slide" in document else None
        except (ValueError, KeyError, TypeError) as error:
            raise CoverslipError(f"{folder / RESULT} is damaged. Restore it from a copy.") from error
        return cls(folder, document, classes, fields, ReviewLog(folder, hashlib.sha256(content).hexdigest()), scan)

    @cached_property
    def pictures(self) -> dict[tuple[str, int], bytes]:
        """JPEGs by kind and field number: each field's "preview", and its maps. The page holds the only copies."""
        page = read_bytes(self.folder / PAGE)
        found = [(b"preview", *match) for match in _PREVIEW.findall(page)] + _MAP.findall(page)
        return {(kind.decode(), int(number)): base64.b64decode(data) for kind, number, data in found}

    def photograph(self, number: int) -> Path | None:
        """A field's own file, if that lies in the case's folder."""
        if self.scan:  # read as a photograph, a slide's file could give its label
            return None
        path = self.folder / self.fields[number - 1].file
        return path if path.is_file() and path.resolve().is_relative_to(self.folder.resolve()) else None

    def slide(self) -> Slide:
        if not self.scan:
            raise CoverslipError("This case is not a slide.")
        return linked_slide(self.folder, self.fields[0].file, self.scan.fingerprint)


def _scan(entry: dict[str, Any]) -> Scan:
    return Scan(*(entry[key] for key in ("fingerprint", "columns", "rows", "scale", "mpp")))


def _field(entry: dict[str, Any], classes: tuple[str, ...]) -> Field:
    objects = entry.get("findings", []) + entry.get("candidates", [])
    passing = len(entry.get("findings", [])) + entry.get("held", 0)
    counted = np.array([found.get("counted", row < passing) for row, found in enumerate(objects)], bool)
    notes = entry.get("notes", [])
    unfit = next((reason for reason, note in UNFIT_NOTES.items() if note in notes), None)
    reasons = {"unreadable": Reason.DAMAGED, "duplicate": Reason.REPEAT, "excluded": unfit or Reason.DARK}
    return Field(
        **{key: entry[key] for key in ("file", "width", "height")},
        objects=replace(_findings(objects, classes), counted=counted),
        reason=reasons.get(entry["status"]),
        unfit=unfit,
        grey=GREY_NOTE in notes,
        error=" ".join(notes) if entry["status"] == "unreadable" else "",
        **{key: entry[key] for key in ("page", "mpp", "tissue", "probabilities", "repeat_of") if key in entry},
        region=tuple(entry["region"]) if "region" in entry else None,
        label=entry.get("label") or entry.get("candidate"),
    )


def _findings(objects: list[dict[str, Any]], classes: tuple[str, ...]) -> Findings:
    shapes = tuple([[np.array(entry["polygon"], float)]] if "polygon" in entry else None for entry in objects)
    return Findings(
        classes,
        np.array([entry["box"] for entry in objects], float).reshape(-1, 4),
        np.array([classes.index(entry["label"]) for entry in objects], np.intp),
        np.array([entry["score"] for entry in objects], float),
        np.array([[entry["scores"].get(name, 0) for name in classes] for entry in objects], float).reshape(
            -1, len(classes)
        ),
        shapes if any(shapes) else None,
    )
