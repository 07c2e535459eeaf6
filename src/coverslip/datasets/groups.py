"""`groups.csv`, which names each image's patient or slide."""

from collections.abc import Sequence
from pathlib import Path

from coverslip.core.errors import CoverslipError
from coverslip.datasets.collector import Collector
from coverslip.datasets.dataset import Sample
from coverslip.files.tables import open_table, write_table

FILE_NAME = "groups.csv"
FILE_HEADINGS = ("file", "filename", "imagefilename", "imagename", "image", "imagepath", "path", "imageid")
GROUP_HEADINGS = ("patient", "patientid", "slide", "slideid", "case", "caseid")
_HEADINGS = {"file": FILE_HEADINGS, "group": ("group", *GROUP_HEADINGS)}


def group_key(name: str) -> str:
    return " ".join(name.casefold().split())


def read_groups(collector: Collector) -> dict[Path, str]:
    folder = collector.folder
    groups: dict[Path, str] = {}
    tables = [path for path in folder.ending(".csv") if path.name.lower() == FILE_NAME]
    for path in tables:
        if not (table := open_table(path, _HEADINGS, [{"file", "group"}])):
            raise CoverslipError(f'{path} needs a header with the columns "file" and "group".')
        for line, row in table.rows():
            group = group_key(row["group"])
            if not (image := collector.images.referred_to(path, row["file"])):
                collector.problem(path, f'Line {line}: the image "{row["file"]}" is missing, or several have its name.')
            elif group and groups.setdefault(image, group) != group:
                raise CoverslipError(f"{path}, line {line}, puts {image.name} in a second group. Keep one of them.")
    if tables and (unlisted := [image for image in collector.labelled_images() if image not in groups]):
        collector.problem(
            tables[0],
            f"No group is given for {len(unlisted)} of the images, such as {folder.name(unlisted[0])}. "
            "Each is taken as a patient of its own.",
        )
    return groups


def write_groups(samples: Sequence[Sample], folder: Path) -> None:
    if any(sample.group for sample in samples):
        write_table(folder / FILE_NAME, ["file", "group"], [(s.file, s.group or s.file) for s in samples])
