"""Opens a folder of labelled images in whichever format it has."""

from dataclasses import replace
from pathlib import Path

from coverslip.core.errors import CoverslipError
from coverslip.datasets.collector import Collector
from coverslip.datasets.dataset import Dataset
from coverslip.datasets.folder import Folder
from coverslip.datasets.formats import (
    class_folders,
    coco,
    geojson,
    labelme,
    masks,
    sipakmed,
    table,
    voc,
    yolo,
)
from coverslip.datasets.groups import read_groups

# Each has `sources(folder)`, the label files that it recognises, and `read(sources, collector)`.
# The first that recognises any is used, so the least distinctive come last.
FORMATS = {
    "coco": coco,
    "voc": voc,
    "labelme": labelme,
    "geojson": geojson,
    "sipakmed": sipakmed,
    "yolo": yolo,
    "csv": table,
    "masks": masks,
    "folders": class_folders,
}


def read_dataset(path: str | Path, format: str | None = None) -> Dataset:
    """Read the labelled images below `path`. Faults that need not stop the work are in `problems`."""
    if format is not None and format not in FORMATS:
        raise CoverslipError(f'There is no label format "{format}". Use one of: {", ".join(FORMATS)}.')
    folder = Folder(Path(path))
    for name in [format] if format else FORMATS:
        if sources := FORMATS[name].sources(folder):
            collector = Collector(folder)
            FORMATS[name].read(sources, collector)
            groups = read_groups(collector)
            dataset = collector.dataset(name)
            return replace(
                dataset, samples=[replace(s, group=groups.get(s.path, s.group)) for s in dataset.samples]
            )
    raise CoverslipError(
        f"{path} has no labels in a known format ({format or ', '.join(FORMATS)}). "
        "Give the folder that holds both the images and their label files."
    )
