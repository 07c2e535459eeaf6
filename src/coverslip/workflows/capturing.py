"""A case that grows field by field at the microscope, and its counts so far."""

import itertools
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from coverslip.core.errors import CoverslipError
from coverslip.core.field import Field, Reason
from coverslip.core.progress import silent
from coverslip.files.output import replacing
from coverslip.files.parallel import each
from coverslip.images.case import Case
from coverslip.images.frame_picker import FramePicker, Sight
from coverslip.images.frames import with_frames
from coverslip.images.glance import Glance
from coverslip.images.sources import FileSource, Source
from coverslip.inference.judging import Judge
from coverslip.inference.overlaps import Overlaps
from coverslip.inference.pipeline import Page, as_one_case, at_scale_of_cells, read_pages
from coverslip.report.analysis import Analysis
from coverslip.workflows.analysis import concluded

MAX_FIELDS = 2000
_DECLINED = {Reason.DARK: Sight.EMPTY, Reason.BLANK: Sight.EMPTY, Reason.BLURRED: Sight.BLURRED}
_REMEASURED = 3  # the scale is measured again whenever the case has grown this many times


class CaptureEndedError(CoverslipError):
    def __init__(self) -> None:
        super().__init__("This capture was finished, or another was opened. Its fields are kept. Reload to go on.")


@dataclass(eq=False)
class Shot:
    """One field of a capture, as it was read alone."""

    number: int  # never given twice
    source: Source
    page: Page
    path: Path | None  # of a file that is not yet part of an analysis, and so may be removed
    sharpness: float = float("inf")  # as the frame picker measures it, if it picked this


class Capture:
    """Each field is on disk before it is read, so all of this can be made again from the files.

    `place_for` says where to keep a file of a given name. `analysed` are the photographs of an earlier analysis.
    The methods may be called from several threads.
    """

    def __init__(self, judge: Judge, place_for: Callable[[str], Path], analysed: Sequence[Source] = ()) -> None:
        self.judge = judge
        self.shots: list[Shot] = []
        self._given = judge  # before any scale was measured
        self._place_for = place_for
        self._numbers = itertools.count(1)
        self._taking = threading.RLock()
        self._picker = FramePicker()
        self._looked: tuple[Glance, Sight] | None = None
        self._last_taken: Shot | None = None
        self._counting = threading.Lock()
        self._measured_at = 0  # fields
        self._overlaps = Overlaps(judge.assay)
        self._registered: list[Shot] = []
        self._closed = False
        self._keep(self._read(analysed, removable=False))

    def look(self, glance: Glance, seconds: float) -> tuple[Sight, complex | None]:
        """What the camera shows, and how far that lies from the last frame that was taken."""
        with self._taking:
            sight = self._picker.look(glance, seconds)
            self._looked = glance, sight
            return sight, self._picker.offset

    def take(self, jpeg: bytes, by_hand: bool = False) -> Shot | Sight:
        """The whole frame of the last look. Unless it is taken `by_hand`, one that is unfit gives the reason."""
        with self._taking:
            if not self._looked:
                raise CoverslipError("A frame must be looked at before it is taken.")
            glance, sight = self._looked
            self._looked = None
            path = self.store(f"field-{self._next_frame():03}.jpg", jpeg)
            [shot] = self._read([FileSource(path.name, path)])
            field = shot.page.field
            if field.error:
                path.unlink()
                raise CoverslipError(f"The camera's picture cannot be used. {field.error}")
            if not by_hand and field.unfit in _DECLINED:
                path.unlink()
                self._picker.decline(glance, _DECLINED[field.unfit])
                return _DECLINED[field.unfit]
            if sight is Sight.SHARPER and self._last_taken and not self._may_warn(self._last_taken.page.field):
                self._discard(self._last_taken.path)
            shot.sharpness = glance.sharpness
            self.shots = [*self.shots, shot]
            self._last_taken = None if by_hand else shot
            self._picker.take(glance)
            return shot

    def store(self, name: str, content: bytes) -> Path:
        """Writes a file whole, and through to the disk."""
        if self._closed:
            raise CaptureEndedError
        if len(self.shots) >= MAX_FIELDS:
            raise CoverslipError(f"A capture may have up to {MAX_FIELDS:,} fields. Finish this one.")
        path = self._place_for(name)
        with replacing(path) as scratch, scratch.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        return path

    def add(self, paths: Sequence[Path]) -> list[Shot]:
        """Photographs or videos that lie where `place_for` said."""
        shots = self._read([FileSource(path.name, path) for path in paths])
        self._keep(shots)
        return shots

    def remove(self, path: Path) -> None:
        """Deletes a file with its fields. Their place on the slide can then be taken again."""
        with self._taking:
            self._discard(path)
            self._picker.forget()
            self._remember(self.shots)

    def close(self) -> None:
        """Waits for a frame that is being taken. No file is stored or removed after it."""
        with self._taking:
            self._closed = True

    def so_far(self, name: str, info: Mapping[str, str]) -> tuple[list[Shot], Analysis | None]:
        """The shots, and their result, which has a field for each."""
        with self._counting:
            if len(self.shots) > _REMEASURED * self._measured_at:
                self._measure_scale()
            shots, result = self._counted(name, info)
            # The area goes by the scale, and she is about to finish on the strength of it.
            grading = self.judge.assay.grading
            enough = result and grading and round(result.summary.facts.area) >= grading.fields
            if enough and self._measured_at != len(shots) and self._measure_scale():
                return self._counted(name, info)
            return shots, result

    def _counted(self, name: str, info: Mapping[str, str]) -> tuple[list[Shot], Analysis | None]:
        if not (shots := self.shots):
            return [], None
        if shots[: len(self._registered)] != self._registered:
            self._overlaps = Overlaps(self.judge.assay)
        self._registered = shots
        judged = as_one_case([shot.page for shot in shots], self.judge, self._overlaps)
        return shots, concluded(Case(name, [], []), judged, info)

    def _read(self, files: Sequence[Source], removable: bool = True) -> list[Shot]:
        judge = self.judge
        paths = {file.name: file.path for file in files if removable and isinstance(file, FileSource)}
        sources = with_frames(files, silent)
        read = each(lambda source: read_pages(source, judge), sources, "", silent)
        return [
            Shot(next(self._numbers), source, page, paths.get(source.name))
            for source, pages in zip(sources, read, strict=True)
            for page in pages
        ]

    def _keep(self, shots: list[Shot]) -> None:
        with self._taking:
            self.shots = [*self.shots, *shots]
            self._remember(shots)

    def _remember(self, shots: Sequence[Shot]) -> None:
        for shot in shots:
            if shot.page.sketch and shot.page.field.unfit is not Reason.BLURRED:
                self._picker.remember(shot.page.sketch, shot.sharpness)

    def _discard(self, path: Path | None) -> None:
        if path and not self._closed:
            path.unlink(missing_ok=True)
            self.shots = [shot for shot in self.shots if shot.path != path]
            self._last_taken = None

    def _may_warn(self, field: Field) -> bool:
        """Such a frame stays beside a sharper one, which may show another focal plane."""
        assay = self.judge.assay
        is_negative = not assay.decision or field.label == assay.decision.negative
        return bool(field.findings.are(assay.flagged).any()) or not is_negative

    def _next_frame(self) -> int:
        stems = (Path(shot.source.name).stem.removeprefix("field-") for shot in self.shots)
        return max((int(stem) for stem in stems if stem.isdecimal()), default=0) + 1

    def _measure_scale(self) -> bool:
        """As the analysis of all the files will. If that changes it, they are read again, and it gives True."""
        self._measured_at = len(self.shots)
        judge = at_scale_of_cells(self._given, list(dict.fromkeys(shot.source for shot in self.shots)))
        if judge.options.enlargement == self.judge.options.enlargement:
            return False
        with self._taking:
            self.judge = judge
            shots = self.shots
        for source, group in itertools.groupby(shots, lambda shot: shot.source):
            for shot, page in zip(group, read_pages(source, judge), strict=False):
                shot.page = page
        return True
