"""Runs a model over the photographs of a case."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from coverslip.core.errors import UnreadableError
from coverslip.core.field import Field, Reason
from coverslip.core.progress import Progress
from coverslip.files.output import sha256
from coverslip.files.parallel import each
from coverslip.images.case import Case
from coverslip.images.fingerprint import Fingerprint, thumbnail
from coverslip.images.photo import Header, read_headers, read_photo
from coverslip.images.repeats import same_fields
from coverslip.inference.judging import Judge, damaged

_MOST_SHIFT = 1 / 16  # of the field. A shot that moved further has enough new cells to count.
_NEIGHBOURS = 2  # a field that is shot again follows soon after


@dataclass(frozen=True, eq=False)
class _Look:
    """What is kept of a field to tell whether it repeats another."""

    fingerprint: Fingerprint
    thumbnail: np.ndarray
    sharpness: float


def analyse_fields(case: Case, judge: Judge, progress: Progress) -> list[Field]:
    def analyse_file(path: Path) -> list[tuple[Field, _Look | None]]:
        unread = judge.reader.empty_field(case.photographs[path])
        try:
            headers = read_headers(path)
        except UnreadableError as error:
            return [(damaged(unread, error), None)]
        unread = replace(unread, checksum=sha256(path))
        pages: list[tuple[Field, _Look | None]] = []
        for header in headers:
            field = replace(unread, page=header.page + 1 if len(headers) > 1 else None)
            try:
                pages.append(_analyse(field, path, header, judge))
            except UnreadableError as error:
                pages.append((damaged(field, error), None))
        return pages

    analysed = [page for pages in each(analyse_file, list(case.photographs), "Analysing", progress) for page in pages]
    fields = [replace(field, id=number) for number, (field, _) in enumerate(analysed, 1)]
    for copy, kept in _repeats(fields, {i: look for i, (_, look) in enumerate(analysed) if look}).items():
        fields[copy] = replace(fields[copy], reason=Reason.REPEAT, repeat_of=fields[kept].id)
    return fields


def _analyse(field: Field, path: Path, header: Header, judge: Judge) -> tuple[Field, _Look | None]:
    photo = read_photo(path, header, judge.pixels_needed(header))
    reading = judge(replace(field, width=photo.width, height=photo.height, orientation=header.orientation), photo)
    field = reading.field
    pixels = reading.small
    if field.unfit in (Reason.DARK, Reason.BLANK):  # all such fields are alike
        return field, None
    small = thumbnail(pixels)
    edges = cv2.Laplacian(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.CV_16S)
    fingerprint = Fingerprint.of(hashlib.sha256(field.preview).hexdigest(), small)
    return field, _Look(fingerprint, small, cv2.meanStdDev(edges)[1].item())


def _repeats(fields: list[Field], looks: dict[int, _Look]) -> dict[int, int]:
    """Each field that repeats another, with the one to count: the sharpest fit one, or else the plainest named."""
    seen = list(looks.values())
    neighbours = [(a, b) for b in range(len(seen)) for a in range(max(0, b - _NEIGHBOURS), b)]
    leaders = same_fields(
        [look.fingerprint for look in seen], [look.thumbnail for look in seen], _MOST_SHIFT, neighbours
    )
    sets = defaultdict(list)
    for index, leader in zip(looks, leaders, strict=True):
        sets[leader].append(index)
    repeats: dict[int, int] = {}
    for members in sets.values():
        fit = [i for i in members if not fields[i].unfit] or members
        sharp_enough = 0.97 * max(looks[i].sharpness for i in fit)
        kept = min((i for i in fit if looks[i].sharpness >= sharp_enough), key=lambda i: len(fields[i].file))
        repeats |= {i: kept for i in members if i != kept}
    return repeats
