"""Makes a dataset of photographs at 100× for the tumour model, whose cores all come from a scanner.

Normal mucosa has no tumour. Taught that alone, a model would learn that no photograph has any. So carcinomas
go with it, model-labelled: their masks are the maps of a model that learnt from the cores.

Usage: python benchmarks/tumour_photographs.py DATA/oral MODEL OUT
"""

import shutil
import sys
from pathlib import Path

import numpy as np
from PIL import Image

import coverslip
from coverslip.datasets.dataset import Sample
from coverslip.images.photo import read_photo
from coverslip.inference.mapping import classes_in
from coverslip.inference.region_model import RegionModel, view_of

_SET_ASIDE = 4  # one group in so many is kept out, to choose by
_CARCINOMAS = 2  # for each photograph of normal mucosa


def at_100x(oral: Path, part: str) -> dict[str, list[Sample]]:
    """By their labels. `part` is "train", "test", or "valid" for the groups of train that are set aside."""
    samples = coverslip.read_dataset(oral).split("test" if part == "test" else "train")
    chosen = {}
    for label in "Normal", "OSCC":
        own = [sample for sample in samples if sample.label == label and "100x" in sample.file]
        set_aside = sorted({sample.group or "" for sample in own})[1::_SET_ASIDE]
        chosen[label] = [sample for sample in own if part == "test" or (sample.group in set_aside) == (part == "valid")]
    return chosen


def mask_by(model: RegionModel, sample: Sample) -> Image.Image:
    view = view_of(read_photo(sample.path, sample.header), model.card.preprocessing, None)
    numbers = classes_in(view.pixels, model.network, [0.5])
    return Image.fromarray(255 * numbers).resize((sample.header.width, sample.header.height), Image.Resampling.NEAREST)


def main(oral: Path, model_folder: Path, out: Path) -> None:
    model = coverslip.load_model(model_folder)
    assert isinstance(model, RegionModel)
    samples = at_100x(oral, "train")
    normal = samples["Normal"]
    rows = np.linspace(0, len(samples["OSCC"]) - 1, _CARCINOMAS * len(normal)).round().astype(int)
    masks = {sample: Image.new("L", (sample.header.width, sample.header.height)) for sample in normal}
    masks |= {samples["OSCC"][row]: mask_by(model, samples["OSCC"][row]) for row in rows}

    groups = ["file,group"]
    for folder in "images", "masks":
        (out / "train" / folder).mkdir(parents=True, exist_ok=True)
    for sample, mask in masks.items():
        shutil.copyfile(sample.path, out / "train" / "images" / sample.path.name)
        mask.save(out / "train" / "masks" / f"{sample.path.stem}.png")
        groups.append(f"train/images/{sample.path.name},{sample.group}")
    (out / "groups.csv").write_text("\n".join(groups))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
