"""Scores a nasal model on one split as it is, and as another microscope might show it. It is given no option.

python benchmarks/robustness.py ../shared/data/nasal/test [MODEL]
"""

import itertools
import json
import math
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import coverslip
from coverslip.core import geometry
from coverslip.core.findings import Findings
from coverslip.datasets.formats import coco
from coverslip.images.illumination import GLASS, balance_white
from coverslip.images.photo import read_photo
from coverslip.inference.detector import padded

FOUR_TYPES = ("epithelial", "neutrophil", "eosinophil", "muciparous")
SCALES = (0.5, 0.7, 1.4, 2)
MOSTLY = 0.6  # of its box. A cell that is cut to less is ignored.
Change = Callable[[np.ndarray], np.ndarray]


def lamp(*gains: float) -> Change:
    return lambda pixels: (pixels * gains).clip(0, 255).astype(np.uint8)


def softer(pixels: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(pixels, (0, 0), 2)


def finer(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC)


def paler(pixels: np.ndarray) -> np.ndarray:
    shades = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)
    shades[..., 1] //= 2
    return cv2.cvtColor(shades, cv2.COLOR_HSV2RGB)


WARM = lamp(1.05, 0.92, 0.72)
COOL = lamp(0.8, 0.95, 1.1)
CHANGES: dict[str, Change] = {
    "saturation × 0.5": paler,
    "warm lamp, softer focus and 1.5× the pixels": lambda pixels: finer(softer(WARM(pixels))),
}


def write_changed(source: Path, change: Change, out: Path) -> None:
    dataset = coverslip.read_dataset(source)
    images = []
    out.mkdir()
    for sample in dataset.samples:
        pixels = change(read_photo(sample.path).pixels)
        Image.fromarray(pixels).save(out / sample.path.name, quality=92)
        factor = pixels.shape[1] / sample.header.width
        images.append((sample.path.name, *pixels.shape[1::-1], sample.findings.moved(partial(np.multiply, factor))))
    (out / "labels.json").write_text(json.dumps(coco.document(dataset.classes, images)))


def write_magnified(source: Path, scale: float, out: Path) -> None:
    """Photographs of the same size in pixels, whose cells are `scale` times as large.

    The fields are laid side by side in a sheet, which is resized and cut up anew.
    """
    dataset = coverslip.read_dataset(source)
    width = dataset.samples[0].header.width
    height = dataset.samples[0].header.height
    columns = math.ceil(len(dataset.samples) ** 0.5)
    step = np.rint(scale * np.array([width, height])).astype(int)
    sheet = np.full((columns * step[1], columns * step[0], 3), GLASS, np.uint8)
    parts = []
    for number, sample in enumerate(dataset.samples):
        x, y = step * divmod(number, columns)[::-1]
        pixels = balance_white(read_photo(sample.path).pixels)  # one lamp lights a whole photograph
        resampling = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        sheet[y : y + step[1], x : x + step[0]] = cv2.resize(pixels, step, interpolation=resampling)
        parts.append(sample.findings.moved(partial(np.multiply, scale)).shifted(x, y))
    labels = Findings.joined(parts)

    out.mkdir()
    images = []
    cut = []
    for y, x in itertools.product(range(0, sheet.shape[0], height), range(0, sheet.shape[1], width)):
        pixels = sheet[y : y + height, x : x + width]
        found = labels.shifted(-x, -y)
        inside = geometry.clip(found.boxes, *pixels.shape[1::-1])
        seen = geometry.areas(inside) / geometry.areas(found.boxes)
        kept = geometry.sizes(inside).min(axis=1) >= 4
        if pixels.min() < GLASS:
            Image.fromarray(padded(pixels, max(width, height))[:height, :width]).save(out / f"{x}-{y}.jpg", quality=92)
            images.append((f"{x}-{y}.jpg", width, height, replace(found, boxes=inside)[kept]))
            cut += list(seen[kept] < MOSTLY)
    document = coco.document(dataset.classes, images)
    for annotation, is_cut in zip(document["annotations"], cut, strict=True):
        annotation["iscrowd"] = int(is_cut)
    (out / "labels.json").write_text(json.dumps(document))


def scores(dataset: Path, model: str) -> tuple[float, float]:
    """The four types' mean AP50, and the eosinophils that are counted in 50 photographs without any."""
    classes = coverslip.evaluate(dataset, model, split=dataset.name).metrics["classes"]
    four_types = float(np.mean([classes[name]["ap50"] for name in FOUR_TYPES]))
    return four_types, classes["eosinophil"]["false_per_50_fields_without"]


def main(source: Path, model: str = "nasal") -> None:
    plain, false = scores(source, model)
    print(f"as it is: four types {plain:.3f}; {false:.1f} false eosinophils in 50 fields")
    writers = {name: (partial(write_changed, source, change), 1.0) for name, change in CHANGES.items()}
    writers |= {f"cells at {scale}×": (partial(write_magnified, source, scale), scale) for scale in SCALES}
    for name, (write, scale) in writers.items():
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder) / source.name)
            changed, false = scores(Path(folder) / source.name, model)
        print(
            f"{name}: {changed:.3f}, {changed / plain:.1%} kept; {false * scale**2:.1f} false eosinophils", flush=True
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
