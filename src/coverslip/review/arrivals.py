"""Looks over the files of an upload, by their content: which make the case, and why each other is passed over."""

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coverslip.cases.layout import Stamp, stamp
from coverslip.cases.originals import checksum_of
from coverslip.cases.result import CaseResult
from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.files.reading import visible_files
from coverslip.images.case import Case, files_of, is_field_file, series_of, slides_and_photographs
from coverslip.images.slide import fingerprint, open_slide
from coverslip.images.sources import FileSource
from coverslip.images.video import is_video

MAX_PHOTOGRAPHS = 5000  # in one case


@dataclass
class Arrivals:
    upload: Path
    photographs: list[Path] = field(default_factory=list)  # and videos
    slide: list[Path] = field(default_factory=list)  # its own file, and then those that belong with it
    passed_over: dict[Path, str] = field(default_factory=dict)  # with the reason for each
    checksums: set[str] = field(default_factory=set)
    refusal: str = ""  # why they cannot be one case

    @property
    def files(self) -> list[Path]:
        return self.photographs or self.slide[:1]

    def require(self, files: int) -> None:
        """`files` is how many the page has shown."""
        if self.refusal or not self.files:
            raise CoverslipError(self.refusal or "Add the photographs or the slide first.")
        if len(self.files) != files:
            raise CoverslipError(f"{len(self.files)} of {files} files arrived. Add them again.")

    def described(self) -> dict[str, Any]:
        def shown(path: Path) -> str:
            return "/".join(path.relative_to(self.upload).parts)

        return {
            "files": [path.name for path in self.files],
            "kind": "slide" if self.slide else "file" if any(map(is_video, self.files)) else "photograph",
            "folders": list(dict.fromkeys(filter(None, (shown(path.parent) for path in self.files)))),
            "passed_over": [[shown(path), reason] for path, reason in self.passed_over.items()],
            "refusal": self.refusal,
        }


def looked_over(upload: Path, joined: CaseResult | None = None) -> Arrivals:
    """`joined` is the case that they are added to."""
    files = list(visible_files(upload))
    videos = set(filter(is_video, files))
    images = [file for file in files if file not in videos and is_field_file(file)]
    slides, photographs = slides_and_photographs(images)
    readable = {*slides, *photographs, *videos}
    others = [file for file in images if file not in readable]
    of_slides = {slide: _files_of_slide(slide, others) for slide in slides}
    parts = {part for own in of_slides.values() for part in own[1:]}
    arrivals = Arrivals(upload)
    known = {field.checksum: f"It is here already, as {field.file}." for field in joined.fields} if joined else {}
    kept_slides: list[Path] = []
    for file in files:
        if file in parts:
            continue
        if file not in readable:
            arrivals.passed_over[file] = (
                "It is a slide's label or thumbnail." if file in others else "It is not an image."
            )
        elif fault := "" if file in videos else _fault(file, stamp(file), file in of_slides):
            arrivals.passed_over[file] = fault
        elif (checksum := fingerprint(file) if file in of_slides else checksum_of(file)) in known:
            arrivals.passed_over[file] = known[checksum]
        else:
            known[checksum] = f"It is here already, as {file.name}."
            arrivals.checksums.add(checksum)
            (kept_slides if file in of_slides else arrivals.photographs).append(file)
    arrivals.slide = of_slides[kept_slides[0]] if kept_slides else []
    arrivals.refusal = _refusal(kept_slides, len(arrivals.photographs), joined)
    return arrivals


def _files_of_slide(slide: Path, others: list[Path]) -> list[Path]:
    series = series_of(slide)
    levels = [file for file in others if series and file.parent == slide.parent and series_of(file) == series]
    return [*files_of(Case("", [], [], slide)), *levels]


@functools.lru_cache(2 * MAX_PHOTOGRAPHS)
def _fault(file: Path, _: Stamp, is_slide: bool) -> str:
    try:
        if is_slide:
            open_slide(file)
        else:
            FileSource(file.name, file).headers()
    except UnreadableError as error:
        return error.sentence
    return ""


def _refusal(slides: list[Path], photographs: int, joined: CaseResult | None) -> str:
    if len(slides) > 1:
        return f"These are {len(slides)} slides. Make a case of each."
    if slides and (photographs or joined):
        return f"{slides[0].name} is a slide, which is a case by itself."
    if photographs + (len({field.file for field in joined.fields}) if joined else 0) > MAX_PHOTOGRAPHS:
        return f"A case may have up to {MAX_PHOTOGRAPHS:,} photographs."
    return ""
