"""The oscc model on full photographs, and its speed against a `fusion` model.

python benchmarks/oral.py ../shared/data FUSION_MODEL
"""

import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from measuring import timed
from PIL import Image

import coverslip
from coverslip.assays.decisions import label_for
from coverslip.images.photo import Photo, read_photo
from coverslip.images.regions import grow_regions

data, model = Path(sys.argv[1]), coverslip.load_model("oscc")


def chance(pixels: np.ndarray) -> tuple[float, str]:
    chances = model.probabilities(model.answer(Photo(pixels, *pixels.shape[1::-1])))
    return round(chances["oscc"], 3), label_for(chances, model.card.thresholds)


originals = {path.name: read_photo(path).pixels for path in sorted((data / "oral-fullsize").glob("*.jpg"))}
for name, pixels in originals.items():
    copy, side = read_photo(next((data / "oral").rglob(name))).pixels, min(pixels.shape[:2])
    top, left = ((length - side) // 2 for length in pixels.shape[:2])
    started = time.perf_counter()
    grow_regions(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    seconds = time.perf_counter() - started
    middle = np.ascontiguousarray(pixels[top : top + side, left : left + side])
    print(
        f"{name}: copy {chance(copy)}, central square {chance(middle)}, whole {chance(pixels)}; regions {seconds:.2f} s"
    )

with tempfile.TemporaryDirectory() as name:
    case, pictures = Path(name) / "case", list(originals.values())
    case.mkdir()
    for number in range(50):  # each is rolled, or it would be counted as a repeat
        rolled = np.roll(pictures[number % len(pictures)], 227 * (number // len(pictures)), axis=1)
        Image.fromarray(rolled).save(case / f"{number}.jpg", quality=90)
    command = [sys.executable, "-m", "coverslip", "analyze", case, "--keep-unfit", "--out"]
    ours, theirs = (timed([*command, Path(name) / str(i), "--model", m]) for i, m in enumerate(["oscc", sys.argv[2]]))
print(f"50 photographs: oscc {ours.seconds:.1f} s, fusion {theirs.seconds:.1f} s: {theirs.seconds / ours.seconds:.1f}×")
