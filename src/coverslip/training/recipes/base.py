"""What the training loop needs from a recipe."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from pydantic import Field, ValidationError
from torch import Tensor, nn

from coverslip.core.errors import CoverslipError, mistakes_by_key
from coverslip.training.augment import Augmentation
from coverslip.training.crops import Crop


class Settings(Augmentation):
    """What `--set` can change in every detection recipe."""

    zoom: float | None = Field(default=None, gt=0, le=8)  # None: chosen from the sizes of the labels
    batch: int = Field(default=8, ge=2, le=1024)
    learning_rate: float = Field(default=4e-3, gt=0)
    weights: str = "hub"


class Recipe(ABC):
    """One way to train. Its network's `forward` gives the outputs that `inference.detector` describes."""

    Settings: ClassVar[type[Settings]]
    class_weights: ClassVar[tuple[str, ...]]  # the network's tensors that have one row per class
    settings: Any

    def __init__(self, settings: Mapping[str, Any]) -> None:
        try:
            self.settings = self.Settings.model_validate(settings)
        except ValidationError as error:
            known = ", ".join(self.Settings.model_fields)
            raise CoverslipError(f"A setting is wrong. {mistakes_by_key(error)}. Settings: {known}.") from error

    @abstractmethod
    def network(self, classes: int, weights: str) -> nn.Module:
        """A new network, whose backbone starts from `weights`."""

    @abstractmethod
    def losses(self, network: Any, images: Tensor, crops: list[Crop]) -> dict[str, Tensor]:
        """The named losses of one batch. Their sum is minimised, and each is plotted."""

    @abstractmethod
    def optimizer(self, network: Any) -> torch.optim.Optimizer:
        """An optimiser at its highest learning rates."""

    @abstractmethod
    def rate(self, done: float) -> float:
        """The share of the highest learning rates to use when `done` of the budget is spent."""
