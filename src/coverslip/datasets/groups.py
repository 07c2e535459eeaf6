"""`groups.csv`, which names each image's patient or slide, and any other trait to break results down by."""

import re
from collections.abc import Sequence
from pathlib import Path

from coverslip.core.details import comparable
from coverslip.core.errors import CoverslipError
from coverslip.datasets.collector import Collector
from coverslip.datasets.dataset import Sample
from coverslip.files.tables import open_table, write_table

FILE_NAME = "groups.csv"
FILE_HEADINGS = ("file", "filename", "imagefilename", "imagename", "image", "imagepath", "path", "imageid")
GROUP_HEADINGS = ("patient", "patientid", "slide", "slideid", "case", "caseid")
_HEADINGS = {"file": FILE_HEADINGS, "group": ("group", *GROUP_HEADINGS)}
_MAGNIFICATION = re.compile(r"(?<![a-z\d.])(\d{1,4})[x×](?![a-z\d])", re.IGNORECASE)


def read_groups(collector: Collector) -> tuple[dict[Path, str], dict[Path, dict[str, str]]]:
    """Each image's group, and its traits: the other columns, and a magnification such as 400x in its name."""
    folder = collector.folder
    named = {image: _MAGNIFICATION.search(image.stem) for image in folder.images}
    traits = {image: {"magnification": f"{found[1]}x"} for image, found in named.items() if found}
    groups: dict[Path, str] = {}
    tables = [path for path in folder.ending(".csv") if path.name.lower() == FILE_NAME]
    for path in tables:
        if not (table := open_table(path, _HEADINGS, [{"file", "group"}])):
            raise CoverslipError(f'{path} needs a header with the columns "file" and "group".')
        for line, row in table.with_every_column().rows():
            group = comparable(row["group"])
            if not (image := collector.images.referred_to(path, row["file"])):
                collector.problem(path, f'Line {line}: the image "{row["file"]}" is missing, or several have its name.')
            elif group and groups.setdefault(image, group) != group:
                raise CoverslipError(f"{path}, line {line}, puts {image.name} in a second group. Keep one of them.")
            else:
                traits.setdefault(image, {}).update(
                    {k.casefold(): " ".join(v.split()) for k, v in row.items() if k not in _HEADINGS and v}
                )
    if tables and (unlisted := [image for image in collector.labelled_images() if image not in groups]):
        collector.problem(
            tables[0],
            f"No group is given for {len(unlisted)} of the images, such as {folder.name(unlisted[0])}. "
            "Each is taken as a patient of its own.",
        )
    return groups, traits


def write_groups(samples: Sequence[Sample], folder: Path) -> None:
    columns = list(dict.fromkeys(column for sample in samples for column in sample.traits))
    if any(sample.group for sample in samples):
        rows = [(s.file, s.group or s.file, *(s.traits.get(column, "") for column in columns)) for s in samples]
        write_table(folder / FILE_NAME, ["file", "group", *columns], rows)
