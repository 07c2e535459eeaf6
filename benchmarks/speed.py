"""Times each feature through each interface that offers it, on a small input and on one ten times as large.

    python benchmarks/speed.py ../shared/data [FEATURE ...]

A command's time includes its start. Python's is of a call in a running program. The browser's is of the requests that
its page sends, uploads included. The inputs are made of real nasal fields.
"""

import argparse
import json
import math
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cases
import cv2
import large_slides
from measuring import timed
from overlap import smear_of

import coverslip
from coverslip.datasets.formats import coco

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from camera import Camera, filmed, sweep, write_video
from serving import Server

Times = dict[str, float]
MODEL = "nasal"
FIELD = large_slides.WIDTH, large_slides.HEIGHT


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def command(*arguments: object) -> float:
    return timed([sys.executable, "-m", "coverslip", *arguments], statuses=(0, 3)).seconds


def copied(files: list[Path], folder: Path) -> Path:
    folder.mkdir(parents=True)
    for file in files:
        shutil.copy(file, folder)
    return folder


def fields(data: Path, count: int) -> list[Path]:
    return sorted((data / "nasal" / "train").glob("*.jpg"))[:count]


def uploaded(server: Server, files: list[Path]) -> None:
    address = server.upload({file.name: file.read_bytes() for file in files})
    body = {"name": "case", "files": len(files), "order": {"model": MODEL}}
    server.http.post(address, json=body).raise_for_status()
    if error := server.finished("case"):
        sys.exit(error)


def analysing(case: Path, root: Path) -> Times:
    with Server(root / "served") as server:
        browser = seconds(lambda: uploaded(server, sorted(case.iterdir()) if case.is_dir() else [case]))
    return {
        "command": command("analyze", case, "--model", MODEL, "--out", root / "a"),
        "Python": seconds(lambda: coverslip.analyze(case, MODEL).save(root / "b")),
        "browser": browser,
    }


def photographs(data: Path, root: Path, count: int) -> Times:
    return analysing(copied(fields(data, count), root / "case"), root)


def video(data: Path, root: Path, stops: int) -> Times:
    smear = smear_of(fields(data, stops + 8), FIELD, 3, stops // 3)
    frames = filmed(Camera(FIELD, noise=3), smear, sweep(FIELD, 3, stops // 3, 1), 10)
    return analysing(write_video(root / "sweep.mp4", frames, 10), root)


def slide(data: Path, root: Path, megapixels: int) -> Times:
    pictures = large_slides.fields_of(data / "nasal" / "valid")
    side = round(math.sqrt(megapixels * 1e6 / math.prod(FIELD)))
    places = large_slides.layout(len(pictures), side, side, tissue=0.5)
    return analysing(large_slides.write_slide(root / "slide.tiff", pictures, places), root)


def batch(data: Path, root: Path, count: int) -> Times:
    for number in range(count):
        copied(fields(data, 10 * count)[number::count], root / "cases" / str(number))
    return {
        "command": command("batch", root / "cases", "--model", MODEL, "--out", root / "a"),
        "Python": seconds(lambda: coverslip.batch(root / "cases", MODEL, root / "b")),
    }


def adapt(data: Path, root: Path, count: int) -> Times:
    case = copied(fields(data, count), root / "case")

    def in_browser() -> None:
        server.http.post("/api/adapting", json={"name": "c", "model": MODEL, "cases": ["case"]}).raise_for_status()
        while "stage" in (server.http.get("/api/teaching").json()["progress"] or {}):
            time.sleep(0.05)

    with Server(root / "served") as server:
        uploaded(server, sorted(case.iterdir()))
        browser = seconds(in_browser)
    return {
        "command": command("adapt", case, "--model", MODEL, "--out", root / "a"),
        "Python": seconds(lambda: coverslip.adapt(case, MODEL, root / "b")),
        "browser": browser,
    }


def labelled(data: Path, folder: Path, count: int) -> Path:
    """Each field loses its left edge, or `evaluate` would leave it out as one that the model has learnt from."""
    dataset = coverslip.read_dataset(data / "nasal" / "train")
    folder.mkdir()
    images = []
    for sample in dataset.samples[:count]:
        pixels = cv2.imread(str(sample.path))
        cv2.imwrite(str(folder / sample.path.name), pixels[:, 100:])
        found = sample.findings[sample.findings.boxes[:, 0] >= 100].shifted(-100, 0)
        images.append((sample.path.name, pixels.shape[1] - 100, pixels.shape[0], found))
    (folder / "labels.json").write_text(json.dumps(coco.document(dataset.classes, images)))
    return folder


def check(data: Path, root: Path, count: int) -> Times:
    dataset = labelled(data, root / "test", count)
    return {"command": command("check", dataset), "Python": seconds(lambda: coverslip.check(dataset))}


def evaluate(data: Path, root: Path, count: int) -> Times:
    dataset = labelled(data, root / "test", count)
    return {
        "command": command("evaluate", dataset, "--model", MODEL, "--out", root / "a"),
        "Python": seconds(lambda: coverslip.evaluate(dataset, MODEL).save(root / "b")),
    }


def stored_case(_: Path, root: Path, count: int) -> Times:
    times = cases.time_case(root, count)
    return times | {"load_result": seconds(lambda: coverslip.load_result(root / "case"))}


def stored_slide(_: Path, root: Path, count: int) -> Times:
    return cases.time_slide(root, count)


def worklist(_: Path, root: Path, count: int) -> Times:
    return cases.time_worklist(root / "served", count) | {
        "export, command": command("export", root / "served", "--out", root / "a.csv"),
        "export, Python": seconds(lambda: coverslip.export(root / "served", root / "b.csv")),
    }


# Each feature's small size, and what that counts.
FEATURES: dict[Callable[[Path, Path, int], Times], tuple[int, str]] = {
    photographs: (30, "photographs"),
    video: (3, "fields"),
    slide: (50, "megapixels"),
    batch: (2, "cases of 10 photographs"),
    adapt: (20, "photographs"),
    check: (30, "images"),
    evaluate: (30, "images"),
    stored_case: (500, "photographs"),
    stored_slide: (5000, "fields"),
    worklist: (1000, "cases"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("features", nargs="*", help="all of them, unless some are named")
    options = parser.parse_args()
    for feature, (small, unit) in FEATURES.items():
        if options.features and feature.__name__ not in options.features:
            continue
        for size in small, 10 * small:
            with tempfile.TemporaryDirectory() as root:
                times = feature(options.data, Path(root), size)
            figures = "; ".join(f"{name} {value:.2f} s" for name, value in times.items())
            print(f"{feature.__name__}, {size:,} {unit}: {figures}", flush=True)


if __name__ == "__main__":
    main()
