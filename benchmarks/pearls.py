"""The keratin model on the test images as a lab might photograph them, with no option.

python benchmarks/pearls.py DATA [MODEL]

A lower magnification is made by laying six images side by side, and a higher one by cutting each into quarters.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import coverslip
from coverslip.core.findings import Findings
from coverslip.images.photo import Photo, read_photo
from coverslip.inference.judging import Judge
from coverslip.inference.options import Options
from coverslip.inference.scaling import spread_evenly
from coverslip.metrics.detection import Judged

SIDE = 512  # every image is brought to that of a core
COLUMNS, ROWS = 3, 2


@dataclass(frozen=True)
class Labelled:
    pixels: np.ndarray
    pearls: Findings
    doubted: Findings


def held_out_images(data: Path) -> dict[str, list[Labelled]]:
    by_source: dict[str, list[Labelled]] = {}
    for sample in coverslip.read_dataset(data / "keratin").split("test"):
        zoom = SIDE / sample.header.width
        pixels = cv2.resize(read_photo(sample.path).pixels, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        labels = (found.moved(partial(np.multiply, zoom)) for found in (sample.findings, sample.ignored))
        by_source.setdefault(sample.traits["source"], []).append(Labelled(pixels, *labels))
    return by_source


def side_by_side(images: list[Labelled]) -> Iterator[Labelled]:
    """The last photograph is filled up with glass."""
    for start in range(0, len(images), COLUMNS * ROWS):
        pixels = np.full((ROWS * SIDE, COLUMNS * SIDE, 3), 240, np.uint8)
        pearls = []
        doubted = []
        for place, image in enumerate(images[start : start + COLUMNS * ROWS]):
            top, left = SIDE * np.array(divmod(place, COLUMNS))
            pixels[top : top + SIDE, left : left + SIDE] = image.pixels
            pearls.append(image.pearls.shifted(left, top))
            doubted.append(image.doubted.shifted(left, top))
        yield Labelled(pixels, Findings.joined(pearls), Findings.joined(doubted))


def in_quarters(images: list[Labelled]) -> Iterator[Labelled]:
    """A pearl that an edge cuts is taken as doubted."""
    half = SIDE // 2
    for image in images:
        for left, top in (0, 0), (half, 0), (0, half), (half, half):
            pearls = image.pearls.shifted(-left, -top)
            whole = ((pearls.boxes >= 0) & (pearls.boxes <= half)).all(axis=1)
            doubted = np.vstack([image.doubted.shifted(-left, -top).boxes, pearls[~whole].boxes])
            places = Findings.labelled(pearls.classes, doubted, [0] * len(doubted))
            yield Labelled(image.pixels[top : top + half, left : left + half].copy(), pearls[whole], places)


def outcome(model: coverslip.Model, images: list[Labelled]) -> str:
    """The scale is the case's. Each image is then read alone, since a case counts a pearl that two show only once."""
    probed = coverslip.analyze([image.pixels for image in spread_evenly(images)], model, regions="none")
    scale = next((note.values["scale"] for note in probed.notes if note.code == "rescaled"), 1)
    judge = Judge(model, Options(model.assay, enlargement=scale))
    found = right = false = unfit = 0
    for image in images:
        height, width = image.pixels.shape[:2]
        field = judge(model.empty_field("", width, height), Photo(image.pixels, width, height), pictured=False).field
        unfit += bool(field.unfit)
        counted = field.objects[field.objects.counted]
        judged = Judged.of(counted, counted, image.pearls, 0, image.doubted)
        found += len(counted)
        right += int((judged.partner >= 0).sum())
        false += int((judged.partner < 0).sum())
    labelled = sum(len(image.pearls) for image in images)
    return (
        f"{right} of {labelled} pearls, {found - right - false} in doubted places, {false} false; "
        f"read at a scale of {scale}; {unfit} of {len(images)} unfit"
    )


def main(data: Path, model: coverslip.Model) -> None:
    for source, images in held_out_images(data).items():
        for objective, change in ("10×", list), ("4×", side_by_side), ("20×", in_quarters):
            print(f"{source}, {objective}: {outcome(model, list(change(images)))}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), coverslip.load_model(sys.argv[2] if len(sys.argv) > 2 else "keratin"))
