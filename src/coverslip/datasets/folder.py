"""The files of a dataset, and the splits that their folders name."""

import copy
import re
from collections.abc import Iterable
from pathlib import Path

from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.files.output import without_reports
from coverslip.files.reading import read_bytes, unpacked_name, visible_files
from coverslip.images.photo import is_image

# Folders whose name says what kind of file they hold, and nothing about which image it is.
ROLE_FOLDERS = {"images", "image", "img", "imgs", "jpegimages", "labels", "annotations", "masks", "mask"}
MASK_WORDS = r"masks?|labels?|annot(?:ations?)?|gt|ground[ _-]?truths?|seg(?:mentations?)?"
_ROLE_WORDS = re.compile(
    rf"(?<![a-z])(?:(?:jpeg)?images?|imgs?|labeltxt|{MASK_WORDS}|segmentation(?:class|object)(?:png)?)(?![a-z])|annot$"
)
_TEXT_SUFFIXES = {".txt", ".xml", ".json", ".geojson", ".csv", ".tsv", ".dat", ".yaml", ".yml"}
_SPLIT = re.compile(r"(?:obj_)?(?:(train)(?:ing|val)?|(val)(?:id|idation)?|(test)(?:ing)?)(?:[ _-]?(?:set|data|\d+))?")


def without_role(folder_name: str) -> str:
    """What "Training - Images" and "Training - Masks" have in common, in lower case."""
    return _ROLE_WORDS.sub("", folder_name.casefold()).strip(" _-")


def split_named(names: Iterable[str]) -> str | None:
    """The split that the first of these folder names or words stands for."""
    for name in names:
        if found := _SPLIT.fullmatch(without_role(name).removesuffix("images")):
            return found[1] or found[3] or "valid"
    return None


class Folder:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            cause = "is a file" if root.exists() else "does not exist"
            raise CoverslipError(f"{root} {cause}. Give the folder that holds the images and their labels.")
        self.root = root
        self.files = without_reports(visible_files(root))
        self._suffixes = {path: unpacked_name(path).suffix.lower() for path in self.files}
        self.images = [path for path in self.files if self._suffixes[path] not in _TEXT_SUFFIXES and is_image(path)]
        self.masks: list[Path] = []  # pictures that are labels, or that a labelling tool made beside them

    def ending(self, *suffixes: str) -> list[Path]:
        """The files with one of these endings, also those that are compressed."""
        return [path for path in self.files if self._suffixes[path] in suffixes]

    def mentioning(self, suffixes: tuple[str, ...], pattern: bytes) -> list[Path]:
        """The files with one of these endings in which a regular expression is found: a format's own keys."""
        return [path for path in self.ending(*suffixes) if mentions(path, pattern)]

    def with_masks(self, masks: Iterable[Path]) -> "Folder":
        """A copy in which these files are labels rather than images."""
        taken = set(masks)
        other = copy.copy(self)
        other.masks = self.masks + [path for path in self.images if path in taken]
        other.images = [path for path in self.images if path not in taken]
        return other

    def parts(self, path: Path) -> tuple[str, ...]:
        return path.parts[len(self.root.parts) :]

    def name(self, path: Path) -> str:
        return "/".join(self.parts(path))

    def split_of(self, path: Path) -> str | None:
        return split_named(self.parts(path)[:-1])

    def split_of_listing(self, path: Path) -> str | None:
        """The split of a file that labels many images, as in `instances_val.json`."""
        words = re.findall(r"[^\W_]+", unpacked_name(path).stem.lower().removesuffix(".coco"))
        return self.split_of(path) or split_named(words[-1:] + words[:1])


def xml_root(tag: bytes) -> bytes:
    """A pattern for XML whose outermost element is `tag`. A camera's settings may have one of that name inside."""
    return rb"\A[^<]*(?:<[?!][^>]*>[^<]*)*<" + tag + rb"[\s/>]"


def mentions(path: Path, pattern: bytes) -> bool:
    try:
        content = read_bytes(path).replace(b"\0", b"")  # so that a wrong encoding is named later
    except UnreadableError:
        return False
    return re.search(pattern, content) is not None
