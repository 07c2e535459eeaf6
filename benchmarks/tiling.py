"""How many of a model's counted findings are the same in tiles as in one pass, on a sheet of real fields.

python benchmarks/tiling.py ../shared/data/nasal/test nasal
"""

import itertools
import math
import sys
from pathlib import Path

import numpy as np

import coverslip
from coverslip.core import geometry
from coverslip.images.photo import read_photo
from coverslip.images.prepare import View, prepare
from coverslip.images.tiles import tiles

model = coverslip.load_model(sys.argv[2])
detector = model.detector
fields = [
    prepare(read_photo(path), model.card.preprocessing).pixels for path in sorted(Path(sys.argv[1]).glob("*.jpg"))
]
height = min(len(field) for field in fields)
width = min(field.shape[1] for field in fields)
side = 1.5 * detector.tiling[0]
supply = (field[:height, :width] for field in itertools.cycle(fields))
rows = [np.hstack([next(supply) for _ in range(math.ceil(side / width))]) for _ in range(math.ceil(side / height))]
sheet = np.vstack(rows)

whole = model.decide(detector.look(sheet))
tiled = model.decide(detector(View(sheet, np.zeros(2), np.ones(2), None)))
whole = whole[whole.counted]
tiled = tiled[tiled.counted]
same = (geometry.iou(tiled.boxes, whole.boxes) > 0.5) & (tiled.labels[:, None] == whole.labels)
shared = np.concatenate([same.any(axis=0), same.any(axis=1)]).mean()
rows, columns = np.nonzero(same & (geometry.iou(tiled.boxes, whole.boxes) > 0.99))
print(f"{len(tiles(*sheet.shape[1::-1], *detector.tiling))} tiles count {len(tiled)}, and one pass {len(whole)}.")
print(f"Counted by both, in one class: {shared:.2%}. With the same box: {len(rows)}.")
print(f"Their scores differ by at most {np.abs(tiled.scores[rows] - whole.scores[columns]).max():.1g}.")
