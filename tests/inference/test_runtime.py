import onnxruntime

import coverslip


def test_a_build_for_gpus_runs_on_the_cpu_where_there_is_no_gpu(monkeypatch):
    session = onnxruntime.InferenceSession

    def without_gpu(graph, options, providers, **more):
        if "CUDAExecutionProvider" in providers:
            raise RuntimeError("CUDA failure 100: no CUDA-capable device is detected")
        return session(graph, options, providers, **more)

    providers = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
    monkeypatch.setattr(onnxruntime, "InferenceSession", without_gpu)
    assert coverslip.load_model("nasal").card.name == "nasal"
