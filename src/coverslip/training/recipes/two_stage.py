"""Find, then type: a light detector, and a second network that types each cell from a sharper crop."""

from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn import functional

from coverslip.training.augment import Share, Strength
from coverslip.training.crops import Crop, Side
from coverslip.training.nets.two_stage import FinderNet, Trunk
from coverslip.training.recipes import base
from coverslip.training.recipes.centers import Centers, CentersSettings, Targets, finding_losses

_SCALE_WEIGHT = 2


class TwoStageSettings(CentersSettings):
    backbone: str = "mobilenetv4_conv_small.e2400_r224_in1k"
    stride: Literal[8] = 8
    frozen_stride: base.FrozenStride = 2
    crop: Side = 160
    stain: Strength = 1.2
    fade: Share = 0.35
    hue: Share = 0.12
    sharpen: Share = 0.15
    magnify: Share = 0.3


class TwoStage(Centers):
    Settings = TwoStageSettings
    settings: TwoStageSettings

    def network(self, classes: int, weights: str) -> FinderNet:
        trunk = Trunk(self.settings.backbone, weights, self.settings.frozen_stride)
        return FinderNet(trunk, classes, self.settings.width)

    def losses(self, network: Any, images: Tensor, examples: list[Crop]) -> dict[str, Tensor]:
        maps = network.backbone(images)
        targets = Targets.of(examples, network.stride, images.device)
        losses = finding_losses(network.raw(network.merge(maps)), targets, self.settings)
        return losses | {"scale": _SCALE_WEIGHT * _scale_loss(network.log_scales(maps), targets, examples)}


def _scale_loss(log_scales: Tensor, targets: Targets, crops: list[Crop]) -> Tensor:
    """At the cells of the magnified pieces alone, whose scales are evenly spread and so teach no bias."""
    wanted = torch.tensor([crop.log_scale or 0.0 for crop in crops], device=log_scales.device)
    magnified = torch.tensor([crop.log_scale is not None for crop in crops], device=log_scales.device)
    # A piece of small cells holds more of them, and must not weigh more for that.
    weights = magnified[:, None] * targets.share / targets.share.sum(dim=1, keepdim=True).clamp(min=1)
    errors = functional.smooth_l1_loss(log_scales, wanted[:, None].expand_as(log_scales), reduction="none", beta=0.2)
    return (errors * weights).sum() / weights.sum().clamp(min=2)
