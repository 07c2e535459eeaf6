"""Which pictures are masks, and of which photograph, under the names that labelling tools give them."""

import os
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from coverslip.core.errors import UnreadableError
from coverslip.datasets.finder import ImageFinder
from coverslip.datasets.folder import MASK_WORDS, Folder, split_named, without_role
from coverslip.datasets.formats.mask_values import is_smoothed, read_mask

_OWN_FOLDER = re.compile(r"masks?|segmentation(class|object)\w*", re.IGNORECASE)
_LIKELY_FOLDER = re.compile(rf"(?<![a-z])({MASK_WORDS})(?![a-z])|annot$", re.IGNORECASE)
_AFFIX = re.compile(rf"(_cp)?[ _.-]({MASK_WORDS})$|^(masks?|labels?|gt)([ _-]|(?=\d)|$)", re.IGNORECASE)
_BY_PRODUCT = re.compile(r"_(flows(_cp)?|outlines(_cp)?|cp_output|dP(_cp)?)$|^label_viz$")  # of Cellpose and LabelMe
_IMAGE_NAMES = ("{}", "{}_img", "{}_image", "image_{}", "img_{}", "image{}", "img{}")


def find_masks(folder: Folder) -> list[Path]:
    """The masks, and the pictures that tools save beside them."""
    if not folder.images:
        return []
    shared = len(Path(os.path.commonpath([path.parent for path in folder.images])).parts)  # such folders tell nothing
    certain = {path for path in folder.images if any(map(_OWN_FOLDER.fullmatch, path.parts[shared:-1]))}
    others = [path for path in folder.images if path not in certain]
    likely = [p for p in others if _AFFIX.search(p.stem) or any(map(_LIKELY_FOLDER.search, p.parts[shared:-1]))]
    finder = ImageFinder(folder.with_masks([*certain, *likely]))
    if not any(photograph_of(mask, finder) and _looks_like_mask(mask) for mask in likely[:20]):
        likely = []  # a lone slide_label.jpg is no mask
    masks = certain | set(likely) or _in_twin_folders(folder)
    if not masks:
        return []
    return [path for path in folder.images if path in masks or is_by_product(path)]


def is_by_product(path: Path) -> bool:
    return bool(_BY_PRODUCT.search(path.stem)) or path.parent.name.endswith("Visualization")


def photograph_of(mask: Path, finder: ImageFinder) -> Path | None:
    shared = _AFFIX.sub("", mask.stem)
    stems = dict.fromkeys([*(pattern.format(shared) for pattern in _IMAGE_NAMES), mask.stem])
    if mask.parent.name.lower() == "masks":  # ID/masks holds a mask for each object of ID/images/ID.png
        stems[mask.parents[1].name] = None
    return next(filter(None, (finder.named_like(mask, stem) for stem in stems if stem)), None)


def class_of(mask: Path, image: Path, folder: Folder) -> str | None:
    """The CLASS of masks/CLASS/NAME.png. But masks/patient-1 mirrors images/patient-1, and names no class."""
    parts = folder.parts(mask)
    if len(parts) < 3 or not (_OWN_FOLDER.fullmatch(parts[-3]) or _LIKELY_FOLDER.search(parts[-3])):
        return None
    name = parts[-2]
    return None if name in folder.parts(image) or split_named([name]) or not without_role(name) else name


def _in_twin_folders(folder: Folder) -> set[Path]:
    """Masks in a folder of any name: their names are those in another folder, and their content gives them away."""
    by_folder: dict[Path, list[Path]] = defaultdict(list)
    for path in folder.images:
        by_folder[path.parent].append(path)
    by_names: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for parent, paths in by_folder.items():
        by_names[parent.parent, paths[0].stem].append(paths[0])
    masks: set[Path] = set()
    for twins in by_names.values():
        flat = [path for path in twins if _looks_like_mask(path)] if len(twins) == 2 else []
        if len(flat) == 1 and flat[0].suffix.lower() not in (".jpg", ".jpeg"):
            masks.update(by_folder[flat[0].parent])
    return masks


def _looks_like_mask(path: Path) -> bool:
    """A photograph has noise. A mask has none, or is black and white but for what smoothing or JPEG added."""
    try:
        values = read_mask(path, lossy_too=True).values
    except UnreadableError:
        return False
    is_flat = np.mean(values[:, 1:] == values[:, :-1]) > 0.7
    is_black_and_white = values.max() <= 255 and np.mean((values < 16) | (values > 240)) > 0.9
    return bool(is_black_and_white or (is_flat and not is_smoothed(values)))
