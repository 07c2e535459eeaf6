"""The ways of running the nasal network that were weighed against one field on each thread, and int8.

python benchmarks/alternatives.py ../shared/data/nasal
"""

import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

import coverslip
from coverslip.files.parallel import cores
from coverslip.images.photo import read_photo
from coverslip.images.prepare import prepare
from coverslip.inference.detector import padded
from coverslip.inference.runtime import OnnxNetwork, onnxruntime

cv2.setNumThreads(1)
MODEL = coverslip.load_model("nasal")


def found(path: Path) -> int:
    return len(MODEL.find(read_photo(path)))


def say(name: str, work: Callable[[], object], fields: int) -> None:
    work()
    started = time.perf_counter()
    work()
    print(f"{name}: {1000 * (time.perf_counter() - started) / fields:.1f} ms per field")


def in_int8(images: list[np.ndarray]) -> OnnxNetwork:
    from onnxruntime import quantization

    class Examples(quantization.CalibrationDataReader):
        waiting = iter(images)

        def get_next(self) -> dict | None:
            return next(({"image": image} for image in self.waiting), None)

    with tempfile.TemporaryDirectory() as name:
        folded, small = Path(name) / "folded.onnx", Path(name) / "int8.onnx"
        quantization.quant_pre_process(MODEL.folder / "model.onnx", folded, skip_symbolic_shape=True)
        quantization.quantize_static(folded, small, Examples(), op_types_to_quantize=["Conv"], per_channel=True)
        return OnnxNetwork(small.read_bytes())


def main(data: Path) -> None:
    paths = sorted((data / "train").glob("*.jpg"))[:48]
    images = [padded(prepare(read_photo(path), MODEL.card.preprocessing).pixels)[None] for path in paths]
    graph = (MODEL.folder / "model.onnx").read_bytes()
    wide, small = onnxruntime.InferenceSession(graph), in_int8(images)
    with (
        ThreadPoolExecutor(cores()) as threads,
        ProcessPoolExecutor(cores(), multiprocessing.get_context("spawn")) as processes,
    ):
        ways = {
            "File to findings, in threads": lambda: list(threads.map(found, paths)),
            "File to findings, in processes that are already running": lambda: list(processes.map(found, paths)),
            "The network, one field on each thread": lambda: list(threads.map(MODEL.network, images)),
            "The network, all cores on each field": lambda: [wide.run(None, {"image": image}) for image in images],
            "The network, four fields at once on each thread": lambda: list(
                threads.map(MODEL.network, [np.concatenate(images[i : i + 4], axis=1) for i in range(0, 48, 4)])
            ),
            "The network in int8, one field on each thread": lambda: list(threads.map(small, images)),
        }
        for name, work in ways.items():
            say(name, work, len(paths))
    for name, model in ("float", MODEL), ("int8", replace(MODEL, network=small)):
        print(
            f"Any cell AP50 on valid, {name}: {coverslip.evaluate(data / 'valid', model).metrics['any_cell']['ap50']}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
