"""The files of a dataset, and the splits that their folders name."""

import copy
import re
from collections.abc import Iterable
from pathlib import Path

from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.files.output import without_reports
from coverslip.files.reading import read_bytes, visible_files
from coverslip.images.photo import is_image

# Folders whose name says what kind of file they hold, and nothing about which image it is.
ROLE_FOLDERS = {"images", "image", "img", "imgs", "jpegimages", "labels", "annotations", "masks", "mask"}
_TEXT_SUFFIXES = {".txt", ".xml", ".json", ".geojson", ".csv", ".tsv", ".dat", ".yaml", ".yml"}
_SPLIT = re.compile(
    r"(?:obj_)?(?:(train)(?:ing|val)?|(val)(?:id|idation)?|(test)(?:ing)?)(?:[ _-]?(?:set|data|images|\d+))?"
)


def split_named(names: Iterable[str]) -> str | None:
    """The split that the first of these folder names or words stands for."""
    for name in names:
        if found := _SPLIT.fullmatch(name.strip().casefold()):
            return found[1] or found[3] or "valid"
    return None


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

    def without(self, images: Iterable[Path]) -> "Folder":
        """A copy in which these files are labels rather than images."""
        other, labels = copy.copy(self), set(images)
        other.images = [path for path in self.images if path not in labels]
        return other

    def parts(self, path: Path) -> tuple[str, ...]:
        return path.parts[len(self.root.parts) :]

    def name(self, path: Path) -> str:
        return "/".join(self.parts(path))

    def split_of(self, path: Path) -> str | None:
        return split_named(self.parts(path)[:-1])

    def split_of_listing(self, path: Path) -> str | None:
        """The split of a file that labels many images, as in `instances_val.json`."""
        words = re.findall(r"[^\W_]+", path.stem.lower().removesuffix(".coco"))
        return self.split_of(path) or split_named(words[-1:] + words[:1])
