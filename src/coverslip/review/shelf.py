"""The served folder: its cases, models and assays. No name that a page sends can lead out of it."""

import functools
import re
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from coverslip.assays.storage import built_in_assays
from coverslip.core.errors import CoverslipError
from coverslip.datasets.results import PAGE, RESULT
from coverslip.datasets.reviews import COPIES
from coverslip.files.reading import natural_order, printable, read_bytes
from coverslip.files.review_log import REVIEW
from coverslip.images.case import slides_and_photographs
from coverslip.images.photo import is_image
from coverslip.inference.storage import CARD, bundled_models
from coverslip.report.phrases import plural
from coverslip.review.case import SIGNED, CaseUnderReview
from coverslip.review.edits import Order

MODELS, ASSAYS = "models", "assays"
ITSELF = "~"  # names the served folder where that is itself a case
ORDER = ".order.json"  # the model and the details that a case was added with, for when its analysis is interrupted
_OPEN_CASES = 8
_FILES_OF_A_SLIDE = 30  # more are taken for photographs, since telling means opening each TIFF
_OPENED = RESULT, PAGE, REVIEW, f"{REVIEW}-journal", SIGNED, COPIES  # a photograph is checked when it is read
_UNSAFE = re.compile(r'[/\\:*?"<>|\x00-\x1f\ud800-\udfff]|^[.~]|[. ]$')


class NotFoundError(CoverslipError):
    pass


class Shelf:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._lock = threading.Lock()
        self._opened = functools.lru_cache(_OPEN_CASES)(lambda folder, _: CaseUnderReview(folder, self.models()))
        self._still_open: weakref.WeakValueDictionary[object, CaseUnderReview] = weakref.WeakValueDictionary()
        self._overviews: dict[Path, tuple[object, dict[str, Any]]] = {}

    def folder(self, name: str) -> Path:
        folder = self.root if name == ITSELF else self.root / name
        listed = name == ITSELF or not (name.startswith(".") or self._reserved(name) or re.search(r"[/\\\x00]", name))
        if not (listed and folder.is_dir() and self.holds(folder)):
            raise NotFoundError(f'There is no case "{name}".')
        return folder

    def holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.root)

    def case(self, name: str) -> CaseUnderReview:
        folder = self.folder(name)
        if not (folder / RESULT).is_file():
            raise NotFoundError(f'The case "{name}" has not been analysed.')
        self._refuse_links(folder)
        with self._lock:
            key = folder, _stamp(folder / RESULT)
            return self._still_open.setdefault(key, self._opened(*key))

    def free_folder(self, name: str) -> Path:
        """For a new case. Its name is `name` without what a file's name cannot hold."""
        folder = self.root / safe_name(name)
        taken = folder.is_symlink() or folder.is_file() or (folder.exists() and any(folder.iterdir()))
        if taken or self._reserved(folder.name):
            raise CoverslipError(f'There is already something named "{folder.name}". Give the case another name.')
        return folder

    def overviews(self) -> list[dict[str, Any]]:
        """Unsigned cases first, and among those the most urgent."""
        rows = sorted(
            (row for row in map(self._overview, self._case_folders()) if row), key=lambda r: natural_order(r["name"])
        )
        return sorted(rows, key=lambda row: (row["status"] != "signed", row.get("urgency", [5])), reverse=True)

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
        of_a_case = name.casefold() in (SIGNED, "geojson") and (self.root / RESULT).exists()
        return of_a_case or name.casefold() in (MODELS, ASSAYS)

    def _refuse_links(self, folder: Path) -> None:
        if any((folder / name).is_symlink() and not self.holds(folder / name) for name in _OPENED):
            raise NotFoundError(f'The case "{folder.name}" has a link that leads out of the served folder.')

    def _order(self, folder: Path) -> dict[str, Any] | None:
        path = folder / ORDER
        try:
            return Order.model_validate_json(read_bytes(path)).model_dump() if self.holds(path) else None
        except (CoverslipError, ValidationError):
            return None

    def _case_folders(self) -> Iterator[Path]:
        yield self.root
        for folder in self.root.glob("[!.]*/"):
            if not self._reserved(folder.name) and folder.name == printable(folder.name) and self.holds(folder):
                yield folder

    def _overview(self, folder: Path) -> dict[str, Any] | None:
        names = {"name": printable(folder.name), "id": ITSELF if folder == self.root else folder.name}
        if not (folder / RESULT).is_file():
            images = [file for file in folder.glob("[!.]*") if file.is_file() and is_image(file)]
            waiting = {"status": "not analysed", "headline": _contents(images), "order": self._order(folder)}
            return names | waiting if images else None
        stamp = _stamp(folder / RESULT), _stamp(folder / REVIEW)
        if self._overviews.get(folder, [None])[0] != stamp:
            try:
                self._refuse_links(folder)
                # A slide's result takes seconds to read, and listing must not push the open cases out.
                case = self._still_open.get((folder, stamp[0])) or CaseUnderReview(folder, self.models())
                self._overviews[folder] = stamp, case.overview()
            except CoverslipError as error:
                return names | {"status": "cannot be opened", "headline": str(error)}
        return names | self._overviews[folder][1]


def safe_name(name: str) -> str:
    if len(name.encode(errors="replace")) > 200:
        raise CoverslipError(f"The name {printable(name[:40])}... is too long.")
    return _UNSAFE.sub("_", name) or "_"


def _contents(images: list[Path]) -> str:
    slides, photographs = slides_and_photographs(images) if len(images) <= _FILES_OF_A_SLIDE else ([], images)
    kinds = (slides, "slide"), (photographs, "photograph")
    return " and ".join(plural(len(files), kind) for files, kind in kinds if files)


def _stamp(path: Path) -> tuple[int, int] | None:
    return (status.st_mtime_ns, status.st_size) if (status := path.exists() and path.stat()) else None
