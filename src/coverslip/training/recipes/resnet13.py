"""The three ResNet13 variants as published for grading, trained from scratch.

Where the paper is unclear, or we differ:
- To reach 13 we count one 7×7 stem, and a 1×1 convolution on every skip path.
- It gives no widths. Our blocks put out 128, 256 and 512 channels in A and C, and 32, 64, 128 and 256 in B.
- It leaves the dropout open, and its random crops are our shifts and scaling.
- It splits 70/10/20. We keep a dataset's own splits, or make them 70/15/15 by patient.
"""

from typing import Annotated, ClassVar, Literal

import torch
from pydantic import Field
from torch import nn

from coverslip.training.augment import Listed, Share
from coverslip.training.nets.classifier import ClassifierNet
from coverslip.training.nets.resnet13 import ResNet13
from coverslip.training.recipes import base
from coverslip.training.recipes.oral import Geometric


class ResNet13Settings(Geometric, base.Descent):
    side: base.SquareSide = 256
    patch: base.PatchSide = 256
    median_filter: int = Field(default=3, ge=0, le=15)
    width: base.Width = 32
    dropout: Share = 0
    optimizer: Literal["sgd", "adam"] = "adam"  # "adam" is AdamW
    learning_rate: base.Rate = 0.01
    batch: base.Batch = 32
    quarter_turns: bool = False
    rotate: Share = 5 / 6
    angles: Annotated[list[float], Listed] = Field(default=[30, 45, 60, 90, 105])
    scale: Share = 0.2
    weights: Literal["random"] = "random"


class VariantA(base.Classifier):
    Settings = ResNet13Settings
    VARIANT: ClassVar[str] = "a"
    VALIDATIONS = 25
    settings: ResNet13Settings

    def network(self, classes: int, weights: str) -> ClassifierNet:
        return ClassifierNet(ResNet13(self.VARIANT, self.settings.width), classes, self.settings.dropout)

    def optimizer(self, network: nn.Module) -> torch.optim.Optimizer:
        if self.settings.optimizer == "adam":
            return super().optimizer(network)
        return torch.optim.SGD(self.parameter_groups(network), momentum=0.9)


class VariantB(VariantA):
    VARIANT = "b"


class VariantC(VariantA):
    VARIANT = "c"
