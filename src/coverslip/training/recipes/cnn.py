"""A pretrained network, tuned: the oral paper's first strategy, and with `region` its second."""

from typing import Any

from pydantic import TypeAdapter, model_validator

from coverslip.training.augment import Share
from coverslip.training.nets.classifier import ClassifierNet, Features
from coverslip.training.recipes import base
from coverslip.training.recipes.oral import ENHANCEMENT, Geometric


class CnnSettings(Geometric, base.Tuning):
    backbone: str = "googlenet"
    enhance: bool = False  # gives the image steps the paper's values
    dropout: Share = 0.2
    batch: base.Batch = 16
    learning_rate: base.Rate = 1e-3
    backbone_rate: base.Weight = 0.1

    @model_validator(mode="before")
    @classmethod
    def _enhance(cls, settings: Any) -> Any:
        """The paper's plain networks saw the images as they were. It enhanced them before it took the region."""
        if TypeAdapter(bool).validate_python(settings.get("enhance", settings.get("region", False))):
            return {"enhance": True, **ENHANCEMENT, **settings}
        return settings


class Cnn(base.Classifier):
    Settings = CnnSettings
    settings: CnnSettings

    def network(self, classes: int, weights: str) -> ClassifierNet:
        features = Features(self.settings.backbone, weights, self.settings.side)
        return ClassifierNet(features, classes, self.settings.dropout)
