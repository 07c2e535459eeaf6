"""SIPaKMeD: `NNN_cytMM.dat` outlines beside `NNN.bmp`, in one folder per class."""

import re
from collections import defaultdict
from pathlib import Path

from coverslip.datasets.collector import Collector
from coverslip.datasets.folder import Folder
from coverslip.datasets.labels import Label, ring
from coverslip.files.reading import read_text

_CELL = re.compile(r"(.+)_cyt\d+", re.IGNORECASE)  # the nuclei, in _nucMM, are not objects of their own


def sources(folder: Folder) -> list[Path]:
    return [path for path in folder.ending(".dat") if _CELL.fullmatch(path.stem)]


def read(sources: list[Path], collector: Collector) -> None:
    collector.pass_over(image for image in collector.folder.images if image.parent.name.upper() == "CROPPED")
    by_field = defaultdict(list)
    for source in sources:
        by_field[source.parent, _CELL.sub(r"\1", source.stem)].append(source)
    for (parent, stem), files in by_field.items():
        image = collector.images.named_like(files[0], stem)
        if not image or image.parent != parent:  # every class numbers its fields from 001
            collector.missing_image(files[0], stem)
            continue
        name = parent.resolve().name.removeprefix("im_")
        for source in files:
            with collector.reading(source):
                rows = [re.split(r"[,;\s]+", line.strip()) for line in read_text(source).splitlines() if line.strip()]
                if not rows or any(len(row) != 2 for row in rows):
                    raise ValueError("each line must be one x,y")
                collector.add(image, source, [Label(name, (), [[ring(rows)]])])
