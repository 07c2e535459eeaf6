"""The share of fields that each bundled model excludes: its own test fields, changed or not, and other specimens.

python benchmarks/unfit.py ../shared/data
"""

import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from coverslip.inference.readings import Reader
from robustness import COOL, WARM

from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.core.progress import silent
from coverslip.files.parallel import each
from coverslip.images.photo import Photo, read_photo
from coverslip.inference.storage import load_model

OWN = {"nasal": "nasal/test", "pap": "pap-cric/test", "oscc": "oral/test"}
OTHERS = [*OWN.values(), "blood/JPEGImages", "grading/test", "pap-nuclei/train/images", "pap-sipakmed/fields"]
SAMPLED = 25  # of each other specimen


def blurred(pixels: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(pixels, (0, 0), pixels.shape[1] / 100)


def photographs(folder: Path, most: int | None = None) -> list[Path]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".jpg", ".png"))
    return [paths[i] for i in np.linspace(0, len(paths) - 1, min(most or len(paths), len(paths))).astype(int)]


def excluded(reader: Reader, paths: list[Path], change: Callable[[np.ndarray], np.ndarray] = np.asarray) -> str:
    def is_excluded(path: Path) -> bool:
        photo, nothing = read_photo(path), Findings.labelled(reader.classes)
        field = Field(path.name, photo.width, photo.height, "ok", nothing, nothing)
        return reader(field, Photo(change(photo.pixels), photo.width, photo.height))[0].status == "excluded"

    return f"{sum(each(is_excluded, paths, '', silent))} of {len(paths)}"


def main(data: Path) -> None:
    for name, folder in OWN.items():
        model, own = load_model(name), photographs(data / folder)
        reader = Reader(model, model.assay)
        for title, change in ("as they are", np.asarray), ("warm lamp", WARM), ("cool lamp", COOL):
            print(f"{name}, its own fields, {title}: {excluded(reader, own, change)}")
        print(f"{name}, its own fields, blurred: {excluded(reader, photographs(data / folder, SAMPLED), blurred)}")
        for other in OTHERS:
            if other != folder:
                print(f"{name}, {other}: {excluded(reader, photographs(data / other, SAMPLED))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
