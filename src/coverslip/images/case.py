"""Which files are the photographs of a case."""

import os
from dataclasses import dataclass
from pathlib import Path

from coverslip.core.errors import CoverslipError
from coverslip.files.output import without_reports
from coverslip.files.reading import printable, visible_files
from coverslip.images.photo import is_image


@dataclass(frozen=True)
class Case:
    name: str
    photographs: dict[Path, str]  # each with its name relative to the case
    notes: list[str]


def open_case(path: Path, subfolders: bool = False) -> Case:
    """One photograph, or those of one folder. Subfolders may be other patients, so they are never added unasked."""
    if path.is_file():
        return Case(printable(path.stem), {path: printable(path.name)}, [])
    if not path.is_dir():
        raise CoverslipError(f"{path} does not exist. Give a folder of photographs of one specimen, or one photograph.")
    images = [file for file in without_reports(visible_files(path)) if is_image(file)]
    if not images:
        raise CoverslipError(f"{path} has no photographs. Give a folder of JPEG, PNG, BMP, TIFF, WebP or HEIC files.")

    notes = []
    below = list(dict.fromkeys(printable(f.parent.relative_to(path).as_posix()) for f in images if f.parent != path))
    listed = ", ".join(below[:5]) + (", ..." if len(below) > 5 else "")
    if below and not subfolders:
        if own := [file for file in images if file.parent == path]:
            notes.append(f"Images in subfolders were not analysed ({listed}). --subfolders adds them to the case.")
            images = own
        elif len(below) > 1:
            raise CoverslipError(
                f"{path} has photographs in several subfolders ({listed}), which may be different specimens. "
                "Give one of them, or add --subfolders if all are of one specimen."
            )
    names = {file: printable(file.relative_to(path).as_posix()) for file in images}
    return Case(printable(Path(os.path.abspath(path)).name), names, notes)  # noqa: PTH100 (a link keeps its own name)
