"""Label files in formats that are not read. They are refused by name, so that no folder passes for their classes."""

import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from coverslip.core.errors import CoverslipError
from coverslip.datasets import groups
from coverslip.datasets.finder import ImageFinder
from coverslip.datasets.folder import MASK_WORDS, Folder, mentions
from coverslip.files.reading import read_text
from coverslip.files.tables import Table, open_table

_TRIED_IMAGES = 50
_AS_COCO = "Export the labels as COCO"
_AS_MASKS = "Save each mask as PNG or TIFF"
_FROM_QUPATH = "In QuPath, choose File, Export objects as GeoJSON"

# The end of a file's name, what it is, and the remedy.
_BY_NAME = (
    (r"roi_?set.*\.zip|\.roi", "ImageJ ROIs", "Import them into QuPath, and export them as GeoJSON"),
    (r"\.(qpdata|qpproj)", "QuPath's own data", _FROM_QUPATH),
    (r"\.ndpa", "annotations of NDP.view", "Import them into QuPath, and export them as GeoJSON"),
    (r"\.(xlsx|xlsm|xls|ods|numbers)", "a spreadsheet", "Save it as CSV"),
    (r"\.(parquet|feather)", "a binary table", "Save it as CSV"),
    (r"_seg\.npy", "Cellpose's own data", "In Cellpose, choose Save masks as PNG/tif"),
    (r"task-\d+-annotation-\d+-by-.*", "a brush mask of Label Studio, which names no image", "Export as JSON"),
    (r"\.(npy|npz|mat|h5|hdf5|nrrd|mha|nii|nii\.gz)", "an array", _AS_MASKS),
    (r"\.(shp|gpkg|wkt)", "shapes of a mapping program", "Save them as GeoJSON"),
    (r"\.(tfrecords?|record|pkl|pickle|sqlite|ndjson|jsonl)", "a program's own records", _AS_COCO),
)
_BY_CONTENT = (
    (rb'"shape_attributes"|"_via_', "labels of the VGG Image Annotator", _AS_COCO),
    (rb'"classTitle"', "labels of Supervisely", _AS_COCO),
    (rb"<CellCounter_Marker_File", "marks of ImageJ's Cell Counter", "Save them as CSV, with the columns x, y, class"),
    (
        rb'(?i)["<](annotations?|labels?|regions?|objects|b(ounding_?)?box(es)?|polygons?|points|vert(ex|ices)'
        rb'|coordinates|centroids?)["\s>]',
        "labels in an unknown format",
        _AS_COCO,
    ),
)
_ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".7z", ".rar")
_LABEL_SUFFIXES = (".json", ".geojson", ".xml", ".roi", ".csv")
_NUMBERS = rb"(?m)^[^\n]{0,60}?(?:-?\d[\d.]*[ \t,;]+)+-?\d[\d.]*\s*$"


def refuse_unread_labels(folder: Folder) -> None:
    for path, kind, remedy in _unread(folder):
        has_folders = len({image.parent for image in folder.images}) > 1
        otherwise = " If it is no label file, and each folder is a class, give --format folders." if has_folders else ""
        raise CoverslipError(f"coverslip does not read {path} ({kind}). {remedy}.{otherwise}")


def _unread(folder: Folder) -> Iterator[tuple[Path, str, str]]:
    for ending, kind, remedy in _BY_NAME:
        pattern = re.compile(f"(?:{ending})$", re.IGNORECASE)
        yield from ((path, kind, remedy) for path in folder.files if pattern.search(path.name))
    for words, kind, remedy in _BY_CONTENT:
        yield from ((path, kind, remedy) for path in folder.mentioning((".json", ".xml"), words))

    images = ImageFinder(folder)
    for path in folder.ending(*_ARCHIVES):
        if images.named_like(path) or re.search(MASK_WORDS, path.name.lower()) or _holds_labels(path):
            yield path, "an archive", "Unpack it"
    for path in folder.ending(".json", ".xml"):
        if path.is_file() and not mentions(path, rb"\S"):
            yield path, "an empty or broken file", "Export it again"
    for path in folder.ending(".txt", ".csv", ".tsv", ".pts"):
        if images.named_like(path) and mentions(path, _NUMBERS):
            yield path, "numbers for one image, in an unknown format", _AS_COCO
    for path in folder.ending(".csv", ".tsv", ".txt"):
        if path.name.lower() != groups.FILE_NAME and _is_table_of_labels(path, folder):
            table = open_table(path, {"file": groups.FILE_HEADINGS}, [{"file"}])
            if table and not _names_an_image(table, images):
                yield path, "a table in which no row names an image of this folder", "Give each row its image's name"
            kind = "a table with no header that names the columns file and class"
            yield path, kind, "Add or rename them, and for objects also x, y or xmin, ymin, xmax, ymax"


def _names_an_image(table: Table, images: ImageFinder) -> bool:
    return any(images.referred_to(table.path, row["file"]) for _, row in table.rows())


def _holds_labels(path: Path) -> bool:
    """Or else it may be the download that the class folders came from."""
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name.lower().endswith(_LABEL_SUFFIXES) for name in archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False


def _is_table_of_labels(path: Path, folder: Folder) -> bool:
    """Beside class folders a table may be about something else. On its own it must be the labels."""
    is_csv = path.suffix.lower() != ".txt"
    if is_csv and len({image.parent for image in folder.images}) == 1:
        read_text(path)  # a wrong encoding is the likelier cause
        return True
    names = b"|".join(re.escape(os.fsencode(image.name)) for image in folder.images[:_TRIED_IMAGES])
    if not names or not mentions(path, rb'(?:%s)"?[ \t,;]+[^\s,;]' % names):
        return False
    read_text(path)
    return True
