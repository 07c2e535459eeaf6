"""Opens a folder of labelled images in whichever format it has."""

from dataclasses import replace
from pathlib import Path

from coverslip.assays.assay import Assay
from coverslip.core.errors import CoverslipError
from coverslip.datasets.collector import Collector
from coverslip.datasets.dataset import Dataset
from coverslip.datasets.folder import Folder
from coverslip.datasets.formats import class_folders, coco, geojson, labelme, masks, sipakmed, table, voc, yolo
from coverslip.datasets.groups import read_groups
from coverslip.datasets.reviews import read_reviews, reviewed_cases
from coverslip.datasets.windows import in_windows
from coverslip.files.reading import read_bytes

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
_MASK_FOLDERS = {"masks", "mask", "segmentationclass", "segmentationobject"}


def read_dataset(path: str | Path, format: str | None = None, assay: Assay | None = None) -> Dataset:
    """Read the labelled images below `path`. Faults that need not stop the work are in `problems`.

    Of a folder of reviewed cases, `assay` picks those that have its classes.
    """
    if format is None and reviewed_cases(Path(path)):
        return read_reviews(Path(path), assay)
    if format is not None and format not in FORMATS:
        raise CoverslipError(f'There is no label format "{format}". Use one of: {", ".join(FORMATS)}.')
    whole = Folder(Path(path))
    photographs = whole.without(i for i in whole.images if _MASK_FOLDERS & set(map(str.lower, whole.parts(i))))
    for name in [format] if format else FORMATS:
        folder = whole if name == "masks" else photographs
        if sources := FORMATS[name].sources(folder):
            collector = Collector(folder)
            blank = _blank_label_files(collector, sources)
            FORMATS[name].read([source for source in sources if source not in blank], collector)
            for source, image in blank.items():
                collector.add(image, source)
            groups, traits = read_groups(collector)
            dataset = collector.dataset(name)
            samples = [
                replace(s, group=groups.get(s.path, s.group), traits=traits.get(s.path, {})) for s in dataset.samples
            ]
            return in_windows(replace(dataset, samples=samples), collector.regions)
    raise CoverslipError(
        f"{path} has no labels in a known format ({format or ', '.join(FORMATS)}). "
        "Give the folder that holds both the images and their label files."
    )


def _blank_label_files(collector: Collector, sources: list[Path]) -> dict[Path, Path]:
    """Label files with nothing in them, and the images that they mark as negative."""
    suffixes = {source.suffix.lower() for source in sources} & {".xml", ".json", ".geojson"}
    small = (path for path in collector.folder.ending(*suffixes) if path.is_file() and path.stat().st_size < 16)
    blank = (path for path in small if read_bytes(path).strip() in (b"", b"[]", b"{}"))
    return {path: image for path in blank if (image := collector.images.named_like(path))}
