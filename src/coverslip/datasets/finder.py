"""Which image a label file means."""

import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from urllib.parse import unquote

from coverslip.core.errors import CoverslipError
from coverslip.datasets.folder import Folder, without_role
from coverslip.files.reading import unpacked_name
from coverslip.images import photo, slide

_MOST_NAMESAKES = 8  # among more images of one name, only a folder can tell which is meant
_IMAGE_SUFFIXES = photo.SUFFIXES | slide.SUFFIXES
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(?:-|__)")  # Label Studio puts it before the name of each upload
Place = tuple[str, ...]  # the folders above a file, without those that only name a role


class ImageFinder:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._claims: dict[tuple[str, Path], tuple[str, bool]] = {}  # the name that led to an image, and if by a guess

    def named_like(self, label_file: Path, stem: str | None = None) -> Path | None:
        """The image that shares a label file's name, as `a.jpg` does for `a.xml` or `a.jpg.xml`."""
        wanted = PurePosixPath(stem or unpacked_name(label_file).stem)
        beside = self._only(self._beside.get((label_file.parent, _stem(wanted)), []), wanted, None)
        return self._find(label_file, wanted, self._folder.split_of(label_file), beside)

    def referred_to(self, label_file: Path, reference: str, split: str | None = None) -> Path | None:
        """The image that a label file names. Nothing outside the dataset is ever opened."""
        wanted = PurePosixPath(reference.strip().replace("\\", "/"))
        if not wanted.name:
            return None
        from_root = posixpath.normpath(PurePosixPath(*self._folder.parts(label_file)[:-1], wanted))
        if image := self._find(label_file, wanted, split, self._by_name.get(from_root)):
            return image
        is_absolute = bool(PureWindowsPath(wanted).anchor)
        is_outside = os.path.lexists(wanted) if is_absolute else from_root.startswith("../")
        if is_outside:
            raise CoverslipError(
                f'{label_file} names the image "{reference}", which is outside the dataset. '
                f"Put the images and their labels together under {self._folder.root}."
            )
        return None

    def _find(self, label_file: Path, wanted: PurePosixPath, split: str | None, known: Path | None) -> Path | None:
        here = _place(self._folder.parts(label_file)[:-1])
        named = _place(wanted.parts[:-1])
        image, guessed = (known, False) if known else self._look_up(label_file, wanted, here, named, split)
        if not image:
            image = self._before_upload(wanted, split)
            guessed = True
        if image:
            self._claim(label_file, wanted, image, "/".join((*here, *named, _stem(wanted))), guessed)
        return image

    def _claim(self, label_file: Path, wanted: PurePosixPath, image: Path, name: str, guessed: bool) -> None:
        """Refuse a guess that gives one image the labels of two."""
        # A list of groups or of a split's images may spell a path differently from the labels.
        is_listing = label_file.stem.lower() == "groups" or label_file.suffix in (".txt", ".yaml", ".yml")
        kind = str(label_file) if is_listing and label_file.stem != wanted.name else label_file.suffix
        other, other_guessed = self._claims.setdefault((kind, image), (name, guessed))
        if other != name and (guessed or other_guessed):
            raise CoverslipError(
                f"The labels for {other} and {name} both lead to {image}, so an image is missing. "
                f"Put it back, or remove its labels ({label_file})."
            )

    def _look_up(
        self, label_file: Path, wanted: PurePosixPath, here: Place, named: Place, split: str | None
    ) -> tuple[Path | None, bool]:
        """The image, and whether a folder's name had to be overlooked to find it."""
        stem = _stem(wanted)
        full = here + named
        for key in ("at", full), ("at", named or here), ("under", full), ("ending", full):
            if images := self._index.get((*key, stem)):
                return self._only(images, wanted, split), False
        # Labels may be kept apart, or name another machine's folders. But an image of the same name in another
        # patient's folder must not stand in for a missing one.
        for start in range(1, len(full) + 1):
            if image := self._only(self._index.get(("ending", full[start:], stem), []), wanted, split):
                apart = label_file.parent not in self._image_folders or label_file.parent in image.parents
                elsewhere = len(_place(self._folder.parts(image)[:-1])) > len(full) - start
                stands_in = elsewhere and full[start - 1] in self._folder_names
                return image if apart and not stands_in else None, True
        return None, False

    def _before_upload(self, wanted: PurePosixPath, split: str | None) -> Path | None:
        """The image whose name is `wanted`, but for an upload's prefix on one of the two."""
        stem = _stem(wanted)
        is_upload = bool(_UPLOAD_PREFIX.match(stem))
        images = self._uploads.get((not is_upload, _as_uploaded(stem)), [])
        return self._only(images, PurePosixPath(_UPLOAD_PREFIX.sub("", wanted.name)), split)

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
    def _beside(self) -> dict[tuple[Path, str], list[Path]]:
        index = defaultdict(list)
        for path in self._folder.images:
            index[path.parent, _stem(path)].append(path)
        return index

    @cached_property
    def _uploads(self) -> dict[tuple[bool, str], list[Path]]:
        """Images by whether they have an upload's prefix, and by the rest of their name."""
        index = defaultdict(list)
        for path in self._folder.images:
            stem = _stem(path)
            index[bool(_UPLOAD_PREFIX.match(stem)), _as_uploaded(stem)].append(path)
        return index

    @cached_property
    def _index(self) -> dict[tuple[str, Place, str], list[Path]]:
        """Images by their stem and by their place, its beginnings and its endings."""
        index = defaultdict(list)
        for path in self._folder.images:
            place = _place(self._folder.parts(path)[:-1])
            stem = _stem(path)
            index["at", place, stem].append(path)
            for cut in range(len(place) + 1):
                index["under", place[:cut], stem].append(path)
                index["ending", place[cut:], stem].append(path)
        return index


def _place(folders: Iterable[str]) -> Place:
    names = (without_role(_key(name)) for name in folders if name != "..")
    return tuple(filter(None, names))


def _stem(path: PurePath) -> str:
    return _key(path.stem if path.suffix.lower() in _IMAGE_SUFFIXES else path.name).removesuffix(".ome")


def _as_uploaded(stem: str) -> str:
    """An upload's name has underscores for spaces, and loses its punctuation."""
    return re.sub(r"[^-\w.]", "", _key(unquote(_UPLOAD_PREFIX.sub("", stem))).replace(" ", "_"))


def _key(name: str) -> str:
    """macOS and Windows spell one name differently, and a pasted one may have no-break spaces."""
    return unicodedata.normalize("NFKC", name).casefold()
