"""Output folders that appear whole, and never replace a file that coverslip did not write."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coverslip.core.errors import CoverslipError

MANIFEST = ".coverslip.json"  # the checksum of each file that coverslip wrote in a folder
_MAIN_FILES = ("report.html", "result.json", "evaluation.html", "check.html", "comparison.html", "card.json")


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def written_files(folder: Path) -> dict[str, list[str]]:
    """The files that coverslip wrote in `folder`, each with the checksums that it may have."""
    try:
        listed = json.loads((folder / MANIFEST).read_bytes())
        return {name: list(sums) for name, sums in listed.items() if _stays_inside(name)}
    except (OSError, ValueError, AttributeError, TypeError):
        return {}


def without_reports(files: Iterable[Path]) -> list[Path]:
    """Leave out the files of reports and models, which must never be taken for photographs or labels."""
    files = list(files)
    ours = set()
    for page in files:
        if page.name in _MAIN_FILES and page.name in (written := written_files(page.parent)):
            ours |= {page.parent / name for name in written}
    return [file for file in files if file not in ours]


def check_destination(folder: Path, names: Iterable[str]) -> None:
    """Refuse unless the files `names` can be written in `folder` without loss. Call before long work."""
    nearest = _nearest_existing(folder)
    if not nearest.is_dir():
        raise CoverslipError(f"{nearest} is a file. Give a folder for the output.")
    if not os.access(nearest, os.W_OK):
        raise CoverslipError(f"{nearest} cannot be written to. Give another folder for the output.")
    ours = written_files(folder)
    for name in names:
        if (folder / name).exists() and not _unchanged(folder / name, ours.get(name, [])):
            cause = "was changed after coverslip wrote it" if name in ours else "was not written by coverslip"
            raise CoverslipError(
                f"{folder / name} {cause}, so it will not be replaced. Move it, or give another output folder."
            )


@contextmanager
def output_folder(folder: Path, replaces: str | tuple[str, ...] = ()) -> Iterator[Path]:
    """Yield a scratch folder, whose files move to `folder` once the block has ended well.

    Files of an earlier run whose names start with `replaces` are removed if this run has no such file.
    """
    check_destination(folder, [])
    scratch = _nearest_existing(folder) / f".coverslip-{secrets.token_hex(6)}"
    try:
        scratch.mkdir()
        yield scratch
        _publish(scratch, folder, replaces)
    except OSError as error:
        raise CoverslipError(f"{folder} could not be written: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def remove_scratch(folders: Iterable[Path]) -> None:
    """Remove what killed runs left. Each is renamed first, so that a run which is alive cannot publish half of it."""
    for scratch in [path for folder in folders for path in folder.glob(".coverslip-" + "[0-9a-f]" * 12)]:
        with suppress(OSError):
            shutil.rmtree(scratch.rename(scratch.with_name(f".coverslip-{secrets.token_hex(6)}")))


def _publish(scratch: Path, folder: Path, replaces: str | tuple[str, ...]) -> None:
    new = {p.relative_to(scratch).as_posix(): [sha256(p)] for p in scratch.rglob("*") if p.is_file()}
    if not folder.exists():
        (scratch / MANIFEST).write_text(json.dumps(new))
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch.rename(folder)
        return

    def record(files: dict[str, list[str]]) -> None:
        (scratch / MANIFEST).write_text(json.dumps(files))
        (scratch / MANIFEST).replace(folder / MANIFEST)

    check_destination(folder, new)
    old = written_files(folder)
    # Both versions are listed while files move, so that a run killed here can simply be repeated.
    record({name: old.get(name, []) + new.get(name, []) for name in old | new})
    for name in new:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).replace(folder / name)
    for name in old.keys() - new.keys():
        if name.startswith(replaces) and _unchanged(folder / name, old.pop(name)):
            (folder / name).unlink()
    record(old | new)


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())


def _unchanged(path: Path, checksums: list[str]) -> bool:
    return path.is_file() and sha256(path) in checksums


def _stays_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts
