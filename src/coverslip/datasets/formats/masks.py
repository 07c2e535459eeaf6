"""Masks, whose values are objects or classes. `mask_files` finds them, and `mask_meaning` tells which they are."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coverslip.assays.assay import class_key
from coverslip.core.errors import UnreadableError
from coverslip.core.findings import Outline
from coverslip.datasets import shapes
from coverslip.datasets.collector import Collector
from coverslip.datasets.folder import Folder
from coverslip.datasets.formats import mask_meaning as meaning
from coverslip.datasets.formats import voc, yolo
from coverslip.datasets.formats.mask_files import class_of, is_by_product, photograph_of
from coverslip.datasets.formats.mask_values import (
    COLOUR,
    LISTS,
    TABLES,
    VOID,
    Names,
    is_smoothed,
    read_mask,
    read_names,
)
from coverslip.datasets.labels import UNNAMED, Label, Role
from coverslip.datasets.placing import Canvas

_TRIED_MASKS = 20
_MANY_VALUES = 8


@dataclass(frozen=True, eq=False)
class _Traced:
    source: Path
    image: Path
    size: tuple[int, int]
    parts: dict[int, list[Outline]]  # the connected parts of each value
    colours: dict[int, int]  # of the values that stand for classes
    classes: dict[int, int]  # of each object, where a second mask gives them
    folder_class: str | None


def sources(folder: Folder) -> list[Path]:
    return [path for path in folder.masks if not is_by_product(path)]


def read(sources: list[Path], collector: Collector) -> None:
    tables = _tables(collector)
    masks = _traced(sources, tables, collector)
    void = meaning.void_value([mask.parts for mask in masks])
    undecided = [mask for mask in masks if not (mask.classes or mask.folder_class)]
    parts = [{value: own for value, own in mask.parts.items() if value != void} for mask in undecided]
    class_values = {value for own in parts for value in own}.union(*(mask.classes.values() for mask in masks))
    paths = [collector.folder.name(mask.source).lower() for mask in undecided]
    are_objects = all("segmentationobject" in path or "_cp_masks" in path for path in paths)
    are_classes = not are_objects and (all("segmentationclass" in path for path in paths) or meaning.are_classes(parts))
    are_classes |= collector.marks_areas and len(class_values) > 1

    splits = voc.image_sets(collector, "segmentation")
    doubts: dict[str, Path] = {}
    for mask in masks:
        table = next((tables[place] for place in mask.source.parents if place in tables), None)
        table = table or next(iter(tables.values()), None)
        names = meaning.names_of(class_values, mask.colours, table) if table and not mask.folder_class else {}
        if void is not None and table and table.by_value.get(void):
            names[void] = table.by_value[void]
        elif void in mask.parts and not (table or meaning.is_thin(meaning.joined(mask.parts[void]))):
            doubts.setdefault(f"{_spelt(void)} marks places to ignore. If it is a class,", mask.source)

        is_named = names.keys() >= class_values or len(names) > max(1, len(class_values) / 2)
        is_semantic = are_classes or (is_named and not are_objects)
        if table and (is_semantic or mask.classes) and not mask.folder_class:
            for value in class_values - names.keys() - {0, *VOID}:
                doubts.setdefault(f"{_spelt(value)} has no name in {table.path.name}. To name it,", mask.source)
        labels = list(_labels(mask, names, void, is_semantic))
        for split in splits.get(mask.image) or [collector.folder.split_of(mask.source)]:
            collector.add(mask.image, mask.source, labels, Canvas(mask.size), split=split)
    for doubt, source in doubts.items():
        collector.problem(
            source, f"The masks' {doubt} list the values in a _classes.csv with the columns value, class."
        )


def _labels(mask: _Traced, names: dict[int, str], void: int | None, is_semantic: bool) -> Iterator[Label]:
    is_binary = len(mask.parts.keys() - {void}) == 1
    for value, parts in mask.parts.items():
        kind = mask.classes.get(value, value)
        if value == void and void not in names:
            name = "void"
        elif mask.classes or (is_semantic and not mask.folder_class):
            name = names.get(kind) or _default_name(kind)
        else:
            name = mask.folder_class or (next(iter(names.values())) if len(names) == 1 else UNNAMED)

        if meaning.IGNORED.fullmatch(class_key(name)):
            yield from (Label("", (), part, Role.IGNORED) for part in parts)
        elif meaning.BACKGROUND.fullmatch(class_key(name)):
            continue
        elif not mask.classes and (is_binary or (is_semantic and not mask.folder_class)):
            yield from (Label(name, (), part) for part in parts)
        elif meaning.is_scattered(parts):  # the numbers ran out, and began again
            yield from (Label(name, (), part) for part in meaning.apart(parts))
        else:
            yield Label(name, (), meaning.joined(parts))


def _default_name(value: int) -> str:
    return f"class #{value - COLOUR:06x}" if value >= COLOUR else f"class {value}"


def _spelt(value: int) -> str:
    return f"colour #{value - COLOUR:06x}" if value >= COLOUR else f"value {value}"


def _tables(collector: Collector) -> dict[Path, Names]:
    """The names of the values, for each folder that has a table of them."""
    tables = {}
    for path in yolo.settings_files(collector.folder):
        names = yolo.class_names(yolo.read_settings(path), path)
        tables[path.parent] = Names(path, {}, [names[number] for number in sorted(names)])
    for wanted in reversed(TABLES + LISTS):
        for path in collector.folder.files:
            if path.name.lower() == wanted:
                tables[path.parent] = read_names(path)
    return tables


def _traced(sources: list[Path], tables: dict[Path, Names], collector: Collector) -> list[_Traced]:
    class_masks = _beside_object_masks(sources)
    paired = set(class_masks.values())
    sources = [source for source in sources if source not in paired]
    background = _background(sources, tables)
    masks: list[_Traced] = []
    for source in sources:
        if not (image := photograph_of(source, collector.images)):
            collector.missing_image(source, source.stem)
            continue
        with collector.reading(source):
            masks.append(_trace(source, image, background, class_masks.get(source), collector))
        if not masks or masks[-1].source != source:  # or its other masks would make these objects background
            collector.pass_over([image])
    return masks


def _beside_object_masks(sources: Sequence[Path]) -> dict[Path, Path]:
    """For each mask in VOC's SegmentationObject, the one in SegmentationClass."""
    known = {str(source).casefold(): source for source in sources}
    pairs = {}
    for spelling, source in known.items():
        before, folder, after = spelling.rpartition("segmentationobject")
        if folder and (other := known.get(f"{before}segmentationclass{after}")):
            pairs[source] = other
    return pairs


def _background(sources: Sequence[Path], tables: dict[Path, Names]) -> int | None:
    """Zero, unless nearly all masks are drawn on white, or none has a zero. None if a table makes zero a class."""
    zero_names = [table.by_value[0] for table in tables.values() if 0 in table.by_value]
    if zero_names:
        return 0 if meaning.BACKGROUND.fullmatch(class_key(zero_names[0])) else None
    surrounding: Counter[int] = Counter()
    has_zero = False
    tried = sources[:: max(1, len(sources) // _TRIED_MASKS)]
    for source in tried:
        try:
            values = read_mask(source).values
        except UnreadableError:  # it is reported when its turn comes
            continue
        has_zero |= not values.all()
        edge = np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
        middle = np.sort(edge)[len(edge) // 2]
        if (edge == middle).mean() > 0.7 and (values == middle).mean() > 0.5:
            surrounding[int(middle)] += 1
    for value, count in surrounding.items():
        if count > 0.8 * len(tried) and (value in VOID or not (has_zero or tables)):
            return value
    return 0


def _trace(source: Path, image: Path, background: int | None, class_mask: Path | None, collector: Collector) -> _Traced:
    from scipy import ndimage

    mask = read_mask(source)
    height, width = mask.values.shape
    header = collector.header(image)
    if header and sorted((width, height)) != sorted((header.width, header.height)):
        raise UnreadableError(source, f"its size differs from that of {image.name}.")
    by_class = read_mask(class_mask) if class_mask else None
    if by_class and by_class.values.shape != mask.values.shape:
        raise UnreadableError(source, "its size differs from that of its mask of classes.")

    background = 0 if by_class else background
    marked = np.ones(mask.values.shape, bool) if background is None else mask.values != background
    distinct, ranks = np.unique(mask.values[marked], return_inverse=True)
    if (distinct % 1).any() or (len(distinct) > _MANY_VALUES and is_smoothed(mask.values)):
        raise UnreadableError(source, "its edges are smoothed, which changes its values. Save it without smoothing.")
    numbers = np.zeros(mask.values.shape, np.int32)
    numbers[marked] = ranks + 1
    parts = {}
    classes = {}
    for number, (rows, columns) in enumerate(ndimage.find_objects(numbers), 1):
        value = int(distinct[number - 1])
        own = numbers[rows, columns] == number
        parts[value] = shapes.connected_parts(own, (columns.start, rows.start))
        if by_class:
            kinds, counts = np.unique(by_class.values[rows, columns][own], return_counts=True)
            classes[value] = int(kinds[counts.argmax()])
    folder_class = class_of(source, image, collector.folder)
    return _Traced(source, image, (width, height), parts, (by_class or mask).colours, classes, folder_class)
