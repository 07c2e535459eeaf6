"""Feature maps from any timm backbone."""

import logging
from pathlib import Path
from typing import Any, Self

import timm
import torch
from torch import Tensor, nn

from coverslip.core.errors import CoverslipError

logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that the unused classifier is not loaded

_PROBE_SIDE = 256


class Backbone(nn.Module):
    """Takes uint8 RGB images, channels last, and gives the maps from `stride` down to 1/32.

    `weights` is "hub", "random", or the path of a safetensors file or of a folder that holds one.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, name: str, weights: str, stride: int, frozen_stride: int) -> None:
        super().__init__()
        self.body = _create(name, weights)
        if "mobilenet" in name:  # its last block only widens the map for a classifier, at some cost
            self.body.blocks[-1] = nn.Identity()
        reductions = self.body.feature_info.reduction()
        self._first = next(i for i, reduction in enumerate(reductions) if reduction >= stride)
        self.strides = reductions[self._first :]
        for key, source in ("mean", "mean"), ("deviation", "std"):
            self.register_buffer(key, 255 * torch.tensor(self.body.pretrained_cfg[source]).view(1, 3, 1, 1))
        self.channels, self._frozen = self._probe(frozen_stride)
        for layer in self._frozen:
            layer.requires_grad_(False)

    def forward(self, images: Tensor) -> list[Tensor]:
        return self.body((images.permute(0, 3, 1, 2).float() - self.mean) / self.deviation)[self._first :]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self._frozen:
            layer.eval()
        return self

    def _probe(self, frozen_stride: int) -> tuple[list[int], list[nn.Module]]:
        """Run once, to learn the maps' widths and which layers work at `frozen_stride` or finer.

        Those layers are slow to train on a CPU, and what they learnt of edges and colours carries over.
        """
        ran: list[tuple[nn.Module, int]] = []
        hooks = [
            layer.register_forward_hook(lambda layer, _, output: ran.append((layer, output.shape[2])))
            for layer in self.body.modules()
            if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)
        ]
        self.body.eval()
        with torch.no_grad():
            maps = self(torch.zeros(1, _PROBE_SIDE, _PROBE_SIDE, 3))
        for hook in hooks:
            hook.remove()
        coarser = (i for i, (_, side) in enumerate(ran) if side > 1 and side * frozen_stride < _PROBE_SIDE)
        return [features.shape[1] for features in maps], [layer for layer, _ in ran[: next(coarser, 0)]]


def _create(name: str, weights: str) -> Any:
    if not timm.is_model(name):
        raise CoverslipError(f'timm has no backbone "{name}". Try resnet18.a1_in1k, or leave the setting out.')
    source = {}
    if weights not in ("hub", "random"):
        file = Path(weights) / "model.safetensors" if Path(weights).is_dir() else Path(weights)
        if file.suffix != ".safetensors" or not file.is_file():
            raise CoverslipError(f'{file} is not a safetensors file. Set weights to one, "hub" or "random".')
        source = {"file": str(file)}
    try:
        return timm.create_model(
            name, pretrained=weights != "random", features_only=True, pretrained_cfg_overlay=source
        )
    except Exception as error:  # the hub's client, the file and the architecture each fail in their own way
        raise CoverslipError(
            f"The pretrained backbone {name} could not be loaded ({str(error).splitlines()[0]}). Connect to "
            "huggingface.co once, or download its model.safetensors elsewhere and pass --set weights=FOLDER."
        ) from error
