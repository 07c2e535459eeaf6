"""Fused features of frozen networks, as published for oral biopsies. With one backbone, the paper's third strategy.

Where the paper is unclear, or we differ:
- It does not give the region growing's seeds, its tolerance T or the regions that it keeps. We seed from the darkest
  free pixels, and take T as the square's standard deviation, at least 16 grey levels. A region is kept if its
  surroundings have at least the square's mean share of nuclei.
- The image steps apply to each square at the network's size, and not to the full photograph. CLAHE's limit is ours.
- We take "15 hidden layers" as one hidden layer of 15 units. It minimises squared error, as published.
- Features are the mean of a network's last map. VGG16's has 512 channels, so its PCA cannot reach the paper's 680.
- Each source is scaled to the same total variance before they are joined.
- The PCA and the balancing copies use the training split alone, and the number of copies follows from the classes'
  sizes. The paper has a fixed number for each class and magnification.
"""

import itertools
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from sklearn.decomposition import PCA
from torch import Tensor, nn
from torch.nn import functional

from coverslip.core.progress import Progress
from coverslip.training import features, machine
from coverslip.training.augment import Listed
from coverslip.training.nets.classifier import Features
from coverslip.training.nets.fusion import Affine, FusionNet, Trees
from coverslip.training.nets.handcrafted import Handcrafted
from coverslip.training.recipes.direct import Direct
from coverslip.training.recipes.oral import Enhanced
from coverslip.training.tasks.classify import ClassifyTask

Counts = Annotated[list[Annotated[int, Field(ge=1, le=4096)]], Listed]

_HANDCRAFTED = "handcrafted"
_COMPONENTS = {"googlenet": 660, "resnet101": 530, "vgg16": 680}  # as published
_USUAL_COMPONENTS = 600
_BATCH = 128


class FusionSettings(Enhanced):
    backbones: Annotated[list[str], Listed, Field(min_length=1)] = Field(
        default=["googlenet", "resnet101.a1_in1k", "vgg16.tv_in1k"]
    )
    region: bool = True
    components: int | None = Field(default=None, ge=1)  # of each PCA, or as many as the data allows
    classifier: Literal["ann", "xgboost"] = "ann"
    hidden: Counts = Field(default=[15])  # the units of each of the ANN's hidden layers
    rounds: int = Field(default=100, ge=1, le=5000)  # the ANN's epochs, or XGBoost's trees for each class
    depth: int = Field(default=4, ge=1, le=12)
    copies: int = Field(default=2, ge=0, le=20)
    cache: str = ""  # a folder. By default .coverslip-features, beside the model.


class Fusion(Direct):
    Settings = FusionSettings
    PATHS: ClassVar = {"weights", "other_specimens", "cache"}
    settings: FusionSettings

    def network(self, classes: int, weights: str) -> FusionNet:
        names = self.settings.backbones
        side = self.settings.side
        return FusionNet([Handcrafted() if n == _HANDCRAFTED else Features(n, weights, side) for n in names], classes)

    def learn(self, network: FusionNet, task: ClassifyTask, progress: Progress) -> list[dict[str, float]]:
        settings = self.settings
        squares = features.Balanced(task, settings.copies, settings.balance)
        folder = Path(settings.cache) if settings.cache else task.job.out.resolve().parent / ".coverslip-features"
        parts = []
        for name, source in zip(settings.backbones, network.sources, strict=True):
            if not (file := features.cache_file(folder, source, squares, settings)).exists():
                features.store(
                    features.pooled(source, squares, machine.best_device(), f"Features of {name}", progress), file
                )
            parts.append(np.load(file))
            network.reductions.append(self._reduction(name, parts[-1]))
        widths = [reduction.get_parameter("matrix").shape[1] for reduction in network.reductions]
        self.details["components"] = dict(zip(self.settings_for_card()["backbones"], widths, strict=True))

        joined = network.joined([torch.from_numpy(part) for part in parts])
        labels = torch.from_numpy(squares.labels)
        fit = self._trees if settings.classifier == "xgboost" else self._small_network
        network.head, losses = fit(joined, labels, network.classes, task.job.seed)
        return [{"epoch": epoch, "class loss": loss} for epoch, loss in enumerate(losses, 1)]

    def _reduction(self, name: str, pooled: np.ndarray) -> Affine:
        """Standardises and projects. Each source ends with the same total variance, so that none drowns the others."""
        wanted = self.settings.components or _COMPONENTS.get(name.split(".")[0], _USUAL_COMPONENTS)
        mean = pooled.mean(axis=0)
        deviation = pooled.std(axis=0)
        deviation = np.maximum(deviation, 0.1 * np.median(deviation) + 1e-6)
        pca = PCA(min(wanted, *pooled.shape), svd_solver="covariance_eigh").fit((pooled - mean) / deviation)
        return Affine(mean, pca.components_.T / deviation[:, None] * 4 / np.sqrt(pca.explained_variance_.sum() + 1e-9))

    def _trees(self, joined: Tensor, labels: Tensor, classes: int, seed: int) -> tuple[nn.Module, list[float]]:
        from xgboost import DMatrix, train  # on macOS it needs libomp, which the other classifier does not

        data = DMatrix(joined.numpy(), labels.numpy())
        history: dict[str, dict] = {}
        options = {"objective": "multi:softprob", "num_class": classes, "base_score": 0.5, "seed": seed % 2**31}
        options |= {"max_depth": self.settings.depth, "eta": 0.15, "colsample_bytree": 0.3, "max_bin": 32}
        booster = train(
            options, data, self.settings.rounds, evals=[(data, "train")], evals_result=history, verbose_eval=False
        )
        return Trees(booster, classes, self.settings.depth), history["train"]["mlogloss"]

    def _small_network(self, joined: Tensor, labels: Tensor, classes: int, seed: int) -> tuple[nn.Module, list[float]]:
        """It minimises the squared error, as published."""
        torch.manual_seed(seed)
        widths = [joined.shape[1], *self.settings.hidden, classes]
        head = nn.Sequential(
            *[part for pair in itertools.pairwise(widths) for part in (nn.Linear(*pair), nn.Tanh())][:-1]
        )
        optimizer = torch.optim.Adam(head.parameters(), 2e-3, weight_decay=1e-4)
        wanted = torch.eye(classes)[labels]
        losses = []
        for _ in range(self.settings.rounds):
            for rows in torch.randperm(len(labels)).split(_BATCH):
                optimizer.zero_grad()
                functional.mse_loss(head(joined[rows]).softmax(dim=1), wanted[rows]).backward()
                optimizer.step()
            losses.append(functional.mse_loss(head(joined).softmax(dim=1), wanted).item())
        return head, losses
