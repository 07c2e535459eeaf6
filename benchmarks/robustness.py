"""Scores the bundled nasal model on one split as it is, and as another microscope might show it.

python benchmarks/robustness.py ../shared/data/nasal/test
"""

import json
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import coverslip
from coverslip.datasets.formats import coco
from coverslip.images.photo import read_photo

FOUR_TYPES = ("epithelial", "neutrophil", "eosinophil", "muciparous")
Change = Callable[[np.ndarray], np.ndarray]


def lamp(*gains: float) -> Change:
    return lambda pixels: (pixels * gains).clip(0, 255).astype(np.uint8)


def softer(pixels: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(pixels, (0, 0), 2)


def finer(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC)


WARM, COOL = lamp(1.05, 0.92, 0.72), lamp(0.8, 0.95, 1.1)
CHANGES: dict[str, Change] = {
    "warm lamp": WARM,
    "cool lamp": COOL,
    "softer focus": softer,
    "1.5× the pixels": finer,
    "warm, softer and 1.5×": lambda pixels: finer(softer(WARM(pixels))),
}


def four_types(dataset: Path) -> float:
    classes = coverslip.evaluate(dataset, "nasal", split=dataset.name).metrics["classes"]
    return float(np.mean([classes[name]["ap50"] for name in FOUR_TYPES]))


def write_changed(source: Path, change: Change, out: Path) -> None:
    dataset, images = coverslip.read_dataset(source), []
    out.mkdir()
    for sample in dataset.samples:
        pixels = change(read_photo(sample.path).pixels)
        Image.fromarray(pixels).save(out / sample.path.name, quality=92)
        factor = pixels.shape[1] / sample.header.width
        images.append((sample.path.name, *pixels.shape[1::-1], sample.findings.moved(partial(np.multiply, factor))))
    (out / "labels.json").write_text(json.dumps(coco.document(dataset.classes, images)))


def main() -> None:
    source = Path(sys.argv[1])
    plain = four_types(source)
    print(f"as it is: four types {plain:.3f}")
    for name, change in CHANGES.items():
        with tempfile.TemporaryDirectory() as folder:
            write_changed(source, change, Path(folder) / source.name)
            changed = four_types(Path(folder) / source.name)
        print(f"{name}: {changed:.3f}, {changed / plain:.1%} kept")


if __name__ == "__main__":
    main()
