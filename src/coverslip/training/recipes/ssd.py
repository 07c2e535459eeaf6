"""The single-shot detector, one of the keratin paper's baselines.

It takes its first three levels from any backbone.
"""

from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor

from coverslip.training.crops import Crop, Side
from coverslip.training.nets.backbone import Backbone, timm_body
from coverslip.training.nets.ssd import SsdNet
from coverslip.training.recipes import base


class SsdSettings(base.ObjectSettings):
    backbone: str = "vgg16.tv_in1k"
    crop: Side = 320
    learning_rate: base.Rate = 5e-4
    backbone_rate: base.Weight = 0.2


class Ssd(base.Finder):
    Settings = SsdSettings
    CLASS_WEIGHTS: ClassVar = {
        f"whole.head.classification_head.module_list.{level}.{part}": 1
        for level in range(6)
        for part in ("weight", "bias")
    }
    settings: SsdSettings

    @property
    def tile(self) -> int:
        return self.settings.crop

    def class_rows(self, names: Sequence[str]) -> list[str]:
        return ["", *names]

    def network(self, classes: int, weights: str) -> SsdNet:
        return SsdNet(Backbone(timm_body(self.settings.backbone, weights), stride=8), classes, self.settings.crop)

    def losses(self, network: SsdNet, images: Tensor, examples: list[Crop]) -> dict[str, Tensor]:
        return network.losses(images, base.box_targets(examples, images.device, first_label=1))
