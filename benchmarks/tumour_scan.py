"""The time of the whole command on a scan of 1 cm² of tissue. It is made of cores, and measures no accuracy.

Usage: python benchmarks/tumour_scan.py DATA/oral-cores/valid/images MODEL...
"""

import resource
import sys
import tempfile
from pathlib import Path

import cv2
from large_slides import layout, write_slide
from measuring import timed

from coverslip.images.photo import read_photo

MPP = 0.55  # a quarter of the cores'
SQUARE = slice(80, 432)  # that lies within a core
PIECES = 167  # of 0.6 mm² each
GRID = 18  # pieces along a side of the scan. The rest is glass.


def write_scan(cores: Path, path: Path) -> Path:
    squares = (read_photo(core).pixels[SQUARE, SQUARE] for core in sorted(cores.glob("*.jpg")))
    pieces = [cv2.resize(square, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC) for square in squares]
    return write_slide(path, pieces, layout(len(pieces), GRID, GRID, PIECES / GRID**2))


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(cores: str, *models: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        scan = write_scan(Path(cores), Path(scratch) / "scan.tif")
        for number, model in enumerate(models):
            before = processor_seconds()
            options = ["--model", model, "--mpp", MPP, "--out", Path(scratch) / str(number)]
            run = timed([sys.executable, "-m", "coverslip", "analyze", scan, *options])
            used = processor_seconds() - before
            print(f"{model}: {run.seconds:.1f} s, {used:.1f} s of processor time, {run.megabytes:.0f} MB\n{run.output}")


if __name__ == "__main__":
    main(*sys.argv[1:])
