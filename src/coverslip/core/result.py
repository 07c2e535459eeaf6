"""What the analysis of one case found, and its form in `result.json`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from coverslip.core.findings import Findings
from coverslip.core.measures import measures

FORMAT = 1
NO_COLOUR = "It is grey, and the model goes by colour."  # a field's note
_TINY_SCORE = 0.001

Status = Literal["ok", "unreadable", "duplicate", "excluded"]


@dataclass(frozen=True, eq=False)
class Field:
    file: str  # relative to the case
    width: int
    height: int
    status: Status
    findings: Findings  # counted; empty unless the status is "ok"
    candidates: Findings  # shown for review, and not counted
    notes: list[str] = field(default_factory=list)
    page: int | None = None  # from 1, in a file that has several
    preview: bytes = field(default=b"", repr=False)  # a JPEG for the report, without the camera's metadata
    unfit: bool = False  # it is then excluded, unless the user or a reviewer said otherwise
    held: int = 0  # of an excluded field: how many of the first candidates would have been counted
    marked: int = 0  # how many of the last objects in `passing` are a reviewer's
    mpp: float | None = None  # microns per pixel, where that is known
    tissue: float | None = None  # its area in pixels, where the assay reports sizes
    label: str | None = None  # these three are of a classified field
    probabilities: dict[str, float] | None = None
    maps: dict[str, bytes] = field(default_factory=dict, repr=False)  # JPEGs: "evidence", and "region" if one was taken

    @property
    def name(self) -> str:
        return self.file if self.page is None else f"{self.file} page {self.page}"

    @property
    def passing(self) -> np.ndarray:
        """Which of its findings and then its candidates count, if the field does."""
        return np.arange(len(self.findings) + len(self.candidates)) < len(self.findings) + self.held

    @property
    def by_reviewer(self) -> np.ndarray:
        """Which of its findings and then its candidates a reviewer marked. Their scores are not the model's."""
        passing = self.passing
        return passing & (np.arange(len(passing)) >= passing.sum() - self.marked)

    def measured(self, findings: Findings, row: int) -> dict[str, float]:
        """The size of one of its findings or candidates, if that has an outline or the assay reports sizes."""
        return measures(findings, row, self.mpp) if findings.outline(row) or self.tissue is not None else {}

    def to_json(self) -> dict[str, Any]:
        if self.probabilities is None:
            content: dict[str, Any] = {
                "findings": _objects(self, self.findings),
                "candidates": _objects(self, self.candidates),
            }
        else:
            content = {"label": self.label} if self.status == "ok" else {"label": None, "candidate": self.label}
            content["probabilities"] = {name: round(chance, 4) for name, chance in self.probabilities.items()}
        known = {"mpp": self.mpp and round(self.mpp, 5), "tissue": self.tissue and round(self.tissue)}
        known |= {"unfit": self.unfit or None, "held": self.held or None, "marked": self.marked or None}
        return {
            "file": self.file,
            **({} if self.page is None else {"page": self.page}),
            "width": self.width,
            "height": self.height,
            "status": self.status,
            "notes": self.notes,
            **{key: value for key, value in known.items() if value is not None},
            **content,
        }


@dataclass(frozen=True, eq=False)
class Result:
    case: str
    date: str
    assay_name: str
    classes: tuple[str, ...]  # for classified fields, "uncertain" too
    model_name: str
    model_sha256: str
    fields: list[Field]
    summary: dict[str, Any]
    info: dict[str, str]
    notes: list[str]
    synthetic: bool

    @property
    def counts(self) -> dict[str, int]:
        return count(self.classes, self.fields)

    @property
    def counted_fields(self) -> list[Field]:
        return [entry for entry in self.fields if entry.status == "ok"]

    @property
    def identifiers(self) -> dict[str, str]:
        """The part of `info` that says whose specimen this is."""
        return {key: value for key, value in self.info.items() if re.search(r"patient|accession", key, re.IGNORECASE)}

    @property
    def unreadable(self) -> list[Field]:
        return [entry for entry in self.fields if entry.status == "unreadable"]

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "case": self.case,
            "date": self.date,
            "assay": self.assay_name,
            "model": {"name": self.model_name, "sha256": self.model_sha256},
            "info": self.info,
            "notes": self.notes,
            "synthetic": self.synthetic,
            "counts": self.counts,
            "summary": self.summary,
            "fields": [entry.to_json() for entry in self.fields],
        }


def count(classes: tuple[str, ...], fields: Sequence[Field]) -> dict[str, int]:
    """Objects of each class, or fields where those are classified."""
    totals: Counter[str | None] = Counter()
    for entry in fields:
        if entry.status == "ok":
            totals.update(dict(zip(entry.findings.classes, entry.findings.counts().tolist(), strict=True)))
            totals[entry.label] += 1
    return {name: totals[name] for name in classes}


def _objects(field: Field, findings: Findings) -> list[dict[str, Any]]:
    objects = []
    boxes, centers = findings.boxes.round(1).tolist(), findings.centers.round(1).tolist()
    for row, name in enumerate(findings.names):
        score = float(findings.scores[row].round(4))
        scores = {name: score}
        if findings.class_scores is not None:
            every = zip(findings.classes, findings.class_scores[row].round(4).tolist(), strict=True)
            scores |= {other: value for other, value in every if value >= _TINY_SCORE}
        objects.append({"label": name, "score": score, "scores": scores, "box": boxes[row], "center": centers[row]})
        objects[-1] |= field.measured(findings, row)
        if outline := findings.outline(row):
            objects[-1]["polygon"] = max((part[0] for part in outline), key=len).round(2).tolist()
    return objects
