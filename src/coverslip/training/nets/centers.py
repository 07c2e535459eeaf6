"""An anchor-free detector: a pretrained backbone, a feature pyramid, and three answers per location.

Each location says whether an object is centred there, what its box is, and which class it has.
Keeping "is an object" apart from the class lets rare classes share what common ones teach.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from coverslip.training.nets.outputs import locations

_PRIOR = 0.02  # the share of locations that start out as objects


def separable(channels: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(channels, channels, kernel, padding=kernel // 2, groups=channels, bias=False),
        nn.Conv2d(channels, channels, 1, bias=False),
        nn.BatchNorm2d(channels),
        nn.ReLU(inplace=True),
    )


class CentersNet(nn.Module):
    def __init__(self, backbone: Any, classes: int, width: int) -> None:
        """`backbone` gives a list of maps, and names their `strides` and `channels`."""
        super().__init__()
        self.backbone = backbone
        self.stride = backbone.strides[0]
        self.laterals = nn.ModuleList(
            nn.Sequential(nn.Conv2d(channels, width, 1, bias=False), nn.BatchNorm2d(width))
            for channels in backbone.channels
        )
        self.blends = nn.ModuleList(separable(width, 3) for _ in backbone.channels)
        self.place_tower = nn.Sequential(separable(width, 3), separable(width, 3))
        self.class_tower = separable(width, 3)
        self.place = nn.Conv2d(width, 5, 1)
        self.kind = nn.Conv2d(width, classes, 1)
        nn.init.normal_(self.place.weight, std=0.01)
        self.place.bias = nn.Parameter(torch.tensor([math.log(_PRIOR / (1 - _PRIOR)), 0, 0, 0, 0]))

    def merged(self, images: Tensor) -> Tensor:
        return self.merge(self.backbone(images))

    def merge(self, features: list[Tensor]) -> Tensor:
        """The backbone's maps as one, at the finest stride."""
        merged = self.blends[-1](self.laterals[-1](features[-1]))
        for level in reversed(range(len(features) - 1)):
            coarse = functional.interpolate(merged, scale_factor=2.0, mode="nearest")
            merged = self.blends[level](self.laterals[level](features[level]) + coarse)
        return merged

    def raw(self, merged: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Per location, row by row: the object logit, the box, and the class logits."""
        place = self.place(self.place_tower(merged)).float().flatten(2).transpose(1, 2)
        kind = self.kind(self.class_tower(merged)).float().flatten(2).transpose(1, 2)

        middle = (locations(merged) + 0.5 + 2 * place[..., 1:3]) * self.stride
        half = place[..., 3:5].clamp(max=4.0).exp() * (2.5 * self.stride)
        return place[..., 0], torch.cat([middle - half, middle + half], dim=2), kind

    def answers(self, merged: Tensor) -> tuple[Tensor, Tensor]:
        presence, boxes, kind = self.raw(merged)
        return boxes, presence.sigmoid().unsqueeze(2) * kind.softmax(dim=2)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        return self.answers(self.merged(images))
