"""How much of normal mucosa a tumour model marks, and how its map holds under another magnification or stain.

Usage: python benchmarks/tumour.py DATA MODEL valid|test
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tumour_photographs import at_100x

import coverslip
from coverslip.core.field import Field
from coverslip.datasets.dataset import Sample
from coverslip.images.photo import Photo, read_photo
from coverslip.images.stain import StainChange
from coverslip.inference.judging import Judge
from coverslip.inference.model import Model
from coverslip.inference.options import Options
from coverslip.metrics.bootstrap import RESAMPLES, draws, interval
from coverslip.metrics.tasks.regions import RegionScores

CHANGES = {
    "as scanned": (None, StainChange()),
    "cells half as large": (2, StainChange()),
    "cells twice as large": (0.5, StainChange()),
    "hue turned by 30°": (None, StainChange(hue=-30)),
    "half the saturation": (None, StainChange(saturation=0.5)),
}


def read(model: Model, samples: Sequence[Sample], scale: float | None, change: StainChange) -> list[Field]:
    judge = Judge(model, Options(model.assay, scale))
    fields = []
    for sample in samples:
        photo = read_photo(sample.path, sample.header)
        empty = model.empty_field(sample.file, photo.width, photo.height)
        fields.append(judge(empty, Photo(change(photo.pixels), photo.width, photo.height), pictured=False).field)
    return fields


def unfit(fields: Sequence[Field]) -> str:
    return f"{sum(field.unfit is not None for field in fields)} of {len(fields)} unfit alone"


def main(data: Path, name: str, split: str) -> None:
    model = coverslip.load_model(name)
    for label, samples in at_100x(data / "oral", split).items():
        fields = read(model, samples, None, StainChange())
        marked, tissue = np.array([(f.regions.areas["tumour"], f.regions.tissue) for f in fields if f.regions]).T
        weights = draws([sample.group for sample in samples], RESAMPLES)
        shares = interval(weights @ marked / (weights @ tissue))
        print(f"{label} at 100×: {marked.sum() / tissue.sum():.3f} {shares} of the tissue is marked, {unfit(fields)}")

    cores = coverslip.read_dataset(data / "oral-cores" / split).under(model.assay).samples
    for words, (scale, change) in CHANGES.items():
        fields = read(model, cores, scale, change)
        iou = RegionScores.of(model.assay, cores, fields).headline_figures()["IoU"]
        print(f"Cores, {words}: IoU {iou:.3f}, {unfit(fields)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
