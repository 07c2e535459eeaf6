"""Runs an exported graph on ONNX Runtime."""

import os
from contextlib import suppress

import numpy as np

# ONNX Runtime reads this as it loads. No image, and no word about one, leaves the machine.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

_CUDA = "CUDAExecutionProvider"
_CPU = "CPUExecutionProvider"


class OnnxNetwork:
    """A `Network`. Each call uses one core, and several threads may call at once.

    For a network this small, one field per core is faster than all cores on each field.
    """

    def __init__(self, graph: bytes) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = _session(graph, options)
        self.shapes = {output.name: output.shape for output in self._session.get_outputs()}

    def __call__(self, images: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, {"image": images})


def _session(graph: bytes, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    """The build for GPUs offers CUDA even on a machine that has no GPU, or no driver for it."""
    if _CUDA in onnxruntime.get_available_providers():
        with suppress(Exception):  # ONNX Runtime's errors share no base class
            return onnxruntime.InferenceSession(graph, options, [_CUDA, _CPU], enable_fallback=False)
    return onnxruntime.InferenceSession(graph, options, [_CPU], enable_fallback=False)
