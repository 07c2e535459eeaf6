"""The default recipe for classes."""

from pydantic import Field

from coverslip.training.augment import Share, Strength
from coverslip.training.nets.classifier import ClassifierNet, Features
from coverslip.training.recipes import base


class CompactSettings(base.FieldSettings, base.Tuning):
    backbone: str = "mobilenetv3_large_100.ra_in1k"
    views: int = Field(default=4, ge=1, le=4)
    crop: base.SquareSide | None = None  # learning from pieces of this side is quicker, where a class is a texture
    frozen_stride: base.FrozenStride = 0
    dropout: Share = 0.2
    batch: base.Batch = 16
    learning_rate: base.Rate = 2e-3
    backbone_rate: base.Weight = 0.25
    weight_decay: base.Weight = 0.05
    stain: Strength = 1.5
    lamp: Strength = 2


class Compact(base.Classifier):
    Settings = CompactSettings
    SMOOTHING = 0.1
    KEEPS_BEST = False  # a few held-out groups would pick by luck, and then flatter the calibration
    settings: CompactSettings

    @property
    def piece(self) -> int | None:
        return self.settings.crop

    def network(self, classes: int, weights: str) -> ClassifierNet:
        features = Features(self.settings.backbone, weights, self.settings.side, self.settings.frozen_stride)
        return ClassifierNet(features, classes, self.settings.dropout, self.settings.views)
