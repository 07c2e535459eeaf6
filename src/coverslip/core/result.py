"""What the analysis of one case found."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coverslip.core.details import Details
from coverslip.core.field import Field
from coverslip.core.fields import Block, Fields, added
from coverslip.core.notes import Note


@dataclass(frozen=True)
class Scan:
    """How a slide was divided into fields. Those that hold only glass are not in the result."""

    fingerprint: str
    columns: int
    rows: int
    scale: float | None  # its pixels per pixel of the model's training images
    mpp: float | None
    overview: bytes = field(default=b"", repr=False)  # a JPEG


@dataclass(frozen=True, eq=False)
class Result:
    case: str
    date: str
    assay_name: str
    classes: tuple[str, ...]  # for classified fields, "uncertain" too
    model_name: str
    model_sha256: str
    fields: list[Field]
    summary: Mapping[str, Any]
    info: dict[str, str]
    notes: list[Note]
    synthetic: bool
    scan: Scan | None = field(default=None, kw_only=True)  # if the case is a slide
    source: Path | None = field(default=None, kw_only=True)  # the folder or file that was analysed

    @property
    def counts(self) -> dict[str, int]:
        return count(self.classes, self.fields)

    @property
    def counted_fields(self) -> list[Field]:
        return [entry for entry in self.fields if entry.status == "ok"]

    @property
    def details(self) -> Details:
        """The patient and the specimen, as `info` gives them."""
        return Details.of(self.info)

    @property
    def unreadable(self) -> list[Field]:
        return [entry for entry in self.fields if entry.status == "unreadable"]


def count(classes: tuple[str, ...], fields: Sequence[Field]) -> dict[str, int]:
    """Objects of each class, or fields where those are classified."""
    totals = added(Fields.of(fields).by_block(_counts_in))
    return {name: totals[name] for name in classes}


def _counts_in(block: Block) -> Counter[str | None]:
    totals: Counter[str | None] = Counter()
    for entry in block.fields:
        if entry.status == "ok":
            objects = entry.objects
            totals.update(objects.classes[label] for label in objects.labels[objects.counted].tolist())
            totals[entry.label] += 1
    return totals
