"""Times the pap model on each field against YOLOv8n at 640 in ONNX Runtime, each on one thread, in one run.

    python benchmarks/pap_speed.py ../shared/data/pap-cric/test [MODEL]

It needs the extras train and yolo. Ours goes from a decoded photograph to its findings, with the check of its
fitness. The peer's time is its resizing and its network alone, from random weights, which are as fast as any.
"""

import statistics
import sys
import time
from pathlib import Path

import cv2
import numpy as np

import coverslip
from coverslip.images.photo import read_photo
from coverslip.images.prepare import prepare
from coverslip.inference.fitness import unfit_because
from coverslip.inference.runtime import OnnxNetwork
from coverslip.training.export import traced
from coverslip.training.recipes import load_recipe

cv2.setNumThreads(1)
model = coverslip.load_model(sys.argv[2] if len(sys.argv) > 2 else "pap")
yolo = load_recipe("yolov8")({}).network(6, "random").eval()
peers = {
    height: OnnxNetwork(traced(yolo, np.zeros((height, 640, 3), np.uint8), ["boxes", "scores"], {}))
    for height in (640, 480)
}


def ours(photo):
    view = prepare(photo, model.card.preprocessing)
    unfit_because(view.pixels, model.card.preprocessing.network_pixels, model.profiles)
    model.decide(model.detector(view))


def peer(height):
    return lambda photo: peers[height](cv2.resize(photo.pixels, (640, height))[None])


runs = {"pap": ours, "YOLOv8n, 640×640 as it exports": peer(640), "YOLOv8n, cut to 640×480": peer(480)}
seconds = {name: [] for name in runs}
for path in sorted(Path(sys.argv[1]).glob("*.jpg")) * 3:
    photo = read_photo(path)
    for name, run in runs.items():
        started = time.perf_counter()
        run(photo)
        seconds[name].append(time.perf_counter() - started)
for name, times in seconds.items():
    low, median, high = (1000 * value for value in statistics.quantiles(times))
    ratio = median / 1000 / statistics.median(seconds["pap"])
    print(f"{name}: {median:.0f} ms (quartiles {low:.0f} to {high:.0f}), {ratio:.2f}× ours")
