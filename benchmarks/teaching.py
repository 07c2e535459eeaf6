"""How much of what the nasal model loses under another stain `adapt` wins back, from 100 corrected cells.

    python benchmarks/teaching.py ../shared/data/nasal [MODEL] [--split valid]

The other stain is a turn of the hue. A reviewer is played from the published labels of training fields: she gives
their class to 100 cells, spread over five cases. The scores are on the test split, unless another is named.
"""

import argparse
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from robustness import FOUR_TYPES, write_changed

import coverslip
from coverslip.cases.reviewed import ReviewedCase
from coverslip.datasets.dataset import Sample
from coverslip.images.photo import read_photo
from coverslip.inference.adapting.material import matches

CASES = 5
FIELDS = 4  # of a case
CORRECTED = 5  # cells of a field
TURN = 100  # degrees


def restained(pixels: np.ndarray) -> np.ndarray:
    shades = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)
    shades[..., 0] = (shades[..., 0].astype(int) + TURN // 2) % 180
    return cv2.cvtColor(shades, cv2.COLOR_HSV2RGB)


def review(samples: list[Sample], model: str, folder: Path) -> None:
    folder.mkdir(parents=True)
    for number, sample in enumerate(samples):
        Image.fromarray(restained(read_photo(sample.path).pixels)).save(folder / f"{number}.jpg", quality=92)
    coverslip.analyze(folder, model).save(folder)
    case = ReviewedCase.open(folder)
    changes = {}
    for field, sample in zip(case.stored.result.fields, samples, strict=True):
        labels = sample.findings[np.random.default_rng(0).permutation(len(sample.findings))[:CORRECTED]]
        rows = matches(labels, field.objects, 0)
        for number, (name, box, row) in enumerate(zip(labels.names, labels.boxes.tolist(), rows, strict=True)):
            own_id = field.objects.ids[row] if row >= 0 else len(field.objects) + number
            changes[f"object/{field.id}/{own_id}"] = {"label": name, "box": box}
    case.edit(changes, 0)


def scores(dataset: Path, model: str | coverslip.Model) -> np.ndarray:
    metrics = coverslip.evaluate(dataset, model, split=dataset.name).metrics
    return np.array([metrics["any_cell"]["ap50"], np.mean([metrics["classes"][name]["ap50"] for name in FOUR_TYPES])])


def main(data: Path, model: str, split: str, out: Path) -> None:
    samples = coverslip.read_dataset(data / "train").under(coverslip.load_assay("nasal")).samples
    samples = [sample for sample in samples if len(sample.findings) >= CORRECTED]
    chosen = [samples[i] for i in np.random.default_rng(0).permutation(len(samples))[: CASES * FIELDS]]
    for case in range(CASES):
        review(chosen[case::CASES], model, out / "cases" / f"case-{case}")
    write_changed(data / split, restained, out / split)
    before = scores(data / split, model)
    shifted = scores(out / split, model)
    print(f"AP50 of any cell and of four types: {before.round(3)}, and under the other stain {shifted.round(3)}")
    started = time.perf_counter()
    adaptation = coverslip.adapt(out / "cases", model, out / "adapted")
    print(f"Adapted in {time.perf_counter() - started:.1f} s: {adaptation}")
    adapted = scores(out / split, adaptation.model)
    won_back = (adapted - shifted) / (before - shifted)
    print(f"Adapted: {adapted.round(3)}. Share of the loss won back: {won_back.round(2)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", nargs="?", default="nasal")
    parser.add_argument("--split", default="test")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        main(options.data, options.model, options.split, Path(name))
