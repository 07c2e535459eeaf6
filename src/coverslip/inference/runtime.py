"""Runs an exported graph on ONNX Runtime."""

import os

import numpy as np

# ONNX Runtime reads this as it loads. No image, and no word about one, leaves the machine.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime


class OnnxNetwork:
    """A `Network`. Each call uses one core, and several threads may call at once.

    For a network this small, one field per core is faster than all cores on each field.
    """

    def __init__(self, graph: bytes) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        available = onnxruntime.get_available_providers()
        providers = [name for name in ("CUDAExecutionProvider", "CPUExecutionProvider") if name in available]
        self._session = onnxruntime.InferenceSession(graph, options, providers, enable_fallback=False)
        self.shapes = {output.name: output.shape for output in self._session.get_outputs()}

    def __call__(self, images: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, {"image": images})
