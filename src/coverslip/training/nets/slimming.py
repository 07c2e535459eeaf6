"""Makes a pretrained MobileNet faster, by leaving out inner channels that add little on the images at hand.

What a channel that is left out would have said is predicted from those that stay, by least squares.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from timm.models._efficientnet_blocks import InvertedResidual, SqueezeExcite
from torch import Tensor, nn

_MULTIPLE = 8  # channels that a processor works on at once
_RIDGE = 0.01  # of the mean variance, so that no prediction leans on a channel that hardly varies
_BATCH = 16
_MOST_PLACES = 2000  # of each batch's maps


@torch.no_grad()
def slim(network: nn.Module, share: float, images: Tensor) -> None:
    """Keep this share of the inner channels of each block."""
    for block, (mean, covariance) in _statistics(network, images).items():
        count = _MULTIPLE * max(1, round(share * len(mean) / _MULTIPLE))
        ridge = _RIDGE * covariance.diag().mean()
        kept = _most_telling(block, covariance, ridge, count)
        prediction = torch.linalg.solve(covariance[kept][:, kept] + ridge * torch.eye(count), covariance[kept]).T
        offset = mean - prediction @ mean[kept]
        block.bn3.running_mean -= _read_from_kept(block.conv_pwl, prediction, offset)
        if isinstance(block.se, SqueezeExcite):
            reducing: Any = block.se.conv_reduce
            reducing.bias += _read_from_kept(reducing, prediction, offset)
        _keep_outputs(block, kept)


@torch.no_grad()
def make_room_for(network: nn.Module, weights: Mapping[str, Tensor], prefix: str) -> None:
    """Give the blocks the widths that they have in these weights, whose keys start with `prefix`."""
    for name, block in _blocks(network).items():
        stored = weights.get(f"{prefix}{name}.bn1.weight")
        if stored is not None and len(stored) < len(block.bn1.weight):
            kept = list(range(len(stored)))
            _set_weights(block.conv_pwl, "weight", block.conv_pwl.weight[:, kept])
            if isinstance(block.se, SqueezeExcite):
                _set_weights(block.se.conv_reduce, "weight", block.se.conv_reduce.weight[:, kept])
            _keep_outputs(block, kept)


def _blocks(network: nn.Module) -> dict[str, Any]:
    return {name: block for name, block in network.named_modules() if isinstance(block, InvertedResidual)}


def _statistics(network: nn.Module, images: Tensor) -> dict[Any, tuple[Tensor, Tensor]]:
    """The mean and the covariance of each block's inner channels."""
    samples: dict[Any, list[Tensor]] = {block: [] for block in _blocks(network).values()}

    def note(block: Any, _: nn.Module, inputs: tuple[Tensor]) -> None:
        places = inputs[0].permute(0, 2, 3, 1).flatten(0, 2)
        samples[block].append(places[:: max(1, len(places) // _MOST_PLACES)].clone())

    hooks = [block.conv_pwl.register_forward_pre_hook(partial(note, block)) for block in samples]
    for batch in images.split(_BATCH):
        network.eval()(batch)
    for hook in hooks:
        hook.remove()
    joined = {block: torch.cat(parts).double() for block, parts in samples.items()}
    return {block: (places.mean(dim=0), places.T.cov()) for block, places in joined.items()}


def _most_telling(block: Any, covariance: Tensor, ridge: Tensor, count: int) -> list[int]:
    """Each channel in turn is the one that explains the most of the block's output, beyond those before it."""
    gains = block.bn3.weight / (block.bn3.running_var + block.bn3.eps).sqrt()
    unexplained = covariance.clone()
    with_output = (gains[:, None] * block.conv_pwl.weight[:, :, 0, 0]).double() @ unexplained
    chosen: list[int] = []
    for _ in range(count):
        explains = with_output.square().sum(dim=0) / (unexplained.diag() + ridge)
        explains[chosen] = -1
        best = int(explains.argmax())
        chosen.append(best)
        slopes = unexplained[best] / (unexplained[best, best] + ridge)
        with_output -= with_output[:, best, None] * slopes
        unexplained -= unexplained[:, best, None] * slopes
    return sorted(chosen)


def _read_from_kept(layer: Any, prediction: Tensor, offset: Tensor) -> Tensor:
    """Make a 1×1 convolution of all the channels one of the kept ones. Returns what its output now lacks."""
    weights = layer.weight[:, :, 0, 0].double()
    _set_weights(layer, "weight", (weights @ prediction).float()[:, :, None, None])
    return (weights @ offset).float()


def _keep_outputs(block: Any, kept: list[int]) -> None:
    layers = [block.conv_pw, block.bn1, block.conv_dw, block.bn2]
    if isinstance(block.se, SqueezeExcite):
        layers.append(block.se.conv_expand)
    for layer in layers:
        for name, weights in list(layer.named_parameters()):
            _set_weights(layer, name, weights[kept])
    for norm in block.bn1, block.bn2:
        norm.running_mean = norm.running_mean[kept]
        norm.running_var = norm.running_var[kept]
    block.conv_dw.groups = len(kept)


def _set_weights(layer: nn.Module, name: str, weights: Tensor) -> None:
    setattr(layer, name, nn.Parameter(weights.contiguous()))
