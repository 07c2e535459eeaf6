"""An analysed case, as its folder holds it."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from pydantic_core import from_json as parse_json

from coverslip.cases import migration
from coverslip.cases.layout import COPIES, LAB, LOCK, PICTURES, RESULT, is_case, stamp
from coverslip.cases.log import ReviewLog
from coverslip.cases.originals import find_photograph, find_slide
from coverslip.cases.pictures import OVERVIEW, PREVIEW, WHOLE_SLIDE, Key, StoredPictures, write_pictures
from coverslip.cases.result import FORMAT, CaseResult, from_json
from coverslip.cases.succession import finish_succession
from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.core.field import Field
from coverslip.files.locks import locked
from coverslip.files.output import is_half_written, output_folder, replacing
from coverslip.files.reading import read_json
from coverslip.images.photo import Photo, read_header, read_photo
from coverslip.images.preview import PREVIEW_PIXELS, fitted, jpeg
from coverslip.images.slide import Slide
from coverslip.language.lab import Lab

_MOST_PIXELS = 6e6  # of a field's picture: more than a screen or a network is shown of one
_QUALITY = 95


@dataclass(frozen=True, eq=False)
class StoredCase:
    folder: Path
    format: int  # of its result.json
    result: CaseResult  # without corrections, pictures and further columns
    recorded_summary: dict[str, Any]  # as it was written, whatever later rules would make of the fields
    log: ReviewLog

    @classmethod
    def open(cls, folder: Path) -> StoredCase:
        if not is_case(folder):
            raise CoverslipError(f"{folder} has no {RESULT}. Give a folder that coverslip wrote a report in.")
        finish_succession(folder)
        if is_half_written(folder, RESULT):
            with locked(folder / LOCK):  # waits for a run that is alive
                if is_half_written(folder, RESULT):
                    raise CoverslipError(f"The analysis into {folder} was stopped while it wrote. Run it again.")
        return cls.read(folder)

    @classmethod
    def read(cls, folder: Path) -> StoredCase:
        """Unlike `open`, this does not ask whether the other files belong to the result."""
        path = folder / RESULT
        read_at = stamp(path)
        content = path.read_bytes()
        with _parsing(folder / LAB):
            lab = Lab.from_json(read_json(folder / LAB)) if (folder / LAB).exists() else Lab()
        with _parsing(path):
            document = parse_json(content)
            version = document["format"]
            if version > FORMAT:
                raise CoverslipError(f"{path} was written by a newer coverslip. Upgrade to open it.")
            if version < FORMAT:
                document = migration.upgraded(document, folder)
            result = from_json(document, lab)
            log = ReviewLog(folder, hashlib.sha256(content).hexdigest(), read_at)
            return cls(folder, version, result, document["summary"], log)

    @cached_property
    def fields(self) -> dict[int, Field]:
        """By their ids."""
        return {field.id: field for field in self.result.fields}

    @property
    def keeps_repeats(self) -> bool:
        """Whether a field that was taken for a repeat still has its findings."""
        return self.format == FORMAT

    @property
    def has_own_pictures(self) -> bool:
        """False until those of format 1 have been copied out of its page, which asking for `pictures` does."""
        return self.format == FORMAT or (self.folder / PICTURES).exists()

    @cached_property
    def pictures(self) -> Mapping[Key, bytes]:
        if not self.has_own_pictures:
            pictures = migration.pictures_in_page(self.folder)
            if not (pictures and self._store(pictures)):
                return pictures
        return StoredPictures(self.folder / PICTURES)

    def migrate(self) -> None:
        """From now on, a case of format 1 needs nothing from its page. Do not call it under the folder's lock."""
        _ = self.pictures

    def slide(self) -> Slide:
        if not self.result.scan:
            raise CoverslipError("This case is not a slide.")
        return find_slide(self.folder, self.result.fields[0].file, self.result.scan.fingerprint)

    def photograph(self, field: Field) -> Path | None:
        """A field's own file, unless that is gone or has been changed."""
        if self.result.scan:  # read as a photograph, a slide's file could give its label
            return None
        if field.checksum:
            return find_photograph(self.folder, field, self._files)
        path = self.folder / field.file
        if not (path.is_file() and path.resolve().is_relative_to(self.folder.resolve())):
            return None
        with suppress(UnreadableError, IndexError, KeyError):
            photo = _page_of(path, field, PREVIEW_PIXELS)
            same_size = (photo.width, photo.height) == (field.width, field.height)
            if same_size and migration.is_same_picture(photo.pixels, self.pictures[field.id, PREVIEW]):
                return path
        return None

    def copy_of(self, field: Field) -> Path:
        """Where the picture of a fully reviewed field is kept, unless its photograph lies in the case's folder."""
        return self.folder / COPIES / f"{field.id}.jpg"

    def preview(self, field: Field) -> bytes | None:
        return self.pictures.get((field.id, PREVIEW)) or self.large_picture(field, PREVIEW_PIXELS)

    def large_picture(self, field: Field, most_pixels: float = _MOST_PIXELS) -> bytes | None:
        """The best JPEG of a field that can be had. It never shows anything but what was analysed."""
        if self.result.scan:
            share = min(1, math.sqrt(most_pixels / math.prod(field.extent)))
            width, height = (max(1, round(side * share)) for side in field.extent)
            return jpeg(self.slide().read(field.box, (width, height)), _QUALITY)
        if path := self.photograph(field):
            return jpeg(fitted(_page_of(path, field, most_pixels).pixels, most_pixels), _QUALITY)
        if self.copy_of(field).is_file():
            return self.copy_of(field).read_bytes()
        return self.pictures.get((field.id, PREVIEW))

    def keep_picture(self, field: Field) -> None:
        """Makes sure that the case's folder alone is enough to train on this field."""
        copy = self.copy_of(field)
        original = self.photograph(field)
        if copy.exists() or (original and original.is_relative_to(self.folder.resolve())):
            return
        picture = self.large_picture(field) or _no_pictures(self.folder)
        with replacing(copy) as scratch:
            scratch.write_bytes(picture)

    def with_pictures(self, result: CaseResult) -> CaseResult:
        """A version of this case's result, with the stored pictures. A slide's fields have none but their maps."""
        by_field: dict[int, dict[str, bytes]] = {}
        for (owner, kind), picture in self.pictures.items():
            by_field.setdefault(owner, {})[kind] = picture
        fields = []
        for field in result.fields:
            maps = by_field.get(field.id, {})
            preview = maps.pop(PREVIEW, b"")
            if result.scan:
                preview = b""
            elif not (preview or field.error):
                preview = self.preview(field) or _no_pictures(self.folder)
            fields.append(replace(field, preview=preview, maps=maps) if preview or maps else field)
        if not result.scan:
            return replace(result, fields=fields)
        overview = by_field.get(WHOLE_SLIDE, {}).get(OVERVIEW) or _no_pictures(self.folder)
        return replace(result, fields=fields, scan=replace(result.scan, overview=overview))

    @cached_property
    def _files(self) -> set[str]:
        return {Path(field.file).name for field in self.result.fields}

    def _store(self, pictures: Mapping[Key, bytes]) -> bool:
        """False in a folder that cannot be written to, such as an archive's."""
        try:
            with output_folder(self.folder, guard=self.log.holding_result) as scratch:
                write_pictures(pictures, scratch / PICTURES)
        except CoverslipError:
            return False
        return True


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise CoverslipError(f"{path} is damaged. Restore it from a copy.") from error


def _page_of(path: Path, field: Field, enough_pixels: float) -> Photo:
    return read_photo(path, read_header(path, field.page), enough_pixels)


def _no_pictures(folder: Path) -> NoReturn:
    raise CoverslipError(f"The pictures of the case in {folder} are missing. Copy its whole folder again.")
