"""Photographs or a slide on their way in. They become a case all at once, with its details, or not at all."""

import os
import re
import secrets
import shutil
import time
from collections.abc import AsyncIterator
from pathlib import Path

from coverslip.cases import layout
from coverslip.core.errors import CoverslipError
from coverslip.report.case.writing import FILES
from coverslip.review.bodies import NewCase
from coverslip.review.served_folder import NotFoundError, ServedFolder, safe_name

MAX_PHOTOGRAPHS = 5000  # in one case
_PREFIX = ".upload-"
_ABANDONED_SECONDS = 3600  # not at once, since another server may be filling it


class Uploads:
    def __init__(self, served: ServedFolder) -> None:
        self._served = served
        self._sweep()

    def begin(self, name: str) -> str:
        """Returns the upload's key. A name that is taken is refused before the photographs are sent."""
        self._served.free_folder(name)
        self._sweep()
        key = secrets.token_hex(8)
        (self._served.root / f"{_PREFIX}{key}").mkdir()
        return key

    async def receive(self, key: str, file: str, content: AsyncIterator[bytes]) -> str:
        """Returns the name that the file was given."""
        folder = self._folder(key)
        if _count(folder) >= MAX_PHOTOGRAPHS:
            raise CoverslipError(f"A case may have up to {MAX_PHOTOGRAPHS} photographs.")
        partial = folder / f".{secrets.token_hex(6)}"
        path = folder / safe_name(file)
        try:
            with partial.open("wb") as stream:
                async for chunk in content:
                    stream.write(chunk)
            while path.exists() or path.name in (*FILES, *layout.ALL):  # two cameras may both have an IMG_1.jpg
                path = path.with_stem(f"{path.stem}+")
            partial.rename(path)
        finally:
            partial.unlink(missing_ok=True)
        return path.name

    def finish(self, key: str, case: NewCase) -> str:
        """Returns the name of the case's folder."""
        folder = self._folder(key)
        final = self._served.free_folder(case.name)
        self._served.chosen(case.order.model, case.order.assay)
        if (arrived := _count(folder)) != case.photographs:
            raise CoverslipError(f"{arrived} of {case.photographs} photographs arrived. Add the case again.")
        (folder / layout.ORDER).write_text(case.order.model_dump_json(), encoding="utf-8")
        if final.exists():
            final.rmdir()
        folder.rename(final)
        return final.name

    def abandon(self, key: str) -> None:
        shutil.rmtree(self._folder(key))

    def _folder(self, key: str) -> Path:
        folder = self._served.root / f"{_PREFIX}{key}"
        if not (re.fullmatch("[0-9a-f]{16}", key) and folder.is_dir() and not folder.is_symlink()):
            raise NotFoundError("That upload has ended. Add the case again.")
        return folder

    def _sweep(self) -> None:
        for folder in self._served.root.glob(f"{_PREFIX}{'[0-9a-f]' * 16}"):
            if time.time() - folder.lstat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


def _count(folder: Path) -> int:
    with os.scandir(folder) as entries:
        return sum(not entry.name.startswith(".") for entry in entries)
