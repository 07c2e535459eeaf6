"""Runs a model over the photographs of a case."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from coverslip.core.errors import UnreadableError
from coverslip.core.findings import Findings
from coverslip.core.progress import Progress
from coverslip.core.result import Field
from coverslip.files.parallel import each
from coverslip.images import fingerprint
from coverslip.images.case import Case
from coverslip.images.photo import Header, read_headers, read_photo
from coverslip.images.prepare import prepare
from coverslip.images.preview import PREVIEW_PIXELS, preview
from coverslip.inference.model import Model

_CANDIDATE_SCORE = 0.15
_NEIGHBOURS = 3  # a field that is shot again follows soon after


@dataclass(frozen=True, eq=False)
class _Look:
    """What is kept of a field to tell whether it repeats another."""

    fingerprint: fingerprint.Fingerprint
    thumbnail: np.ndarray
    sharpness: float


def analyse_fields(
    case: Case, model: Model, scale: float | None, min_score: float | None, progress: Progress
) -> list[Field]:
    nothing = Findings.labelled(model.assay.class_names)

    def analyse_file(path: Path) -> list[tuple[Field, _Look | None]]:
        unread = Field(case.photographs[path], 0, 0, "unreadable", nothing, nothing)
        try:
            headers = read_headers(path)
        except UnreadableError as error:
            return [(replace(unread, notes=[_sentence(error.reason)]), None)]
        pages: list[tuple[Field, _Look | None]] = []
        for header in headers:
            field = replace(unread, page=header.page + 1 if len(headers) > 1 else None)
            try:
                pages.append(_analyse(field, path, header, model, scale, min_score))
            except UnreadableError as error:
                pages.append((replace(field, notes=[_sentence(error.reason)]), None))
        return pages

    analysed = [page for pages in each(analyse_file, list(case.photographs), "Analysing", progress) for page in pages]
    fields = [field for field, _ in analysed]
    for copy, kept in _repeats(fields, {i: look for i, (_, look) in enumerate(analysed) if look}).items():
        note = f"The same field as {fields[kept].name}, which is counted in its place."
        fields[copy] = replace(
            fields[copy], status="duplicate", findings=nothing, candidates=nothing, notes=[note], preview=b""
        )
    return fields


def _analyse(
    field: Field, path: Path, header: Header, model: Model, scale: float | None, min_score: float | None
) -> tuple[Field, _Look]:
    preprocessing = model.card.preprocessing
    photo = read_photo(path, header, max(model.pixels_needed(header, scale), 0.9 * PREVIEW_PIXELS))
    view = prepare(photo, preprocessing, scale)
    found = model.detector(view)
    counted = model.passes(found, min_score)
    field = replace(
        field,
        width=photo.width,
        height=photo.height,
        status="ok",
        findings=found[counted],
        candidates=found[~counted & (found.scores >= _CANDIDATE_SCORE)],
        preview=preview(photo.pixels, view.pixels.size / 3 / preprocessing.network_pixels),
    )
    small = fingerprint.thumbnail(view.pixels)
    identity = fingerprint.Fingerprint(hashlib.sha256(field.preview).hexdigest(), fingerprint.pattern_of(small))
    edges = cv2.Laplacian(cv2.cvtColor(view.pixels, cv2.COLOR_RGB2GRAY), cv2.CV_16S)
    return field, _Look(identity, small, cv2.meanStdDev(edges)[1].item())


def _repeats(fields: list[Field], looks: dict[int, _Look]) -> dict[int, int]:
    """Each field that repeats another, with the one to count: the sharpest, or else the one named most plainly."""
    indices, seen = list(looks), list(looks.values())
    pairs = fingerprint.copies([look.fingerprint for look in seen]) + [
        (a, b)
        for b in range(len(seen))
        for a in range(max(0, b - _NEIGHBOURS), b)
        if fingerprint.same_field_shifted(seen[a].thumbnail, seen[b].thumbnail)
    ]
    sets = defaultdict(list)
    for index, leader in zip(indices, fingerprint.connected(len(seen), pairs), strict=True):
        sets[leader].append(index)
    repeats: dict[int, int] = {}
    for members in sets.values():
        sharp_enough = 0.9 * max(looks[i].sharpness for i in members)
        kept = min((i for i in members if looks[i].sharpness >= sharp_enough), key=lambda i: len(fields[i].file))
        repeats |= {i: kept for i in members if i != kept}
    return repeats


def _sentence(reason: str) -> str:
    return reason[0].upper() + reason[1:]
