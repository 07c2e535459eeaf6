"""From torch to ONNX and safetensors, and back for training on."""

import contextlib
import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from coverslip.core import geometry
from coverslip.core.errors import CoverslipError
from coverslip.core.probability import softmax
from coverslip.inference.network import Network
from coverslip.inference.runtime import OnnxNetwork

_HALVED_FROM = 1024  # values in a tensor
_SCORE_TOLERANCE = 0.03
_BOX_TOLERANCE = 0.05  # of the box's side, or of 20 pixels if it is smaller
_COMPARED = 50  # of a network's likeliest boxes


@dataclass(frozen=True)
class Outputs:
    """What a task's networks give, and how two networks' answers are compared."""

    names: Sequence[str]
    free_axes: dict[int, str]  # of every output, beside the batch: those that may have any length
    gaps: Callable[[Sequence[np.ndarray], Sequence[np.ndarray]], np.ndarray]  # rows of the gap in score and in place
    makes_choices: bool  # such as between two boxes, or at a tree's branch


def as_network(module: nn.Module) -> Network:
    """A torch network behind the same call as an exported one."""
    device = next(module.parameters()).device

    @torch.no_grad()
    def run(images: np.ndarray) -> list[np.ndarray]:
        return [output.cpu().numpy() for output in module(torch.from_numpy(images).to(device))]

    return run


def checked_graph(
    module: nn.Module, outputs: Outputs, classes: int, probes: Sequence[np.ndarray], any_size: bool
) -> tuple[bytes, float]:
    """An ONNX graph that answers as `module` does, and their `difference`.

    Its large weights are stored in half precision, unless the network is too sensitive for that.
    """
    whole, trained = _to_onnx(module, outputs, classes, probes[0], any_size), as_network(module)
    with contextlib.suppress(CoverslipError):
        graph = halved(whole)
        return graph, difference(OnnxNetwork(graph), trained, outputs, probes)
    return whole, difference(OnnxNetwork(whole), trained, outputs, probes)


def checked_embedder(module: nn.Module, squares: np.ndarray) -> bytes:
    """The ONNX graph of a typer, which answers as `module` does for these squares."""
    names = ["features", "logits"]
    whole = traced(module, squares[0], names, {name: {0: "batch"} for name in ["image", *names]})
    wanted = softmax(as_network(module)(squares)[1])
    for graph in halved(whole), whole:
        if np.abs(softmax(OnnxNetwork(graph)(squares)[1]) - wanted).max() <= _SCORE_TOLERANCE:
            return graph
    raise CoverslipError("The exported typer differs from the trained one, so no model was written.")


def _to_onnx(module: nn.Module, outputs: Outputs, classes: int, example: np.ndarray, any_size: bool) -> bytes:
    names = outputs.names
    axes = {name: {0: "batch"} | outputs.free_axes for name in names}
    if "features" in names and any_size:
        axes["features"] = {0: "batch", 1: "rows", 2: "columns"}
    axes["image"] = {0: "batch"} | ({1: "height", 2: "width"} if any_size else {})
    model = onnx.load_from_string(traced(module, example, names, axes))
    model.graph.output[names.index("scores")].type.tensor_type.shape.dim[-1].dim_value = classes
    return model.SerializeToString()


def traced(module: nn.Module, example: np.ndarray, outputs: Sequence[str], axes: dict[str, dict[int, str]]) -> bytes:
    """`axes` names those that may have any length."""
    stream = io.BytesIO()
    images = torch.from_numpy(example[None])
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():  # about tracing, which is checked afterwards
            module(images)  # a layer may keep what it works out here, as a constant for the trace
            torch.onnx.export(
                module,
                (images,),
                stream,  # type: ignore[arg-type]
                input_names=["image"],
                output_names=list(outputs),
                dynamic_axes=axes,
                opset_version=17,
                dynamo=False,
            )
    except torch.onnx.errors.UnsupportedOperatorError as error:
        raise CoverslipError(f"That network cannot be saved as a model. {error}. Try another backbone.") from error
    return stream.getvalue()


def halved(graph: bytes) -> bytes:
    model = onnx.load_from_string(graph)
    for tensor in model.graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and _fits_in_half(torch.tensor(values)):
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
    return model.SerializeToString()


def difference(exported: Network, trained: Network, outputs: Outputs, images: Iterable[np.ndarray]) -> float:
    """The gap between the two networks' scores. Refuses an export that would find other things.

    Half precision can tip a near tie, between two boxes or at a tree's branch. So in a network that makes such
    choices, the gap is the one that three quarters of the answers stay within. Otherwise it is the largest.
    """
    gaps = np.concatenate([outputs.gaps(exported(image[None]), trained(image[None])) for image in images])
    gap, shift = np.percentile(gaps, 75 if outputs.makes_choices else 100, axis=0)
    if not (gap <= _SCORE_TOLERANCE and shift <= _BOX_TOLERANCE):
        raise CoverslipError(
            f"The exported network differs from the trained one (scores by {gap:.3f}, boxes by {shift:.0%}), "
            "so no model was written. Try another backbone."
        )
    return float(gap)


def class_gaps(exported: Sequence[np.ndarray], trained: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([[np.abs(softmax(exported[0]) - softmax(trained[0])).max(), 0]])


def object_gaps(exported: Sequence[np.ndarray], trained: Sequence[np.ndarray]) -> np.ndarray:
    """For each of the trained network's likeliest answers, how far the export's scores and box are from it."""
    (boxes, scores, *masks), (true_boxes, true_scores, *true_masks) = ([o[0] for o in n] for n in (exported, trained))
    rows = partners = np.argsort(-true_scores.sum(axis=1))[:_COMPARED]
    if masks:  # such a network has chosen its rows, and their order may differ
        partners = np.abs(true_boxes[rows, None] - boxes).max(axis=2).argmin(axis=1)
    gap = np.abs(scores[partners] - true_scores[rows]).max(axis=1)
    if masks:
        gap = np.maximum(gap, np.abs(masks[0][partners] - true_masks[0][rows]).mean(axis=(1, 2)))
    side = np.maximum(geometry.sizes(true_boxes[rows]).max(axis=1), 20)
    return np.column_stack([gap, np.abs(boxes[partners] - true_boxes[rows]).max(axis=1) / side])


def save_weights(weights: dict[str, Tensor], path: Path) -> None:
    stored = {name: t.half() if _fits_in_half(t) else t.clone() for name, t in weights.items()}
    path.write_bytes(save({name: tensor.contiguous() for name, tensor in stored.items()}))


def load_weights(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise CoverslipError(f"{path} is missing or damaged. Copy the model's whole folder again.") from error


def _fits_in_half(tensor: Tensor) -> bool:
    """Vectors, such as a batch norm's, take no room and matter most."""
    large = tensor.numel() >= _HALVED_FROM and tensor.squeeze().ndim > 1
    return large and tensor.is_floating_point() and bool(tensor.half().isfinite().all())
