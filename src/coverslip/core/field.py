"""One field of a case: a photograph, a page of a stack, a frame or a part of a slide, and what was found in it."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal

import numpy as np

from coverslip.core.findings import By, Findings
from coverslip.core.measures import measures
from coverslip.core.overlap import Overlap
from coverslip.core.regions import Regions

Status = Literal["ok", "unreadable", "duplicate", "excluded"]
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".wmv")


class Reason(StrEnum):
    """Why a field is not counted."""

    DARK = "dark"
    BLANK = "blank"
    BLURRED = "blurred"
    OTHER_SPECIMEN = "other_specimen"
    NO_TISSUE = "no_tissue"  # the one field that stands for an empty slide
    REPEAT = "repeat"
    DAMAGED = "damaged"
    REVIEWER = "reviewer"


_STATUSES: dict[Reason | None, Status] = {None: "ok", Reason.DAMAGED: "unreadable", Reason.REPEAT: "duplicate"}


@dataclass(frozen=True, eq=False, repr=False)
class Field:
    file: str  # relative to the case
    width: int
    height: int
    objects: Findings  # all of them, counted or not
    id: int = 0  # from 1 in a case, and the same in every version of it
    reason: Reason | None = None  # None if the field is counted
    unfit: Reason | None = None  # the model's verdict, which a user or a reviewer may have overruled
    grey: bool = False  # whether it lacks the colour that the model goes by
    repeat_of: int | None = None  # the id of the field that stands in its place
    error: str = ""  # what the decoder said of a damaged one
    restored: bool = False  # whether it is counted by a reviewer's choice
    reviewed: bool = False  # whether a reviewer has marked it as fully reviewed
    seen: bool = False  # whether a reviewer has had it on her screen
    checksum: str = ""  # the SHA-256 of its photograph's file
    orientation: int = 1  # EXIF's, by which the photograph was turned upright
    area: float = 1  # the smear that it adds to the case, in the protocol's fields
    overlap: Overlap | None = None  # None unless other photographs show some of the same smear
    page: int | None = None  # from 1, in a file that has several. Of a video's frame, its time in milliseconds, plus 1.
    region: tuple[int, int, int, int] | None = None  # its box in a slide, whose size and coordinates it then has
    preview: bytes = b""  # a JPEG for the report, without the camera's metadata
    mpp: float | None = None  # microns per pixel, where that is known
    tissue: float | None = None  # its area in pixels, where the assay reports sizes
    regions: Regions | None = None  # its map, if one was made
    label: str | None = None  # this and the rest are of a classified field
    label_by: By = By.MODEL
    probabilities: dict[str, float] | None = None
    maps: dict[str, bytes] = field(default_factory=dict)  # JPEGs: "evidence", and "region" if one was taken

    def __post_init__(self) -> None:
        if len(set(self.objects.ids.tolist())) < len(self.objects):
            raise ValueError(f"two objects of {self.name} have the same id")

    def __repr__(self) -> str:
        return f"Field({self.name!r}, {self.reason or self.label or self.findings})"

    @property
    def status(self) -> Status:
        return _STATUSES.get(self.reason, "excluded")

    @cached_property
    def findings(self) -> Findings:
        """The objects that are counted. A field that is not counted has none."""
        return self.objects[self.objects.counted & (self.reason is None)]

    @cached_property
    def candidates(self) -> Findings:
        """The objects that are shown for review, and not counted."""
        return self.objects[~self.objects.counted & ~self.is_twin] if self.reason is None else self.objects

    @property
    def twins(self) -> Findings:
        """Its views of cells that another photograph stands for. They are neither findings nor candidates."""
        return self.objects[self.is_twin]

    @property
    def cells(self) -> Findings:
        """All the counted cells that it shows, also those that are counted in another photograph."""
        if self.overlap is None or self.reason is not None:
            return self.findings
        objects = self.objects
        labels = objects.labels.copy()
        counted = objects.counted.copy()
        for row, finding in enumerate(objects.ids.tolist()):
            if (twin := self.overlap.twins.get(finding)) and twin.label:
                labels[row] = objects.classes.index(twin.label)
                counted[row] = True
        return replace(objects, labels=labels, counted=counted)[counted]

    @property
    def share(self) -> float:
        """How much of what it shows it adds to the case: less than 1 if other photographs show some of it too."""
        return self.overlap.share if self.overlap else 1

    @property
    def is_twin(self) -> np.ndarray:
        if self.overlap is None:
            return np.zeros(len(self.objects), bool)
        return np.isin(self.objects.ids, list(self.overlap.twins))

    @property
    def shows_nothing(self) -> bool:
        """What a model finds in such a field is the camera's noise."""
        return self.reason is not None and self.unfit in (Reason.DARK, Reason.BLANK)

    @property
    def name(self) -> str:
        if self.region:
            return f"X {self.region[0]}, Y {self.region[1]}"
        if self.page is None:
            return self.file
        return f"{self.file} {clock(self.page - 1)}" if self.is_of_video else f"{self.file} page {self.page}"

    @property
    def is_of_video(self) -> bool:
        return self.file.lower().endswith(VIDEO_SUFFIXES)

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.region or (0, 0, self.width, self.height)

    @property
    def extent(self) -> tuple[int, int]:
        x0, y0, x1, y1 = self.box
        return x1 - x0, y1 - y0

    def measured(self, findings: Findings, row: int) -> dict[str, float]:
        """The size of one of its objects, if that has an outline or the assay reports sizes."""
        return measures(findings, row, self.mpp) if findings.outline(row) or self.tissue is not None else {}


def clock(milliseconds: int) -> str:
    """A time in a video, such as 1:07.25."""
    minutes, rest = divmod(milliseconds, 60_000)
    return f"{minutes}:{rest // 10 / 100:05.2f}"
