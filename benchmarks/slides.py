"""Slides: tiled against untiled, then time and memory at two sizes, against decoding and the network alone.

python benchmarks/slides.py ../shared/data/nasal/test [--gigapixels 0.2 2]
"""

import argparse
import json
import math
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from coverslip.inference.readings import Reader
from coverslip.inference.scanning import scanner_for, surveyed
from large_slides import HEIGHT, WIDTH, fields_of, layout, write_slide
from measuring import timed

import coverslip
from coverslip.core import geometry
from coverslip.core.findings import Findings
from coverslip.core.progress import silent
from coverslip.files.parallel import each
from coverslip.images.photo import Photo
from coverslip.images.prepare import network_size, prepare
from coverslip.images.slide import open_slide
from coverslip.images.tiles import tiles
from coverslip.inference.detector import padded

TISSUE = 0.5  # of a slide's area
MODEL = coverslip.load_model("nasal")


def tiled_against_untiled(path: Path) -> None:
    """Untiled, the network takes the whole image in one pass."""
    slide, result = open_slide(path), coverslip.analyze(path, MODEL, scale=1, keep_unfit=True)
    whole = Photo(slide.read((0, 0, slide.width, slide.height), (slide.width, slide.height)), slide.width, slide.height)
    view = prepare(whole, MODEL.card.preprocessing, 1)
    found, counts = MODEL.decide(MODEL.detector.look(view.pixels).moved(view.to_photo))
    tiled, weaker = (Findings.joined([getattr(f, key) for f in result.fields]) for key in ("findings", "candidates"))

    def matched(a: Findings, b: Findings) -> np.ndarray:
        return ((geometry.iou(a.boxes, b.boxes) > 0.5) & (a.labels[:, None] == b.labels)).any(axis=1)

    strictly = np.concatenate([matched(tiled, found[counts]), matched(found[counts], tiled)]).mean()
    at_all = np.concatenate([matched(tiled, found), matched(found[counts], Findings.joined([tiled, weaker]))]).mean()
    tiling = tiles(*view.pixels.shape[1::-1], *MODEL.detector.tiling)
    deep = np.any([tile.owns(view.from_photo(tiled.centers), -MODEL.detector.tiling[1] / 2) for tile in tiling], axis=0)
    near, far = (matched(tiled[where], found[counts]).mean() for where in (~deep, deep))
    doubled = [int((np.triu(geometry.iou(f.boxes, f.boxes), 1) > 0.6).sum()) for f in (tiled, found[counts])]
    print(f"Tiled {len(tiled)}, untiled {counts.sum()} findings. Counted by both, in one class: {strictly:.1%}.")
    print(f"Of the tiled ones: {near:.1%} where tiles overlap, and {far:.1%} elsewhere.")
    print(f"With those that the other has just under its threshold: {at_all:.1%}. Doubled, in each: {doubled}.")


def seconds_of(work: Callable, items: Sequence) -> float:
    started = time.perf_counter()
    for _ in each(work, items, "", silent):
        pass
    return time.perf_counter() - started


def parts_alone(path: Path) -> tuple[float, float]:
    """The same tiles, on all cores: decoded to the network's size, and through the detector's network."""
    slide, reader = open_slide(path), replace(Reader(MODEL, MODEL.assay), scale=1)
    boxes = [tile.box for tile in scanner_for(surveyed(slide, reader, silent), reader).pieces()]
    extent = np.array([slide.width, slide.height])
    zoom = np.tile(network_size(extent, MODEL.card.preprocessing.zoom) / extent, 2)

    def decoded(box: tuple[int, int, int, int]) -> np.ndarray:
        return slide.read(np.divide(box, zoom).tolist(), (box[2] - box[0], box[3] - box[1]))

    full = decoded(max(boxes, key=lambda box: (box[2] - box[0]) * (box[3] - box[1])))
    return (
        seconds_of(decoded, boxes),
        seconds_of(lambda box: MODEL.network(padded(full[: box[3] - box[1], : box[2] - box[0]])[None]), boxes),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photographs", type=Path)
    parser.add_argument("--gigapixels", type=float, nargs="*", default=[0.2, 2])
    options = parser.parse_args()
    cv2.setNumThreads(1)
    fields = fields_of(options.photographs)
    with tempfile.TemporaryDirectory() as name:
        path, out = Path(name) / "slide.tiff", Path(name) / "report"
        tiled_against_untiled(write_slide(path, fields, layout(len(fields), 7, 8, 1)))
        for gigapixels in options.gigapixels:
            side = round(math.sqrt(gigapixels * 1e9 / (WIDTH * HEIGHT)))
            write_slide(path, fields, layout(len(fields), side, side, TISSUE))
            run = timed(
                [sys.executable, "-m", "coverslip", "analyze", path, "--model=nasal", "--scale=1", "--out", out]
            )
            result, (decoding, network) = json.loads((out / "result.json").read_bytes()), parts_alone(path)
            print(
                f"{side**2 * WIDTH * HEIGHT / 1e9:.2f} gigapixels, {len(result['fields'][0]['areas'])} fields, "
                f"{sum(result['counts'].values())} findings: {run.seconds:.1f} s, {run.megabytes:.0f} MB, "
                f"a page of {(out / 'report.html').stat().st_size / 1e6:.1f} MB. Decoding alone {decoding:.1f} s, "
                f"the network alone {network:.1f} s: {run.seconds / (decoding + network):.2f}× their sum."
            )


if __name__ == "__main__":
    main()
