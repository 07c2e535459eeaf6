"""A table that gives one class for each image, or for each folder of images."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from coverslip.core.details import comparable
from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.datasets import groups
from coverslip.datasets.collector import Collector
from coverslip.datasets.finder import ImageFinder
from coverslip.datasets.folder import Folder, split_named
from coverslip.datasets.formats.table import CLASS_HEADINGS, SPLIT_HEADINGS
from coverslip.files.tables import Table, heading_key, open_table

Row = dict[str, str]
_HEADINGS = {
    "file": (*groups.FILE_HEADINGS, "name", "id"),
    "class": (*CLASS_HEADINGS, "diagnosis", "dx", "grade", "target", "choice"),
    "group": ("group", *groups.GROUP_HEADINGS),
    "split": SPLIT_HEADINGS,
}
_NO_VALUE = ("", "na", "n/a", "nan", "#n/a", "null", "-")
_TRIED_ROWS = 20


def sources(folder: Folder) -> list[Path]:
    """`groups.csv` gives classes only through a chosen column."""
    return [path for path in _tables(folder) if path.name.lower() != groups.FILE_NAME]


def sources_with(folder: Folder, column: str) -> list[Path]:
    """The tables that have the chosen column."""
    tables = _tables(folder)
    found = [path for path, table in tables.items() if heading_key(column) in map(heading_key, table.header)]
    if tables and not found:
        path, table = next(iter(tables.items()))
        raise CoverslipError(f'{path} has no column "{column}". Choose one of: {", ".join(table.header)}.')
    return [path for path in found if path.name.lower() != groups.FILE_NAME] or found


def read(sources: list[Path], collector: Collector) -> None:
    for source in sources:
        table = _open(source, collector.option)
        assert table
        rows = list(table.with_every_column().rows())
        columns = _class_columns(table, [row for _, row in rows])
        _refuse_objects(table, rows, columns)
        images = _Images(collector.images, collector.folder, table)
        for line, row in rows:
            with collector.reading(source, f"Line {line}"):
                split = split_named([row.get("split", "")]) or collector.folder.split_of_listing(source)
                if not (own := images.of(row, split)):
                    collector.missing_image(source, row[images.column])
                group = comparable(row.get("group", "")) or None
                for image in own:
                    if tags := list(_classes(row, columns)):
                        collector.add(image, source, split=split, group=group, tags=tags)
                    else:
                        collector.problem(source, f"Line {line} gives no class, so {image.name} was left out.")
                        collector.pass_over([image])


class _Images:
    """The images that a row means: the one that it names, or those in the folder of its patient or slide."""

    def __init__(self, finder: ImageFinder, folder: Folder, table: Table) -> None:
        self.column = "file" if "file" in table.columns else "group"
        self._finder = finder
        self._source = table.path
        self._by_folder: dict[str, list[Path]] = defaultdict(list)
        for image in folder.images:
            for name in dict.fromkeys(map(comparable, folder.parts(image)[:-1])):
                self._by_folder[name].append(image)

    def of(self, row: Row, split: str | None = None) -> list[Path]:
        name = row[self.column]
        if image := self._finder.referred_to(self._source, name, split):
            return [image]
        return self._by_folder.get(comparable(name), [])


def _open(path: Path, column: str = "") -> Table | None:
    headings = _HEADINGS | {"class": (heading_key(column),)} if column else _HEADINGS
    return open_table(path, headings, [{"file"}, {"group"}])


def _tables(folder: Folder) -> dict[Path, Table]:
    """The tables whose rows name images of the dataset, and say more about them than their patient and split."""
    tables = {}
    for path in folder.ending(".csv", ".tsv"):
        try:
            table = _open(path)
        except UnreadableError:  # it is named among the labels that are not read
            continue
        if table and ("class" in table.columns or table.unknown):
            images = _Images(ImageFinder(folder), folder, table)
            if any(images.of(row) for _, row in islice(table.rows(), _TRIED_ROWS)):
                tables[path] = table
    return tables


def _class_columns(table: Table, rows: list[Row]) -> list[str]:
    """The one column of classes; or, where each class has a column of ones and zeros, all of those."""
    if "class" in table.columns:
        return ["class"]
    others = [heading.strip() for heading in table.unknown]
    if len(others) > 1 and all(row[column] in ("0", "1", "0.0", "1.0") for row in rows for column in others):
        return others
    raise CoverslipError(
        f"{table.path} lists the images, but has no column named class, label or diagnosis. Choose the column of "
        f"classes ({', '.join(others)}) with --format classes:COLUMN. If the folders are the classes, give --format "
        "folders. For objects, name the columns class, and either x, y or xmin, ymin, xmax, ymax."
    )


def _classes(row: Row, columns: list[str]) -> Iterator[str]:
    if len(columns) > 1:
        yield from (column for column in columns if row[column].startswith("1"))
    elif row["class"].casefold() not in _NO_VALUE:
        yield row["class"]


def _refuse_objects(table: Table, rows: list[tuple[int, Row]], columns: list[str]) -> None:
    """A row for each object must not pass for a row for each image, though its coordinates have unknown headings."""
    if any(row[columns[0]].startswith(("[{", "{")) for _, row in rows):
        raise CoverslipError(f"{table.path} holds shapes inside its cells. Export the labels as JSON or COCO.")
    if "file" not in table.columns or not table.unknown:
        return
    names = {(row["file"], row.get("split")) for _, row in rows}
    if len({tuple(row.values()) for _, row in rows}) > 1.2 * len(names):
        raise CoverslipError(
            f"{table.path} has several rows for each image, but no columns x, y or xmin, ymin, xmax, ymax. "
            f"Rename those that hold the coordinates ({', '.join(table.unknown)})."
        )
