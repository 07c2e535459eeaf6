"""Files on their way in. They make a case, or join one, only once all have arrived and been looked over."""

import filecmp
import re
import secrets
import shutil
import time
from collections.abc import AsyncIterator
from pathlib import Path

from fastapi.concurrency import run_in_threadpool

from coverslip.cases import layout
from coverslip.cases.incoming import free_name, place_for
from coverslip.core.errors import CoverslipError
from coverslip.report.case.writing import FILES
from coverslip.review.arrivals import MAX_PHOTOGRAPHS, Arrivals, looked_over
from coverslip.review.bodies import NewCase
from coverslip.review.served_folder import NotFoundError, ServedFolder, safe_path
from coverslip.review.unpacking import unpack

_PREFIX = ".upload-"
_ABANDONED_SECONDS = 3600  # not at once, since another server may be filling it
_MOST_FILES = 2 * MAX_PHOTOGRAPHS


class Uploads:
    """Each file lies at the path that it had in its drop."""

    def __init__(self, served: ServedFolder) -> None:
        self._served = served
        self._received: dict[str, int] = {}
        self._sweep()

    def begin(self) -> str:
        """Returns the upload's key."""
        self._sweep()
        key = secrets.token_hex(8)
        (self._served.root / f"{_PREFIX}{key}").mkdir()
        return key

    async def receive(self, key: str, file: str, content: AsyncIterator[bytes]) -> None:
        """A file that is sent twice is one file. A ZIP is unpacked into a folder of its name."""
        folder = self._folder(key)
        self._received[key] = self._received.get(key, 0) + 1
        if self._received[key] > _MOST_FILES:
            raise CoverslipError(f"A case may have up to {MAX_PHOTOGRAPHS:,} photographs.")
        path = folder / safe_path(file)
        partial = folder / f".{secrets.token_hex(6)}"
        try:
            with partial.open("wb") as stream:
                async for chunk in content:
                    stream.write(chunk)
            await run_in_threadpool(_keep, partial, path)
        finally:
            partial.unlink(missing_ok=True)

    def arrivals(self, key: str, case: str = "") -> Arrivals:
        """`case` names the one that they are to join."""
        return looked_over(self._folder(key), self._served.case(case).stored.result if case else None)

    def finish(self, key: str, case: NewCase) -> str:
        """Returns the name of the new case's folder."""
        arrivals = self.arrivals(key)
        arrivals.require(case.files)
        final = self._served.folder_for(case.name, case.order.info)
        made = self._folder(key) / ".case"
        made.mkdir(exist_ok=True)
        (made / layout.ORDER).write_text(case.order.model_dump_json(), encoding="utf-8")
        for path in arrivals.photographs:
            path.rename(made / free_name(path.name, made, FILES))
        for path in arrivals.slide:  # its files name each other
            target = made / path.relative_to(arrivals.slide[0].parent)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
        if final.exists():
            final.rmdir()
        made.rename(final)
        self.abandon(key)
        return final.name

    def join(self, key: str, case: str, files: int) -> None:
        """The photographs then wait in the case's folder."""
        arrivals = self.arrivals(key, case)
        arrivals.require(files)
        for path in arrivals.photographs:
            path.rename(place_for(self._served.folder(case), path.name))
        self.abandon(key)

    def abandon(self, key: str) -> None:
        shutil.rmtree(self._folder(key))
        self._received.pop(key, None)

    def _folder(self, key: str) -> Path:
        folder = self._served.root / f"{_PREFIX}{key}"
        if not (re.fullmatch("[0-9a-f]{16}", key) and folder.is_dir() and not folder.is_symlink()):
            raise NotFoundError("That upload has ended. Add the files again.")
        return folder

    def _sweep(self) -> None:
        for folder in self._served.root.glob(f"{_PREFIX}{'[0-9a-f]' * 16}"):
            if time.time() - folder.lstat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


def _keep(received: Path, path: Path) -> None:
    if path.is_file() and filecmp.cmp(received, path, shallow=False):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    free = path.with_name(free_name(path.name, path.parent))
    if path.suffix.lower() == ".zip":
        unpack(received, free, _MOST_FILES)
    else:
        received.rename(free)
