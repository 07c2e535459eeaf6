"""Times the whole `coverslip analyze` command against Ultralytics predicting with YOLOv8n, in one run.

    python benchmarks/against_yolo.py ../shared/data/nasal/test [--peer-python PATH]

The peer needs `pip install ultralytics-opencv-headless`, here or in the environment of --peer-python.
Its speed does not depend on its weights, so it is built from yolov8n.yaml.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import Run, timed

PEER = """
import sys, time
from ultralytics import YOLO
model = YOLO("yolov8n.yaml")
started = time.perf_counter()
for _ in model.predict(sys.argv[1], imgsz=640, device="cpu", stream=True, verbose=False):
    pass
print(time.perf_counter() - started)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photographs", type=Path)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    ours: list[Run] = []
    theirs: list[Run] = []
    with tempfile.TemporaryDirectory() as name:
        case = Path(name) / "case"
        case.mkdir()
        for path in sorted(options.photographs.glob("*.jpg"))[:50]:
            shutil.copy(path, case)
        os.environ |= {"YOLO_OFFLINE": "true", "YOLO_CONFIG_DIR": name}
        for number in range(options.rounds + 1):
            out = Path(name) / f"report-{number}"
            ours.append(timed([sys.executable, "-m", "coverslip", "analyze", case, "--model", "nasal", "--out", out]))
            theirs.append(timed([options.peer_python, "-c", PEER, case]))
        print(f"{len(list(case.iterdir()))} fields; report.html is {(out / 'report.html').stat().st_size / 1e6:.1f} MB")

    del ours[0], theirs[0]  # the first round only warms the caches
    medians = []
    for label, runs in ("coverslip analyze", ours), ("YOLOv8n", theirs):
        seconds = [run.seconds for run in runs]
        medians.append(statistics.median(seconds))
        peak = max(run.megabytes for run in runs)
        print(f"{label}: {medians[-1]:.2f} s ({min(seconds):.2f} to {max(seconds):.2f}), peak {peak:.0f} MB")
    predicting = statistics.median(float(run.output.split()[-1]) for run in theirs)
    print(f"{medians[1] / medians[0]:.1f}× faster than the peer's whole process")
    print(f"{predicting / medians[0]:.1f}× faster than its predict call alone ({predicting:.2f} s)")


if __name__ == "__main__":
    main()
