"""The names in a case's folder, other than those of its reports."""

import os
import re
from pathlib import Path

RESULT = "result.json"
PICTURES = "pictures.sqlite"
COLUMNS = "columns.npz"
LAB = "lab.json"
REVIEW = "review.sqlite"
SIGNED = "signed"
COPIES = ".fields"
SOURCE = ".source"  # apart from result.json, which is passed on, because a folder's name can name a patient
ORDER = ".order.json"  # the model and details that were chosen in the browser, for an analysis that is interrupted
CAPTURE = ".capture"  # its photographs were copied in at the microscope, and more may follow
BATCH = ".batch.json"  # what a batch made the report from
DRAFT = ".draft.json"  # the details that the draft was written again with, after they were corrected
LOCK = ".lock"
INCOMING = ".incoming"  # photographs that wait to be added
REMOVED = ".removed"  # photographs that were taken out of the case
MENDED = ".mended"  # the case's next result, until it has taken the place of the present one
_HIDDEN = (COPIES, SOURCE, ORDER, CAPTURE, BATCH, DRAFT, LOCK, INCOMING, REMOVED, MENDED)
ALL = (RESULT, PICTURES, COLUMNS, LAB, REVIEW, f"{REVIEW}-journal", SIGNED, *_HIDDEN)

Stamp = tuple[int, ...] | None


def is_case(folder: Path) -> bool:
    return (folder / RESULT).is_file()


def signed_folder(folder: Path, number: int) -> Path:
    return folder / SIGNED / str(number)


def signed_numbers(folder: Path) -> list[int]:
    """The signed versions that a case's folder holds, the oldest first."""
    names = (path.name for path in (folder / SIGNED).glob("*"))
    return sorted(int(name) for name in names if re.fullmatch("[1-9][0-9]{0,8}", name))


def stamp(path: Path | str) -> Stamp:
    """Changes whenever the file does. None if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path takes longer to make than to look up)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
