"""Unpacks a ZIP that was dropped on the page."""

import shutil
import zipfile
import zlib
from pathlib import Path

from coverslip.cases.incoming import free_name
from coverslip.core.errors import CoverslipError
from coverslip.review.guard import MAX_SLIDE_MB
from coverslip.review.served_folder import safe_path

_MOST_PACKED = 200  # times. No microscope's pictures shrink that much.
_SMALL_BYTES = 10**8


def unpack(archive: Path, folder: Path, most_files: int) -> None:
    """All of it or nothing. No name in it leads out of `folder`."""
    try:
        with zipfile.ZipFile(archive) as opened:
            members = [member for member in opened.infolist() if _is_visible(member)]
            _check(members, most_files, archive)
            for member in members:
                path = folder / safe_path(member.filename)
                path.parent.mkdir(parents=True, exist_ok=True)
                path = path.with_name(free_name(path.name, path.parent))
                with opened.open(member) as packed, path.open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, zipfile.BadZipFile | zlib.error | EOFError | NotImplementedError | ValueError):
            raise CoverslipError(
                f"It cannot be unpacked ({error}). Unpack it yourself, and drop the folder."
            ) from error
        raise


def _is_visible(member: zipfile.ZipInfo) -> bool:
    parts = member.filename.replace("\\", "/").split("/")
    return bool(parts[-1]) and not parts[-1].startswith(".") and "__MACOSX" not in parts


def _check(members: list[zipfile.ZipInfo], most_files: int, archive: Path) -> None:
    size = sum(member.file_size for member in members)
    if not members:
        raise CoverslipError("It holds no file.")
    if any(member.flag_bits & 1 for member in members):
        raise CoverslipError("It has a password. Unpack it yourself, and drop the folder.")
    if len(members) > most_files:
        raise CoverslipError(f"It holds {len(members):,} files, which is more than one case may have.")
    if size > min(MAX_SLIDE_MB * 1e6, max(_SMALL_BYTES, _MOST_PACKED * archive.stat().st_size)):
        raise CoverslipError(f"It would unpack to {size / 1e6:,.0f} MB. Unpack it yourself, and drop the folder.")
