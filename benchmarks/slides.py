"""The time and memory of a slide, against those of decoding it and running the networks alone.

python benchmarks/slides.py ../shared/data/nasal/test [--model nasal] [--gigapixels 0.2 2]
"""

import argparse
import json
import math
import os
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
from large_slides import HEIGHT, WIDTH, fields_of, layout, write_slide
from measuring import timed

import coverslip
from coverslip.core.progress import silent
from coverslip.images.slide import open_slide
from coverslip.inference.tasks import scanner_for
from coverslip.workflows.analysis import judge_for

TISSUE = 0.5  # of a slide's area


class Clock:
    """Adds up the processor time of the functions that it wraps."""

    seconds = 0.0

    def around(self, function: Callable) -> Callable:
        def clocked(*arguments: Any) -> Any:
            started = time.process_time()
            answer = function(*arguments)
            self.seconds += time.process_time() - started
            return answer

        return clocked


def parts_alone(path: Path, name: str) -> tuple[float, float]:
    """Processor time for the tiles that hold tissue: to decode them to the network's size, and in the networks."""
    decoding = Clock()
    networks = Clock()
    model = coverslip.load_model(name)
    typer = model.typer and replace(model.typer, network=networks.around(model.typer.network))
    model = replace(model, network=networks.around(model.network), typer=typer)
    slide = open_slide(path)
    scanner = scanner_for(slide, judge_for(model, None, None, 1, None, None, False), silent)
    object.__setattr__(slide, "read", decoding.around(slide.read))
    for piece in scanner.pieces():
        scanner.read(piece)
    return decoding.seconds, networks.seconds


def children_seconds() -> float:
    return os.times().children_user + os.times().children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photographs", type=Path)
    parser.add_argument("--model", default="nasal")
    parser.add_argument("--gigapixels", type=float, nargs="*", default=[0.2, 2])
    options = parser.parse_args()
    cv2.setNumThreads(1)
    fields = fields_of(options.photographs)
    for gigapixels in options.gigapixels:
        with tempfile.TemporaryDirectory() as folder:
            side = round(math.sqrt(gigapixels * 1e9 / (WIDTH * HEIGHT)))
            path = write_slide(Path(folder) / "slide.tiff", fields, layout(len(fields), side, side, TISSUE))
            out = Path(folder) / "report"
            before = children_seconds()
            arguments = ["analyze", path, "--model", options.model, "--scale=1", "--out", out]
            run = timed([sys.executable, "-m", "coverslip", *arguments])
            whole = children_seconds() - before
            findings = sum(json.loads((out / "result.json").read_bytes())["counts"].values())
            decoding, networks = parts_alone(path, options.model)
            print(
                f"{side**2 * WIDTH * HEIGHT / 1e9:.2f} gigapixels, {findings} findings: {run.seconds:.1f} s, "
                f"{run.megabytes:.0f} MB, a page of {(out / 'report.html').stat().st_size / 1e6:.1f} MB. "
                f"Processor time {whole:.1f} s, against {decoding:.1f} s of decoding and {networks:.1f} s in the "
                f"networks: {whole / (decoding + networks):.2f}× their sum."
            )


if __name__ == "__main__":
    main()
