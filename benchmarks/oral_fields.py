"""The oral photographs, with parts of the scanned cores that are rich in tumour or free of it.

python benchmarks/oral_fields.py DATA OUT

A part keeps its core's patient and split. Those that are free of tumour show stroma, muscle or glands, and hardly any
normal epithelium, though they go in the class `normal`. Each core gives as many of one class as of the other where it
can, so that neither its stain nor its scanner tells the class.
"""

import csv
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from coverslip.images.tissue import tissue_mask

SIDE = 224  # of the photographs
SIDES = (128, 176, 224, 320)  # of a part, in the core's pixels
RICH = 0.4  # of a part's tissue is tumour, at least
FREE = 0.005  # and at most
LEAST_TISSUE = 0.3
TRIES = 100
UNPAIRED = 0.15  # the chance that a part which is rich in tumour is taken alone


def parts_of(core: np.ndarray, tumour: np.ndarray, rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray]]:
    """At each size, a part of either class, with the name of its folder."""
    tissue = tissue_mask(core) > 0
    for side in SIDES:
        corners = rng.integers(0, len(core) - side + 1, (TRIES, 2))
        windows = [np.s_[top : top + side, left : left + side] for top, left in corners]
        windows = [window for window in windows if tissue[window].mean() >= LEAST_TISSUE]
        free = [window for window in windows if tumour[window][tissue[window]].mean() <= FREE]
        rich = [window for window in windows if tumour[window][tissue[window]].mean() >= RICH]
        if free:
            yield "Normal", core[free[0]]
            # Those that are free of tumour tend to lie at the core's rim. Glass must not come to mean normal.
            gaps = [abs(tissue[window].mean() - tissue[free[0]].mean()) for window in rich]
            if rich:
                yield "OSCC", core[rich[np.argmin(gaps)]]
        elif rich and rng.random() < UNPAIRED:
            yield "OSCC", core[rich[0]]


def main(data: Path, out: Path) -> None:
    shutil.copytree(data / "oral", out, dirs_exist_ok=True, copy_function=shutil.copyfile)
    with (data / "oral" / "groups.csv").open(newline="") as table:
        rows = [[row["file"], row["group"], "camera"] for row in csv.DictReader(table)]
    with (data / "oral-cores" / "groups.csv").open(newline="") as table:
        cores = list(csv.DictReader(table))
    rng = np.random.default_rng(0)
    for row in cores:
        file = Path(row["file"])
        core = cv2.imread(str(data / "oral-cores" / file))
        mask = data / "oral-cores" / file.parts[0] / "masks" / f"{file.stem}.png"
        tumour = cv2.imread(str(mask), cv2.IMREAD_GRAYSCALE) > 0
        for number, (name, part) in enumerate(parts_of(core, tumour, rng)):
            target = Path(file.parts[0], name, f"{file.stem}-{number}.jpg")
            (out / target).parent.mkdir(parents=True, exist_ok=True)
            method = cv2.INTER_AREA if len(part) > SIDE else cv2.INTER_CUBIC
            cv2.imwrite(str(out / target), cv2.resize(part, (SIDE, SIDE), interpolation=method))
            rows.append([target.as_posix(), row["group"], "scanner"])
    with (out / "groups.csv").open("w", newline="") as table:
        csv.writer(table).writerows([["file", "group", "source"], *rows])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
