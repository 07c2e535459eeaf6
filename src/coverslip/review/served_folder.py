"""The served folder: its cases, models and assays. No name that a page sends can lead out of it."""

import datetime
import functools
import os
import re
import threading
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path

from coverslip.cases import layout
from coverslip.cases.incoming import free_name
from coverslip.cases.log import ReplacedError
from coverslip.cases.reviewed import ReviewedCase
from coverslip.core.details import Details
from coverslip.core.errors import CoverslipError
from coverslip.files.reading import printable
from coverslip.files.shipped import CARD, built_in_assays, bundled_models

MODELS = "models"
ASSAYS = "assays"
CAMERA = "from-camera"
ITSELF = "~"  # names the served folder where that is itself a case
_OPEN_CASES = 8
_DEEPEST = 6  # names in the path of a dropped file. Windows allows a path 260 characters.
_UNSAFE = re.compile(r'[/\\:*?"<>|\x00-\x1f\ud800-\udfff]|^[.~]|[. ]$')
# No file can have such a name on Windows, where a served folder may be copied to.
_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³])(?= *(\.|$))", re.IGNORECASE)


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
        folder = self.path_of(name)
        listed = name == ITSELF or not (name.startswith(".") or self._reserved(name) or re.search(r"[/\\\x00]", name))
        if not (listed and folder.is_dir() and self.holds(folder)):
            raise NotFoundError(f'There is no case "{name}".')
        return folder

    def path_of(self, name: str) -> Path:
        """Only for a name that is known to be a case's."""
        return self.root if name == ITSELF else self.root / name

    def name_of(self, folder: Path) -> str:
        return ITSELF if folder == self.root else folder.name

    def folders(self) -> Iterator[Path]:
        """All that may hold a case."""
        return map(Path, self.paths().values())

    def paths(self) -> dict[str, str]:
        """The same by their names, and as text, which is quicker for thousands."""
        paths = {}
        with os.scandir(self.root) as entries:
            for entry in entries:
                name = entry.name
                is_listed = not (name.startswith(".") or self._reserved(name)) and name == printable(name)
                if is_listed and entry.is_dir() and (not entry.is_symlink() or self.holds(Path(entry))):
                    paths[name] = entry.path
        return paths | {ITSELF: str(self.root)}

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

    def folder_for(self, name: str, info: Mapping[str, str]) -> Path:
        """For a new case. Without a `name`, it is named after its accession number, or its patient and the day."""
        details = Details.of(info)
        own = details.accession or f"{details.patient_id} {datetime.date.today()}".strip()
        return self.free_folder(name or free_name(safe_name(own[:40]), self.root, taken=(MODELS, ASSAYS, CAMERA)))

    def free_folder(self, name: str) -> Path:
        """For a new case. Its name is `name` without what a file's name cannot hold."""
        if _DEVICE.match(name):
            raise CoverslipError(f'Windows keeps the name "{name}" for a device. Give the case another name.')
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
        is_camera = name == self.camera.name and self.camera.parent == self.root
        return of_a_case or is_camera or name.casefold() in (MODELS, ASSAYS, CAMERA)

    def _refuse_links(self, folder: Path) -> None:
        """A photograph needs no such check, since it is read only if it has the checksum that the result records."""
        if any((folder / name).is_symlink() and not self.holds(folder / name) for name in (*layout.ALL, "report.html")):
            raise NotFoundError(f'The case "{folder.name}" has a link that leads out of the served folder.')


def safe_path(path: str) -> Path:
    """A relative path that is made of safe names."""
    return Path(*map(safe_name, re.split(r"[/\\]+", path.strip("/\\"))[-_DEEPEST:]))


def safe_name(name: str) -> str:
    if len(name.encode(errors="replace")) > 200:
        raise CoverslipError(f"The name {printable(name[:40])}... is too long.")
    safe = _UNSAFE.sub("_", name) or "_"
    return f"_{safe}" if _DEVICE.match(safe) else safe
