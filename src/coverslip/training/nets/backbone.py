"""Feature maps from any timm backbone."""

from typing import Any, Self

import torch
from torch import Tensor, nn

from coverslip.core.errors import CoverslipError
from coverslip.training.nets.pretrained import from_timm

_PROBE_SIDE = 256


def timm_body(name: str, weights: str, **options: Any) -> Any:
    body = from_timm(name, weights, features_only=True, **options)
    if "mobilenet" in name:  # its last block only widens the map for a classifier, at some cost
        body.blocks[-1] = nn.Identity()
    return body


class Backbone(nn.Module):
    """Takes uint8 RGB images, channels last, and gives a `timm_body`'s maps from `stride` down to 1/32."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, body: Any, stride: int, frozen_stride: int = 0) -> None:
        super().__init__()
        self.body = body
        reductions = body.feature_info.reduction()
        if reductions[-3:] != [8, 16, 32]:
            raise CoverslipError("That backbone has no pyramid of maps to find objects in. Try resnet18.a1_in1k.")
        self._first = next(i for i, reduction in enumerate(reductions) if reduction >= stride)
        self.strides = reductions[self._first :]
        for key, source in ("mean", "mean"), ("deviation", "std"):
            self.register_buffer(key, 255 * torch.tensor(self.body.pretrained_cfg[source]).view(1, 3, 1, 1))
        self.body.eval()
        self._frozen = frozen_layers(self, frozen_stride, _PROBE_SIDE)
        with torch.no_grad():
            self.channels = [features.shape[1] for features in self(torch.zeros(1, _PROBE_SIDE, _PROBE_SIDE, 3))]

    def forward(self, images: Tensor) -> list[Tensor]:
        return self.body((images.permute(0, 3, 1, 2).float() - self.mean) / self.deviation)[self._first :]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self._frozen:
            layer.eval()
        return self


def frozen_layers(network: nn.Module, frozen_stride: int, side: int) -> list[nn.Module]:
    """Freeze the layers that work at `frozen_stride` or finer, and give them. It runs once, on a square of `side`.

    Those layers are slow to train on a CPU, and what they learnt of edges and colours carries over.
    """
    ran: list[tuple[nn.Module, int]] = []
    hooks = [
        layer.register_forward_hook(lambda layer, _, output: ran.append((layer, output.shape[2])))
        for layer in network.modules()
        if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)
    ]
    with torch.no_grad():
        network(torch.zeros(1, side, side, 3))
    for hook in hooks:
        hook.remove()
    coarser = (i for i, (_, cells) in enumerate(ran) if cells > 1 and cells * frozen_stride < side)
    return [layer.requires_grad_(False) for layer, _ in ran[: next(coarser, 0)]]
