"""Times a model on each field against YOLOv8n at 640 in ONNX Runtime, each on one thread, in one run.

    python benchmarks/field_speed.py ../shared/data/nasal/test nasal

It needs the extras train and yolo. Both decode the file. Ours goes on to its findings, with the check of its fitness.
The peer's time ends with its network, from random weights, which are as fast as any.
"""

import statistics
import sys
import time
from pathlib import Path

import cv2
import numpy as np

import coverslip
from coverslip.core.progress import silent
from coverslip.files.parallel import each, on_one_thread
from coverslip.images.photo import read_headers, read_photo
from coverslip.inference.options import Options
from coverslip.inference.runtime import OnnxNetwork
from coverslip.training.export import traced
from coverslip.training.recipes import load_recipe

cv2.setNumThreads(1)
model = coverslip.load_model(sys.argv[2])
yolo = load_recipe("yolov8")({}).network(len(model.assay.classes), "random").eval()
peers = {
    height: OnnxNetwork(traced(yolo, np.zeros((height, 640, 3), np.uint8), ["boxes", "scores"], {}))
    for height in (640, 480)
}


def ours(path):
    [header] = read_headers(path)
    photo = read_photo(path, header, model.pixels_needed(header, None))
    model.read(model.empty_field(path.name, photo.width, photo.height), photo, Options(model.assay), pictured=False)


def peer(height):
    return lambda path: peers[height](cv2.resize(cv2.imread(str(path)), (640, height))[None])


runs = {"ours": ours, "YOLOv8n, 640×640 as it exports": peer(640), "YOLOv8n, cut to 640×480": peer(480)}
seconds = {name: [] for name in runs}


def time_all(path):
    for name, run in runs.items():
        started = time.perf_counter()
        run(path)
        seconds[name].append(time.perf_counter() - started)


with on_one_thread():  # as a case's fields are read, but one at a time
    list(each(time_all, sorted(Path(sys.argv[1]).glob("*.jpg")) * 2, "", silent))
for name, times in seconds.items():
    low, median, high = (1000 * value for value in statistics.quantiles(times))
    ratio = median / 1000 / statistics.median(seconds["ours"])
    print(f"{name}: {median:.0f} ms (quartiles {low:.0f} to {high:.0f}), {ratio:.2f}× ours")
