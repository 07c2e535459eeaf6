"""From torch to ONNX and safetensors, and back for training on."""

import io
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from coverslip.core.errors import CoverslipError
from coverslip.inference.detector import Network, padded

_HALVED_FROM = 1024  # values in a tensor. Small ones, such as biases, take no room and matter most.
_SCORE_TOLERANCE = 0.03
_BOX_TOLERANCE = 1.0  # network pixels


def as_network(module: nn.Module) -> Network:
    """A torch network behind the same call as an exported one."""
    device = next(module.parameters()).device

    @torch.no_grad()
    def run(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        boxes, scores = module(torch.from_numpy(images).to(device))
        return boxes.cpu().numpy(), scores.cpu().numpy()

    return run


def to_onnx(module: nn.Module, classes: int) -> bytes:
    """A graph for images of any size, whose large weights are stored in half precision."""
    stream = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # about tracing, which `difference` then checks
        torch.onnx.export(
            module,
            (torch.zeros(1, 96, 128, 3, dtype=torch.uint8),),
            stream,  # type: ignore[arg-type]
            input_names=["image"],
            output_names=["boxes", "scores"],
            dynamic_axes={"image": {0: "batch", 1: "height", 2: "width"}}
            | {name: {0: "batch", 1: "n"} for name in ("boxes", "scores")},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(stream.getvalue())
    model.graph.output[1].type.tensor_type.shape.dim[2].dim_value = classes
    for tensor in model.graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size >= _HALVED_FROM:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
    return model.SerializeToString()


def difference(exported: Network, module: nn.Module, images: Iterable[np.ndarray]) -> float:
    """The largest gap between the two networks' scores. Refuses an export that would find other things."""
    largest = 0.0
    for pixels in images:
        batch = padded(pixels)[None]
        (boxes, scores), (true_boxes, true_scores) = exported(batch), as_network(module)(batch)
        gap = float(np.abs(scores - true_scores).max())
        shift = np.abs(boxes - true_boxes)[true_scores.sum(axis=2) > 0.1].max(initial=0)
        if not (gap <= _SCORE_TOLERANCE and shift <= _BOX_TOLERANCE):
            raise CoverslipError(
                f"The exported network differs from the trained one (scores by {gap:.3f}, boxes by {shift:.1f} "
                "pixels), so no model was written. Try another backbone."
            )
        largest = max(largest, gap)
    return largest


def save_weights(weights: dict[str, Tensor], path: Path) -> None:
    stored = {name: (t.half() if t.ndim > 1 and t.numel() >= _HALVED_FROM else t) for name, t in weights.items()}
    path.write_bytes(save({name: tensor.contiguous() for name, tensor in stored.items()}))


def load_weights(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise CoverslipError(f"{path} is missing or damaged. Copy the model's whole folder again.") from error
