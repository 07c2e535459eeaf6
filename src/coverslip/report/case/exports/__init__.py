"""A case's files for other programs. A new kind is a module in this folder, and a line here."""

from pathlib import Path
from typing import Protocol

from coverslip.report.case.exports import annotations, fhir, tables
from coverslip.report.case.tasks.base import TaskReport


class Export(Protocol):
    FILES: tuple[str, ...]  # that every case gets
    OCCASIONAL: tuple[str, ...]  # how the names of its other files begin

    def write(self, report: TaskReport, folder: Path) -> None: ...


EXPORTS: list[Export] = [
    tables,
    annotations,
    fhir,
]
