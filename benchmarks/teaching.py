"""How much of what the nasal model loses under another stain is won back from twenty reviewed fields in 5 minutes.

    python benchmarks/teaching.py ../shared/data/nasal OUT

The other stain is a turn of the hue. The reviews are played from the published labels of twenty validation fields:
every object of the model is rejected, and every label added. The scores are on the test split.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from robustness import FOUR_TYPES, write_changed

import coverslip
from coverslip.cases.reviewed import ReviewedCase
from coverslip.images.photo import read_photo

CASES, FIELDS = 5, 4
TURN = 100  # degrees


def restained(pixels: np.ndarray) -> np.ndarray:
    shades = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)
    shades[..., 0] = (shades[..., 0].astype(int) + TURN // 2) % 180
    return cv2.cvtColor(shades, cv2.COLOR_HSV2RGB)


def review(samples: list, folder: Path) -> None:
    folder.mkdir(parents=True)
    for number, sample in enumerate(samples):
        Image.fromarray(restained(read_photo(sample.path).pixels)).save(folder / f"{number}.jpg", quality=92)
    coverslip.analyze(folder, "nasal").save(folder)
    case = ReviewedCase.open(folder)
    changes = {}
    for number, (field, sample) in enumerate(zip(case.stored.result.fields, samples, strict=True), 1):
        labels = zip(sample.findings.names, sample.findings.boxes.tolist(), strict=True)
        objects = [{"label": None}] * len(field.objects) + [{"label": name, "box": box} for name, box in labels]
        changes |= {f"object/{number}/{row}": value for row, value in enumerate(objects)}
        changes[f"field/{number}"] = {"included": True, "reviewed": True}
    case.edit(changes, 0)


def scores(dataset: Path, model: object) -> np.ndarray:
    metrics = coverslip.evaluate(dataset, model).metrics
    return np.array([metrics["any_cell"]["ap50"], np.mean([metrics["classes"][name]["ap50"] for name in FOUR_TYPES])])


def main(data: Path, out: Path) -> None:
    samples = coverslip.read_dataset(data / "valid").under(coverslip.load_assay("nasal")).samples
    chosen = [samples[i] for i in np.random.default_rng(0).permutation(len(samples))[: CASES * FIELDS]]
    for case in range(CASES):
        review(chosen[case::CASES], out / "cases" / f"case-{case}")
    write_changed(data / "test", restained, out / "test")
    before, shifted = scores(data / "test", "nasal"), scores(out / "test", "nasal")
    print(f"AP50 of any cell and of four types: {before.round(3)}, and under the other stain {shifted.round(3)}")
    taught = scores(out / "test", coverslip.train(out / "cases", out / "taught", start="nasal", minutes=5))
    won_back = (taught - shifted) / (before - shifted)
    print(f"After teaching: {taught.round(3)}. Share of the loss won back: {won_back.round(2)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
