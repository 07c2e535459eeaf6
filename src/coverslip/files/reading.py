"""Reads the text files that users bring, refusing those past the limits."""

import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from pydantic_core import from_json

from coverslip.core.errors import CoverslipError, UnreadableError

MAX_TEXT_MB = 300
_PACKED_SUFFIXES = (".geojson", ".json", ".xml")
MAX_NESTING = 200  # pydantic's JSON parser stops here of its own accord


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is a compressed label file."""
    limit = MAX_TEXT_MB * 10**6
    try:
        if not path.is_file():
            raise UnreadableError(path, "there is no such file.")
        if path.stat().st_size <= limit:
            content = path.read_bytes() if unpacked_name(path) == path else _unpacked(path, limit + 1)
            if len(content) <= limit:
                return content
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UnreadableError(path, f"it cannot be unpacked ({error}). Export it again.") from error
    except OSError as error:
        raise UnreadableError(path, f"{error.strerror}.") from error
    raise CoverslipError(f"{path} is over the limit of {MAX_TEXT_MB} MB. Split it into several files.")


def unpacked_name(path: Path) -> Path:
    """`a.geojson` for `a.geojson.gz`, and for an `a.zip` that holds one GeoJSON file. Any other name stays."""
    suffix = path.suffix.lower()
    if suffix not in (".gz", ".zip"):
        return path
    inner = path.with_suffix("")
    inner_suffix = inner.suffix.lower()
    if suffix == ".zip":
        try:
            with zipfile.ZipFile(path) as archive:
                [member] = _members(archive)
        except (OSError, ValueError, zipfile.BadZipFile):  # no single file is in it
            return path
        inner_suffix = Path(member).suffix.lower()
    if inner_suffix not in _PACKED_SUFFIXES:
        return path
    return inner if inner.suffix.lower() in _PACKED_SUFFIXES else inner.with_name(inner.name + inner_suffix)


def _members(archive: zipfile.ZipFile) -> list[str]:
    return [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]


def _unpacked(path: Path, most_bytes: int) -> bytes:
    if path.suffix.lower() == ".gz":
        with gzip.open(path) as stream:
            return stream.read(most_bytes)
    with zipfile.ZipFile(path) as archive, archive.open(_members(archive)[0]) as member:
        return member.read(most_bytes)


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UnreadableError(path, "it is not UTF-8 text. Save it again with the encoding UTF-8.") from error


def read_json(path: Path) -> Any:
    try:
        return from_json(read_text(path))
    except ValueError as error:
        if "recursion limit" in str(error):
            raise too_deep(path) from error
        raise UnreadableError(path, f"it is not valid JSON ({error}). Export it again.") from error


def read_xml(path: Path) -> Element:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import iterparse

    depth = 0
    try:
        events = iterparse(io.BytesIO(read_bytes(path)), events=("start", "end"))
        for event, _ in events:
            depth += 1 if event == "start" else -1
            if depth > MAX_NESTING:
                raise too_deep(path)
    except DefusedXmlException as error:
        raise CoverslipError(
            f"{path} declares XML entities, which can hide other content. Remove its DOCTYPE."
        ) from error
    except (ParseError, ValueError, LookupError) as error:
        raise UnreadableError(path, f"it is not valid XML ({error}). Save it again, as UTF-8.") from error
    return events.root


def too_deep(path: Path) -> CoverslipError:
    return CoverslipError(f"{path} is nested more than {MAX_NESTING} levels deep, which no label file needs.")


def printable(text: str) -> str:
    """A file's name or a command's argument may hold bytes that are no text."""
    return re.sub(r"[\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)


def natural_order(name: object) -> list[Any]:
    """A sort key that puts field-2 before field-10."""
    parts = re.split(r"([0-9]+)", str(name).casefold())
    return [[int(part) if i % 2 else part for i, part in enumerate(parts)], str(name)]


def visible_files(folder: Path) -> Iterator[Path]:
    """Every file below `folder`, in natural order, without hidden files and archive debris."""
    walked = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in walked:  # a link that leads in a circle
            folders.clear()
            continue
        walked.add(real)
        shown = (name for name in folders if not name.startswith(".") and name not in ("__MACOSX", "@eaDir"))
        folders[:] = sorted(shown, key=natural_order)
        here = Path(parent)
        yield from (here / name for name in sorted(names, key=natural_order) if not name.startswith("."))
