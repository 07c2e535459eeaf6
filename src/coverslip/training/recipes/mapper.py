"""The default recipe for regions."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from coverslip.training.augment import Share, Strength
from coverslip.training.map_crops import MapCrop, MapCropping
from coverslip.training.nets.mapper import MapperNet
from coverslip.training.nets.two_stage import Trunk
from coverslip.training.recipes import base


class MapperSettings(MapCropping, base.Descent):
    zoom: float | None = Field(default=None, gt=0, le=8)  # None: by the images' size
    weights: str = "hub"
    backbone: str = "mobilenetv3_large_100.ra_in1k"
    width: base.Width = 64
    frozen_stride: base.FrozenStride = 4
    batch: base.Batch = 12
    backbone_rate: base.Weight = 0.4
    weight_decay: base.Weight = 0.05
    scale: Share = 0.55
    stain: Strength = 1.6
    lamp: Strength = 1.5
    fade: Share = 0.3
    hue: Share = 0.15
    blur: Share = 0.2
    sharpen: Share = 0.15


class Mapper(base.Stepwise):
    Settings = MapperSettings
    CLASS_WEIGHTS: ClassVar = {"kind.weight": 0, "kind.bias": 0}
    KEEPS_BEST = False
    BFLOAT16 = True
    settings: MapperSettings

    def network(self, classes: int, weights: str) -> MapperNet:
        settings = self.settings
        return MapperNet(Trunk(settings.backbone, weights, settings.frozen_stride), classes, settings.width)

    def class_rows(self, names: Sequence[str]) -> list[str]:
        return ["", *names]

    def losses(self, network: Any, images: Tensor, examples: list[MapCrop]) -> dict[str, Tensor]:
        """Cross-entropy, and Dice's loss so that a class with little area is not given up."""
        logits = network.logits(images).float()
        numbers = torch.from_numpy(np.stack([example.numbers for example in examples])).to(logits.device)
        classes = torch.arange(logits.shape[1], device=logits.device).view(1, -1, 1, 1)
        shares = functional.adaptive_avg_pool2d((numbers[:, None] == classes).float(), logits.shape[2:])
        judged = shares.sum(dim=1, keepdim=True)
        chances = logits.softmax(dim=1) * judged
        both = (chances * shares).sum(dim=(0, 2, 3))
        either = (chances + shares).sum(dim=(0, 2, 3))
        return {
            "class": -(shares * logits.log_softmax(dim=1)).sum() / judged.sum().clamp(min=1),
            "overlap": 1 - ((2 * both + 1) / (either + 1))[1:].mean(),
        }
