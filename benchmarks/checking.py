"""Shows that `coverslip check` grows linearly, and that input past a limit is refused at once.

    python benchmarks/checking.py

The datasets are synthetic: 160×120 images with 20 boxes each, and a flipped copy in every hundred.
"""

import json
import struct
import sys
import tempfile
import zlib
from pathlib import Path

import cv2
import numpy as np
from measuring import timed

CHECK = [sys.executable, "-m", "coverslip", "check"]
BOXES = 20


def write_dataset(folder: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    images, annotations = [], []
    folder.mkdir()
    coarse = np.empty(0)
    for number in range(count):
        coarse = coarse[::-1].copy() if number % 100 == 99 else rng.integers(90, 250, (20, 20, 3), dtype=np.uint8)
        cv2.imwrite(str(folder / f"{number}.jpg"), cv2.resize(coarse, (160, 120), interpolation=cv2.INTER_CUBIC))
        images.append({"id": number, "file_name": f"{number}.jpg", "width": 160, "height": 120})
        for kind, corner in enumerate(rng.uniform(0, 100, (BOXES, 2)).round(2).tolist()):
            entry = {"id": len(annotations), "image_id": number, "category_id": kind % 5, "bbox": [*corner, 15, 15]}
            annotations.append(json.dumps(entry | {"area": 225, "segmentation": [], "iscrowd": 0}))
    head = json.dumps({"images": images, "categories": [{"id": i, "name": f"type {i}"} for i in range(5)]})
    (folder / "labels.json").write_text(f'{head[:-1]}, "annotations": [{",".join(annotations)}]}}')


def growth(root: Path) -> None:
    for count in 5_000, 50_000:
        write_dataset(root / str(count), count)
        run = timed([*CHECK, root / str(count), "--json"], statuses=[3])
        facts = json.loads(run.output)
        print(
            f"{facts['images']:,} images, {facts['objects']:,} boxes: {run.seconds:.1f} s, "
            f"{1000 * run.seconds / count:.2f} ms an image, peak {run.megabytes:.0f} MB, "
            f"{len(facts['problems'])} problems for {count // 100} planted copies"
        )


def refusals(root: Path) -> None:
    header = b"IHDR" + struct.pack(">IIBBBBB", 20_000, 20_000, 8, 2, 0, 0, 0)
    png = b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"
    files = {
        "huge.png": png,
        "huge.json": b"",
        "deep.json": b'{"file_name":' + b"[" * 10**7,
        "deep.xml": b"<annotation>" + b"<a>" * 10**6,
    }
    for name, content in files.items():
        path = root / name.replace(".", "-") / name
        path.parent.mkdir()
        with path.open("wb") as stream:
            stream.write(content)
            stream.truncate(len(content) or 400 * 10**6)
        analyze = [*CHECK[:-1], "analyze", path, "--model", "nasal", "--out", root / "out"]
        run = timed(analyze if name.endswith("png") else [*CHECK, path.parent], statuses=[2])
        print(f"{name} is refused in {run.seconds:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        refusals(Path(scratch))
        growth(Path(scratch))
