"""The served folder: its cases, models and assays. No name that a page sends can lead out of it."""

import functools
import re
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path

from coverslip.assays.storage import built_in_assays
from coverslip.cases import layout
from coverslip.cases.log import ReplacedError
from coverslip.cases.reviewed import ReviewedCase
from coverslip.core.errors import CoverslipError
from coverslip.files.reading import printable
from coverslip.inference.storage import CARD, bundled_models

MODELS = "models"
ASSAYS = "assays"
CAMERA = "from-camera"
ITSELF = "~"  # names the served folder where that is itself a case
_OPEN_CASES = 8
_UNSAFE = re.compile(r'[/\\:*?"<>|\x00-\x1f\ud800-\udfff]|^[.~]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?= *(\.|$))", re.IGNORECASE)  # no file's name on Windows


class NotFoundError(CoverslipError):
    pass


class ServedFolder:
    def __init__(self, root: Path, camera: Path | None = None) -> None:
        """`camera` is the folder that the camera's own software saves to."""
        self.root = root.resolve()
        self.camera = (camera or root / CAMERA).resolve()
        self._lock = threading.Lock()
        self._opened = functools.lru_cache(_OPEN_CASES)(lambda folder, _: ReviewedCase.open(folder))
        self._still_open: weakref.WeakValueDictionary[object, ReviewedCase] = weakref.WeakValueDictionary()

    def folder(self, name: str) -> Path:
        folder = self.root if name == ITSELF else self.root / name
        listed = name == ITSELF or not (name.startswith(".") or self._reserved(name) or re.search(r"[/\\\x00]", name))
        if not (listed and folder.is_dir() and self.holds(folder)):
            raise NotFoundError(f'There is no case "{name}".')
        return folder

    def name_of(self, folder: Path) -> str:
        return ITSELF if folder == self.root else folder.name

    def folders(self) -> Iterator[Path]:
        """All that may hold a case."""
        yield self.root
        for folder in self.root.glob("[!.]*/"):
            inside = not folder.is_symlink() or self.holds(folder)
            if inside and not self._reserved(folder.name) and folder.name == printable(folder.name):
                yield folder

    def holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.root)

    def case(self, name: str, result: str | None = None) -> ReviewedCase:
        """`result` is the SHA-256 of the result.json that a page shows, which must still be the case's."""
        folder = self.folder(name)
        if not layout.is_case(folder):
            raise NotFoundError(f'The case "{name}" has not been analysed.')
        self._refuse_links(folder)
        with self._lock:
            key = folder, layout.stamp(folder / layout.RESULT)
            case = self._still_open.setdefault(key, self._opened(*key))
        if result not in (None, case.stored.log.result_sha256):
            raise ReplacedError
        return case

    def case_in_passing(self, folder: Path) -> ReviewedCase:
        """A slide's result takes seconds to read, so listing must not push the open cases out."""
        self._refuse_links(folder)
        return self._still_open.get((folder, layout.stamp(folder / layout.RESULT))) or ReviewedCase.open(folder)

    def free_folder(self, name: str) -> Path:
        """For a new case. Its name is `name` without what a file's name cannot hold."""
        folder = self.root / safe_name(name)
        taken = folder.is_symlink() or folder.is_file() or (folder.exists() and any(folder.iterdir()))
        if taken or self._reserved(folder.name):
            raise CoverslipError(f'There is already something named "{folder.name}". Give the case another name.')
        return folder

    def models(self) -> dict[str, Path]:
        cards = sorted((self.root / MODELS).glob(f"[!.]*/{CARD}"))
        return bundled_models() | {f"{MODELS}/{card.parent.name}": card.parent for card in cards if self.holds(card)}

    def assays(self) -> dict[str, Path]:
        files = sorted((self.root / ASSAYS).glob("[!.]*.toml"))
        return built_in_assays() | {f"{ASSAYS}/{file.stem}": file for file in files if self.holds(file)}

    def chosen(self, model: str | None, assay: str | None) -> tuple[Path | None, Path | None]:
        """The model or else the assay that a page has named."""
        if not (path := self.models().get(model) if model else self.assays().get(assay or "")):
            raise NotFoundError(f'There is no {"model" if model else "assay"} "{model or assay or ""}".')
        return (path, None) if model else (None, path)

    def _reserved(self, name: str) -> bool:
        of_a_case = name.casefold() in (layout.SIGNED, "geojson") and layout.is_case(self.root)
        return of_a_case or name.casefold() in (MODELS, ASSAYS, CAMERA) or self.root / name == self.camera

    def _refuse_links(self, folder: Path) -> None:
        """A photograph needs no such check, since it is read only if it has the checksum that the result records."""
        if any((folder / name).is_symlink() and not self.holds(folder / name) for name in (*layout.ALL, "report.html")):
            raise NotFoundError(f'The case "{folder.name}" has a link that leads out of the served folder.')


def safe_name(name: str) -> str:
    if len(name.encode(errors="replace")) > 200:
        raise CoverslipError(f"The name {printable(name[:40])}... is too long.")
    safe = _UNSAFE.sub("_", name) or "_"
    return f"_{safe}" if _DEVICE.match(safe) else safe
