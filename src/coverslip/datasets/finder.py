"""Which image a label file means."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from coverslip.core.errors import CoverslipError
from coverslip.datasets.folder import ROLE_FOLDERS, Folder
from coverslip.images.photo import SUFFIXES

_MOST_NAMESAKES = 8  # among more images of one name, only a folder can tell which is meant
Place = tuple[str, ...]  # the folders above a file, without those that only name a role


class ImageFinder:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._claims: dict[tuple[str, Path], tuple[Place, bool]] = {}  # who was given each image, and if by a guess

    def named_like(self, label_file: Path, stem: str | None = None) -> Path | None:
        """The image that shares a label file's name, as `a.jpg` does for `a.xml` or `a.jpg.xml`."""
        return self._find(label_file, PurePosixPath(stem or label_file.stem), self._folder.split_of(label_file))

    def referred_to(self, label_file: Path, reference: str, split: str | None = None) -> Path | None:
        """The image that a label file names. Nothing outside the dataset is ever opened."""
        wanted = PurePosixPath(reference.strip().replace("\\", "/"))
        if not wanted.name:
            return None
        absolute = bool(PureWindowsPath(wanted).anchor)
        here = self._folder.parts(label_file)[:-1]
        beside = PurePosixPath(os.path.normpath(PurePosixPath(*here, wanted)).replace("\\", "/"))
        if absolute or beside.parts[:1] != ("..",):
            found = self._find(label_file, wanted, split, self._by_name.get(str(beside)))
            if found or not absolute or not os.path.lexists(wanted):
                return found
        raise CoverslipError(
            f'{label_file} names the image "{reference}", which is outside the dataset. '
            f"Put the images and their labels together under {self._folder.root}."
        )

    def _find(
        self, label_file: Path, wanted: PurePosixPath, split: str | None, known: Path | None = None
    ) -> Path | None:
        here, named = _place(self._folder.parts(label_file)[:-1]), _place(wanted.parts[:-1])
        image, guessed = (known, False) if known else self._look_up(label_file, wanted, here, named, split)
        if image:
            # A list of groups or of a split's images may spell a path differently from the labels.
            is_listing = label_file.stem.lower() == "groups" or label_file.suffix in (".txt", ".yaml", ".yml")
            is_listing &= label_file.stem != wanted.name
            kind = str(label_file) if is_listing else label_file.suffix
            other, other_guessed = self._claims.setdefault((kind, image), (here + named, guessed))
            if other != here + named and (guessed or other_guessed):
                raise CoverslipError(
                    f"The labels for {'/'.join((*other, wanted.name))} and {'/'.join((*here, *named, wanted.name))} "
                    f"both lead to {image}, so an image is missing. Put it back, or remove its labels ({label_file})."
                )
        return image

    def _look_up(
        self, label_file: Path, wanted: PurePosixPath, here: Place, named: Place, split: str | None
    ) -> tuple[Path | None, bool]:
        """The image, and whether a folder's name had to be overlooked to find it."""
        stem, full = _stem(wanted), here + named
        for key in ("at", full), ("at", named or here), ("under", full), ("ending", full):
            if images := self._index.get((*key, stem)):
                return self._only(images, wanted, split), False
        # Labels may be kept apart, or name another machine's folders. But an image of the same name in another
        # patient's folder must not stand in for a missing one.
        for start in range(1, len(full) + 1):
            if image := self._only(self._index.get(("ending", full[start:], stem), []), wanted, split):
                apart = label_file.parent not in self._image_folders or label_file.parent in image.parents
                elsewhere = len(_place(self._folder.parts(image)[:-1])) > len(full) - start
                return image if apart and not (elsewhere and full[start - 1] in self._folder_names) else None, True
        return None, False

    def _only(self, images: list[Path], wanted: PurePosixPath, split: str | None) -> Path | None:
        if len(images) > _MOST_NAMESAKES:
            return None
        images = [path for path in images if not split or self._folder.split_of(path) in (None, split)]
        if len(images) > 1:
            images = [path for path in images if _key(path.name) == _key(wanted.name)]
        return images[0] if len(images) == 1 else None

    @cached_property
    def _image_folders(self) -> set[Path]:
        return {path.parent for path in self._folder.images}

    @cached_property
    def _folder_names(self) -> set[str]:
        return {name for folder in self._image_folders for name in _place(self._folder.parts(folder))}

    @cached_property
    def _by_name(self) -> dict[str, Path]:
        return {self._folder.name(path): path for path in self._folder.images}

    @cached_property
    def _index(self) -> dict[tuple[str, Place, str], list[Path]]:
        """Images by their stem and by their place, its beginnings and its endings."""
        index = defaultdict(list)
        for path in self._folder.images:
            place, stem = _place(self._folder.parts(path)[:-1]), _stem(path)
            index["at", place, stem].append(path)
            for cut in range(len(place) + 1):
                index["under", place[:cut], stem].append(path)
                index["ending", place[cut:], stem].append(path)
        return index


def _place(folders: Iterable[str]) -> Place:
    return tuple(key for key in map(_key, folders) if key not in ROLE_FOLDERS)


def _stem(path: PurePath) -> str:
    return _key(path.stem if path.suffix.lower() in SUFFIXES else path.name).removesuffix(".ome")


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()  # macOS and Windows spell one name differently
