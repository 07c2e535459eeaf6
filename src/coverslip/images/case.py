"""Which files are the photographs of a case, or its slide."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.core.notes import Note, NoteCode
from coverslip.files.output import without_reports
from coverslip.files.reading import printable, visible_files
from coverslip.images.photo import is_image
from coverslip.images.pyramid import vendor_of
from coverslip.images.slide import is_slide, open_slide
from coverslip.images.sources import FileSource, Source
from coverslip.images.video import is_clip, is_video

_OF_A_SLIDE = re.compile(r"label|macro|thumb|overview|preview|barcode", re.IGNORECASE)
_LONGEST_LIST = 1 << 16  # bytes


@dataclass(frozen=True)
class Case:
    name: str
    photographs: Sequence[Source]
    notes: list[Note]
    slide: Path | None = None  # in place of photographs
    folder: Path | None = None  # that the photographs' names are relative to


def open_case(path: Path, subfolders: bool = False) -> Case:
    """One photograph, or those of one folder. Subfolders may be other patients, so they are never added unasked."""
    if path.is_file() and is_slide(path):
        return Case(printable(path.stem), [], [], path)
    if path.is_file():
        return Case(printable(path.stem), [FileSource(printable(path.name), path)], [], folder=path.parent)
    if not path.is_dir():
        raise CoverslipError(f"{path} does not exist. Give a folder of one specimen's photographs, a video or a slide.")
    images = [file for file in without_reports(visible_files(path)) if is_field_file(file)]
    if not images:
        raise CoverslipError(f"{path} has no photographs. Give a folder of JPEG, PNG, BMP, TIFF, WebP or HEIC files.")

    notes = []
    below = list(dict.fromkeys(printable(f.parent.relative_to(path).as_posix()) for f in images if f.parent != path))
    listed = ", ".join(below[:5]) + (", ..." if len(below) > 5 else "")
    if below and not subfolders:
        if own := [file for file in images if file.parent == path]:
            notes.append(Note(NoteCode.SUBFOLDERS_SKIPPED, {"folders": listed}))
            images = own
        elif len(below) > 1:
            raise CoverslipError(
                f"{path} has photographs in several subfolders ({listed}), which may be different specimens. "
                "Give one of them, or add --subfolders if all are of one specimen."
            )
    name = printable(Path(os.path.abspath(path)).name)  # noqa: PTH100 (a link keeps its own name)
    slides, photographs = slides_and_photographs(images)
    if photographs and not (slides and all(map(is_video, photographs))):  # a scan among them is reported as unreadable
        kept = filter({*slides, *photographs}.__contains__, images)
        sources = [FileSource(printable(file.relative_to(path).as_posix()), file) for file in kept]
        return Case(name, sources, notes, folder=path)
    if len(slides) > 1:
        raise CoverslipError(f"{path} has {len(slides)} slides. Give one of them, or use `coverslip batch` for all.")
    return Case(name, [], notes, slides[0])


def is_field_file(path: Path) -> bool:
    """Whether a file is meant as a photograph, a slide or a video."""
    return is_video(path) or is_image(path)


def files_of(case: Case) -> list[Path]:
    """All that the case's pixels come from."""
    if case.slide:
        return [case.slide, *_parts_of(case.slide)]
    return [source.path for source in case.photographs if isinstance(source, FileSource)]


def slides_and_photographs(images: list[Path], among_photographs: bool = True) -> tuple[list[Path], list[Path]]:
    """One file for each slide, and the photographs and videos.

    A slide's label or thumbnail is neither, since it can name a patient. Nor is the clip of a phone's live photograph.
    """
    stills = {file.with_suffix("") for file in images if not is_video(file)}
    images = [file for file in images if not (file.with_suffix("") in stills and is_clip(file))]
    possible = {file for file in images if is_slide(file)}
    if not possible:
        return [], images
    stems = {file.with_suffix("") for file in possible}
    parts = {part for file in possible for part in _parts_of(file)}

    def belongs_to_a_slide(file: Path) -> bool:
        return bool(file in parts or _OF_A_SLIDE.search(file.stem) or {file.parent, file.with_suffix("")} & stems)

    images = [file for file in images if file in possible or not belongs_to_a_slide(file)]
    scans = [file for file in images if file in possible and is_slide(file, among_photographs and len(images) > 1)]
    slides = {}
    for file in sorted(scans, key=lambda file: file.stat().st_size if file.exists() else 0):
        slides[series_of(file) or file] = file  # of a DICOM slide's files, the largest stands for all
    standing = set(slides.values())
    scanned = set(scans)
    return [file for file in scans if file in standing], [file for file in images if file not in scanned]


def _parts_of(slide: Path) -> list[Path]:
    """The other files of a slide: MIRAX keeps them in a folder, and Hamamatsu lists them in its VMS or VMU file."""
    if slide.suffix.lower() == ".mrxs":
        return [file for file in visible_files(slide.with_suffix("")) if file.suffix in (".dat", ".ini")]
    if not slide.is_file() or slide.stat().st_size > _LONGEST_LIST or vendor_of(slide) != "hamamatsu":
        return []
    values = {line.partition(b"=")[2].strip() for line in slide.read_bytes().splitlines()}
    return sorted(file for file in slide.parent.iterdir() if os.fsencode(file.name) in values)


def series_of(file: Path) -> str:
    """The same for all files of one DICOM slide, and empty for any other."""
    try:
        return open_slide(file).series if vendor_of(file) == "dicom" else ""
    except UnreadableError:
        return ""
