"""The share of fields that a model excludes: its own test fields, changed or not, and other specimens.

python benchmarks/unfit.py ../shared/data nasal [MODEL]
"""

import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from robustness import COOL, WARM, paler

import coverslip
from coverslip.images.photo import read_photo

OWN = {"nasal": "nasal/test", "pap": "pap-cric/test", "oscc": "oral/test"}
OTHERS = [*OWN.values(), "blood/JPEGImages", "grading/test", "oral-cores/test/images"]
SAMPLED = 20  # of each other specimen
FIELDS_OF_A_CASE = 10


def blurred(pixels: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(pixels, (0, 0), pixels.shape[1] / 100)


def photographs(folder: Path, most: int | None = None) -> list[Path]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".jpg", ".png"))
    return [paths[i] for i in np.linspace(0, len(paths) - 1, min(most or len(paths), len(paths))).astype(int)]


def excluded(model: coverslip.Model, paths: list[Path], change: Callable[[np.ndarray], np.ndarray] = np.asarray) -> str:
    reasons: Counter[str] = Counter()
    for start in range(0, len(paths), FIELDS_OF_A_CASE):
        case = [change(read_photo(path).pixels) for path in paths[start : start + FIELDS_OF_A_CASE]]
        reasons.update(field.unfit.value for field in coverslip.analyze(case, model).fields if field.unfit)
    return f"{reasons.total()} of {len(paths)} {dict(reasons)}"


def main(data: Path, specimen: str, model_name: str) -> None:
    model = coverslip.load_model(model_name)
    own = data / OWN[specimen]
    print(f"its own fields: {excluded(model, photographs(own))}")
    for title, change in ("warm lamp", WARM), ("cool lamp", COOL), ("pale stain", paler), ("blurred", blurred):
        print(f"its own fields, {title}: {excluded(model, photographs(own, SAMPLED), change)}")
    for other in OTHERS:
        if other != OWN[specimen]:
            print(f"{other}: {excluded(model, photographs(data / other, SAMPLED))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[-1])
