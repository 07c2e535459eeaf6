"""Errors that a user can mend, and that never need a traceback."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class CoverslipError(Exception):
    """A refusal. The message names the file, the cause and the remedy."""


class UnreadableError(CoverslipError):
    """One file could not be read, which need not stop the others. `reason` leaves out the file's name."""

    def __init__(self, file: object, reason: str) -> None:
        super().__init__(f"{file} cannot be read: {reason}")
        self.file, self.reason = file, reason

    def __reduce__(self) -> tuple[type, tuple[object, str]]:
        return type(self), (self.file, self.reason)  # it may have to come back from another machine

    @property
    def sentence(self) -> str:
        return self.reason[0].upper() + self.reason[1:]


def mistakes_by_key(error: ValidationError) -> str:
    """Word a failed validation as `classes[2].color: ...`, counting list items from 1."""
    lines = []
    for mistake in error.errors()[:5]:
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in mistake["loc"])
        cause = "no such key" if mistake["type"] == "extra_forbidden" else mistake["msg"]
        lines.append(f"{key.lstrip('.')}: {cause.removeprefix('Value error, ')}".lstrip(": "))
    return "; ".join(lines)
