"""Opens a folder of labelled images in whichever format it has."""

from dataclasses import replace
from pathlib import Path

from coverslip.assays.assay import Assay
from coverslip.core.errors import CoverslipError
from coverslip.datasets.collector import TAGS, Collector
from coverslip.datasets.dataset import Dataset
from coverslip.datasets.folder import Folder
from coverslip.datasets.formats import (
    aperio,
    asap,
    class_folders,
    class_table,
    coco,
    cvat,
    dota,
    geojson,
    label_studio,
    labelme,
    masks,
    sipakmed,
    table,
    voc,
    yolo,
)
from coverslip.datasets.formats.mask_files import find_masks
from coverslip.datasets.formats.unread import refuse_unread_labels
from coverslip.datasets.groups import read_groups
from coverslip.datasets.placing import DrawnOn
from coverslip.datasets.reviews import read_reviews, reviewed_cases
from coverslip.datasets.tasks import TASKS
from coverslip.datasets.windows import in_windows
from coverslip.files.reading import read_bytes

# Each has `sources(folder)`, the label files that it recognises, and `read(sources, collector)`.
# The first that recognises any is used, so the least distinctive come last.
FORMATS = {
    "label-studio": label_studio,
    "coco": coco,
    "voc": voc,
    "cvat": cvat,
    "labelme": labelme,
    "geojson": geojson,
    "asap": asap,
    "aperio": aperio,
    "sipakmed": sipakmed,
    "dota": dota,
    "yolo": yolo,
    "csv": table,
    "masks": masks,
    "classes": class_table,
    "folders": class_folders,
}
_OPTIONS = (*DrawnOn, TAGS)
_SMALL = 16  # bytes


def read_dataset(path: str | Path, format: str | None = None, assay: Assay | None = None) -> Dataset:
    """Read the labelled images below a folder. Faults that need not stop the work are in the result's `problems`.

    Args:
        path: The folder that holds the images and their labels.
        format: The label format, where the folder holds several. An option may follow a colon: `classes:grade` takes
            each image's class from the column "grade" of a table.
        assay: What the labels are for. Of a folder of reviewed cases, it picks those that have its classes.

    Example:
        dataset = coverslip.read_dataset("smears")
        print(dataset.counts(), dataset.problems)
    """
    if format is None and reviewed_cases(Path(path)):
        return read_reviews(Path(path), assay)
    name, option = _parsed(format or "")
    folder = Folder(Path(path))
    if name != "folders":
        folder = folder.with_masks(find_masks(folder))
    name, sources = _recognised(folder, name, option)

    task = TASKS[assay.task if assay else "detect"]
    collector = Collector(folder, option, task.marks_areas)
    empty = _read_empty_files(collector, sources)
    FORMATS[name].read([source for source in sources if source not in empty], collector)
    groups, traits = read_groups(collector)
    dataset = collector.dataset(name)
    samples = [replace(s, group=groups.get(s.path, s.group), traits=traits.get(s.path, {})) for s in dataset.samples]
    return in_windows(replace(dataset, samples=samples), collector.regions, task.learns_background, task.finest_mpp)


def _parsed(format: str) -> tuple[str, str]:
    name, _, option = format.partition(":")
    name = name.strip().lower()
    option = option.strip()
    if name and name not in FORMATS:
        raise CoverslipError(f'There is no label format "{name}". Use one of: {", ".join(FORMATS)}.')
    if option and name != "classes" and option not in _OPTIONS:
        raise CoverslipError(
            f'The format "{format}" has an unknown option. Use one of: {", ".join(_OPTIONS)}. '
            f"For the column of a table, give classes:{option}."
        )
    return name, option


def _recognised(folder: Folder, wanted: str, option: str) -> tuple[str, list[Path]]:
    if wanted == "classes" and option and (tables := class_table.sources_with(folder, option)):
        return wanted, tables
    for name in [wanted] if wanted else FORMATS:
        if name == "folders" and not wanted:  # any images in folders would pass for these
            refuse_unread_labels(folder)
            class_folders.refuse_patients(folder)
        if sources := FORMATS[name].sources(folder):
            return name, sources
    if wanted:
        refuse_unread_labels(folder)
    raise CoverslipError(
        f"{folder.root} has no labels in a known format ({wanted or ', '.join(FORMATS)}). "
        "Give the folder that holds both the images and their label files."
    )


def _read_empty_files(collector: Collector, sources: list[Path]) -> set[Path]:
    """An empty list marks a negative image. A file of no bytes is a failed export, since no tool writes one."""
    suffixes = {source.suffix.lower() for source in sources} & {".xml", ".json", ".geojson"}
    empty = set()
    for path in collector.folder.ending(*suffixes):
        if not path.is_file() or path.stat().st_size >= _SMALL or path.suffix.lower() not in suffixes:
            continue
        content = read_bytes(path).removeprefix(b"\xef\xbb\xbf").strip()
        if content in (b"", b"[]", b"{}") and (image := collector.images.named_like(path)):
            empty.add(path)
            if content:
                collector.add(image, path)
            else:
                collector.problem(path, f"It is empty, as after a failed export, so {image.name} was left out.")
                collector.pass_over([image])
    return empty
