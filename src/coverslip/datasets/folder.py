"""The files of a dataset, and which image a label file means."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath

from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.files.output import without_reports
from coverslip.files.reading import read_bytes, visible_files
from coverslip.images.photo import SUFFIXES, is_image

# Folders whose name says what kind of file they hold, and nothing about which image it is.
ROLE_FOLDERS = {"images", "image", "img", "imgs", "jpegimages", "labels", "annotations", "masks", "mask"}
_TEXT_SUFFIXES = {".txt", ".xml", ".json", ".geojson", ".csv", ".tsv", ".dat", ".yaml", ".yml"}
_SPLIT = re.compile(r"(?:(train)(?:ing)?|(val)(?:id|idation)?|(test)(?:ing)?)(?:[ _-]?(?:set|data|images|\d{4}))?")


def split_named(names: Iterable[str]) -> str | None:
    """The split that the first of these folder names or words stands for."""
    for name in names:
        if found := _SPLIT.fullmatch(name.strip().casefold()):
            return found[1] or found[3] or "valid"
    return None


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()  # macOS and Windows spell one name differently


class Folder:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            cause = "is a file" if root.exists() else "does not exist"
            raise CoverslipError(f"{root} {cause}. Give the folder that holds the images and their labels.")
        self.root = root
        self.files = without_reports(visible_files(root))
        self.images = [path for path in self.files if path.suffix.lower() not in _TEXT_SUFFIXES and is_image(path)]

    def ending(self, *suffixes: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() in suffixes]

    def mentioning(self, suffixes: tuple[str, ...], *words: bytes) -> list[Path]:
        """The files with one of these endings that contain one of `words`: a format's own keys."""

        def mentions(path: Path) -> bool:
            try:
                content = read_bytes(path).replace(b"\0", b"")  # so that a wrong encoding is named later
            except UnreadableError:
                return False
            return any(word in content for word in words)

        return list(filter(mentions, self.ending(*suffixes)))

    def forget_images(self, paths: Iterable[Path]) -> None:
        """Treat these files as labels rather than as images."""
        labels = set(paths)
        self.images = [path for path in self.images if path not in labels]
        for index in "_image_folders", "_by_name", "_by_stem", "_by_place":
            self.__dict__.pop(index, None)

    def parts(self, path: Path) -> tuple[str, ...]:
        return path.parts[len(self.root.parts) :]

    def name(self, path: Path) -> str:
        return "/".join(self.parts(path))

    def split_of(self, path: Path) -> str | None:
        return split_named(self.parts(path)[:-1])

    def split_of_listing(self, path: Path) -> str | None:
        """The split of a file that labels many images, as in `instances_val.json`."""
        return self.split_of(path) or split_named(re.split(r"[\W_]+", path.stem))

    def image_named_like(self, label_file: Path, stem: str | None = None) -> Path | None:
        """The image that shares a label file's name, as `a.jpg` does for `a.xml` or `a.jpg.xml`."""
        return self._find(label_file, PurePosixPath(stem or label_file.stem), self.split_of(label_file))

    def image_referred_to(self, label_file: Path, reference: str, split: str | None = None) -> Path | None:
        """The image that a label file names. Nothing outside the dataset is ever opened."""
        wanted = PurePosixPath(reference.strip().replace("\\", "/"))
        if not wanted.name:
            return None
        absolute = bool(PureWindowsPath(wanted).anchor)
        here = self.parts(label_file)[:-1]
        beside = PurePosixPath(os.path.normpath(PurePosixPath(*here, wanted)).replace("\\", "/"))
        if absolute or beside.parts[:1] != ("..",):
            found = self._by_name.get(str(beside)) or self._find(label_file, wanted, split)
            if found or not absolute or not os.path.lexists(wanted):
                return found
        raise CoverslipError(
            f'{label_file} names the image "{reference}", which is outside the dataset. '
            f"Put the images and their labels together under {self.root}."
        )

    def _find(self, label_file: Path, wanted: PurePosixPath, split: str | None) -> Path | None:
        stem = _key(wanted.stem if wanted.suffix.lower() in SUFFIXES else wanted.name)
        here = self._place(self.parts(label_file)[:-1])
        named = self._place(wanted.parts[:-1])
        for place in here + named, named or here:
            if same_place := self._by_place.get((place, stem)):
                return _only(same_place, wanted)
        # Otherwise labels and images are kept apart. An image of the same name that belongs to another
        # patient's or split's folder must not stand in for a missing one.
        apart = label_file.parent not in self._image_folders
        others = [
            path
            for path in self._by_stem.get(stem, [])
            if (apart or label_file.parent in path.parents) and (not split or self.split_of(path) in (None, split))
        ]
        for depth in range(max(len(named), len(here)), 0, -1):
            if len(others) > 1 and len(tail := (named or here)[-depth:]) == depth:
                others = [p for p in others if self._place(self.parts(p)[:-1])[-depth:] == tail] or others
        return _only(others, wanted)

    @staticmethod
    def _place(folders: Iterable[str]) -> tuple[str, ...]:
        return tuple(key for key in map(_key, folders) if key not in ROLE_FOLDERS)

    @cached_property
    def _image_folders(self) -> set[Path]:
        return {path.parent for path in self.images}

    @cached_property
    def _by_name(self) -> dict[str, Path]:
        return {self.name(path): path for path in self.images}

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in self.images:
            index[_key(path.stem if path.suffix.lower() in SUFFIXES else path.name)].append(path)
        return index

    @cached_property
    def _by_place(self) -> dict[tuple[tuple[str, ...], str], list[Path]]:
        index = defaultdict(list)
        for stem, paths in self._by_stem.items():
            for path in paths:
                index[self._place(self.parts(path)[:-1]), stem].append(path)
        return index


def _only(candidates: list[Path], wanted: PurePosixPath) -> Path | None:
    if len(candidates) > 1:
        candidates = [path for path in candidates if _key(path.name) == _key(wanted.name)]
    return candidates[0] if len(candidates) == 1 else None
