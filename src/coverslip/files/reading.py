"""Reads the text files that users bring, refusing those past the limits."""

import io
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from pydantic_core import from_json

from coverslip.core.errors import CoverslipError, UnreadableError

MAX_TEXT_MB = 300
MAX_NESTING = 200  # pydantic's JSON parser stops here of its own accord


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise UnreadableError(path, "there is no such file.")
        if path.stat().st_size > MAX_TEXT_MB * 1e6:
            raise CoverslipError(f"{path} is over the limit of {MAX_TEXT_MB} MB. Split it into several files.")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableError(path, f"{error.strerror}.") from error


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
