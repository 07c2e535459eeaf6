"""Output folders that appear whole, and never replace a file that coverslip did not write."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from coverslip.core.errors import CoverslipError
from coverslip.files.locks import BusyError, locked

MANIFEST = ".coverslip.json"  # the checksum of each file that coverslip wrote in a folder
_MAIN_FILES = ("report.html", "result.json", "evaluation.html", "check.html", "comparison.html", "card.json")
_SCRATCH = ".coverslip-"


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


def is_half_written(folder: Path, name: str) -> bool:
    """Whether the file `name` and those that belong with it are being replaced, or were when a run was killed."""
    return len(set(written_files(folder).get(name, []))) > 1


@contextmanager
def output_folder(
    folder: Path, replaces: str | tuple[str, ...] = (), guard: Callable[[], AbstractContextManager] = nullcontext
) -> Iterator[Path]:
    """Yield a scratch folder, whose files move to `folder` once the block has ended well.

    Files of an earlier run whose names start with `replaces` are removed if this run has no such file.
    If the folder exists by then, they move within `guard()`, which may lock it and refuse.
    """
    check_destination(folder, [])
    try:
        with _scratch_for(folder.absolute()) as scratch:
            yield scratch
            new = _checksums(scratch)
            if folder.exists() or not _become(scratch, folder, new):
                with guard():
                    _merge(scratch, folder, new, replaces)
    except OSError as error:
        raise CoverslipError(f"{folder} could not be written: {error.strerror or error}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file, which takes the place of `path` once the block has ended well."""
    with _scratch_for(path.absolute().parent) as scratch:
        yield scratch / path.name
        path.parent.mkdir(exist_ok=True)
        with ExitStack() as undo:
            _swap(path, scratch / path.name, scratch / _SCRATCH, undo)
            undo.pop_all()


def remove_scratch(folders: Iterable[Path]) -> None:
    """Remove what killed runs left. A run that is alive holds the lock beside its scratch folder."""
    for folder in folders:
        for scratch in list(folder.glob(_SCRATCH + "[0-9a-f]" * 12)):
            with suppress(OSError, BusyError), _claimed(scratch, seconds=0):
                pass


@contextmanager
def _claimed(scratch: Path, seconds: float) -> Iterator[None]:
    """Holds a scratch folder's lock, and then removes both."""
    lock = scratch.with_name(f"{scratch.name}.lock")
    claimed = False
    try:
        with locked(lock, seconds):
            claimed = True
            try:
                yield
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    finally:
        if claimed:
            with suppress(OSError):
                lock.unlink()


@contextmanager
def _scratch_for(folder: Path) -> Iterator[Path]:
    """It lies in the folder or beside it, where the next run will look for it."""
    home = folder if folder.exists() else folder.parent
    made = [path for path in (home, *home.parents) if not path.exists()]
    home.mkdir(parents=True, exist_ok=True)
    remove_scratch({home, folder.parent})
    scratch = home / f"{_SCRATCH}{secrets.token_hex(6)}"
    try:
        with _claimed(scratch, seconds=60):
            scratch.mkdir()
            yield scratch
    finally:
        with suppress(OSError):  # they are not empty if all went well
            for path in made:
                path.rmdir()


def _checksums(scratch: Path) -> dict[str, list[str]]:
    """The main files come last, since it is by them that a folder is known."""
    files = sorted((path for path in scratch.rglob("*") if path.is_file()), key=lambda path: path.name in _MAIN_FILES)
    return {path.relative_to(scratch).as_posix(): [sha256(path)] for path in files}


def _become(scratch: Path, folder: Path, new: dict[str, list[str]]) -> bool:
    """False if another run has made the folder meanwhile."""
    (scratch / MANIFEST).write_text(json.dumps(new))
    try:
        scratch.rename(folder)
    except OSError:
        if folder.is_dir():
            return False
        raise
    return True


def _merge(scratch: Path, folder: Path, new: dict[str, list[str]], replaces: str | tuple[str, ...]) -> None:
    def record(files: dict[str, list[str]]) -> None:
        (scratch / MANIFEST).write_text(json.dumps(files))
        (scratch / MANIFEST).replace(folder / MANIFEST)

    check_destination(folder, new)
    old = written_files(folder)
    stale = {name for name in old.keys() - new.keys() if name.startswith(replaces)}
    removed = [name for name in stale if _unchanged(folder / name, old[name])]
    # Both versions are listed while files move, so that a run killed here can simply be repeated.
    record({name: old.get(name, []) + new.get(name, []) for name in old | new})
    with ExitStack() as undo:
        undo.callback(record, old)
        for number, name in enumerate([*removed, *new]):
            _swap(folder / name, scratch / name, scratch / f"{_SCRATCH}{number}", undo)
        undo.pop_all()
    record({name: sums for name, sums in old.items() if name not in stale} | new)


def _swap(path: Path, new: Path, spare: Path, undo: ExitStack) -> None:
    """Replace `path` by `new`, or remove it if there is none. `spare` keeps the old file for `undo`."""
    existed = path.exists()
    if existed:
        try:
            os.link(path, spare)
        except OSError:  # a memory stick has no links
            shutil.copyfile(path, spare)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        if new.exists():
            new.replace(path)
        else:
            path.unlink()
    except PermissionError as error:
        raise CoverslipError(
            f"{path} cannot be replaced, so nothing was changed. If it is open in another program, close it."
        ) from error
    if existed:
        undo.callback(spare.replace, path)
    else:
        undo.callback(path.unlink)


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())


def _unchanged(path: Path, checksums: list[str]) -> bool:
    return path.is_file() and sha256(path) in checksums


def _stays_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts
