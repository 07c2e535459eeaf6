"""A pretrained network, tuned on enhanced images: the oral paper's first strategy, and with `region` its second."""

from coverslip.training.augment import Share
from coverslip.training.nets.classifier import ClassifierNet, Features
from coverslip.training.recipes import base
from coverslip.training.recipes.oral import Enhanced


class CnnSettings(Enhanced, base.Descent):
    backbone: str = "googlenet"
    dropout: Share = 0.2
    batch: base.Batch = 16
    learning_rate: base.Rate = 1e-3
    backbone_rate: base.Weight = 0.1


class Cnn(base.Classifier):
    Settings = CnnSettings
    settings: CnnSettings

    def network(self, classes: int, weights: str) -> ClassifierNet:
        return ClassifierNet(
            Features(self.settings.backbone, weights, self.settings.side), classes, self.settings.dropout
        )
