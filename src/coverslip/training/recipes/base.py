"""What training needs from a recipe.

Unless a recipe says otherwise, it differs from its paper in the same ways. It learns from square pieces, with a running
average of the weights and clipped gradients. An epoch is as many pieces as would cover the images, and an object that
a piece's edge cuts is learnt as it is cut, down to a tenth. The rate warms up and then falls in a line. Where a paper
has Adam, we have AdamW with a second beta of 0.99.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field, ValidationError, model_validator
from torch import Tensor, nn
from torch.nn import functional

from coverslip.core.errors import CoverslipError, mistakes_by_key
from coverslip.core.schema import Schema
from coverslip.images.steps import Steps
from coverslip.training.augment import Augmentation, Share
from coverslip.training.crops import OVERSAMPLING, Crop, Cropping
from coverslip.training.nets.pretrained import is_of_repository
from coverslip.training.nets.sources import folder_named

Batch = Annotated[int, Field(ge=2, le=1024)]
Rate = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
SquareSide = Annotated[int, Field(ge=32, le=2048)]
PatchSide = Annotated[int | None, Field(ge=16)]
Width = Annotated[int, Field(ge=8, le=1024)]
FrozenStride = Annotated[int, Field(ge=0, le=16)]

_WARM_UP = 0.03


class Descent(Schema):
    """The settings of every recipe that learns step by step."""

    batch: Batch = 8
    learning_rate: Rate = 4e-3
    backbone_rate: Weight = 1  # the backbone's share of the learning rate
    weight_decay: Weight = 1e-4


class Tuning(Descent):
    """The settings of a classifier that tunes a pretrained backbone."""

    backbone: str

    @model_validator(mode="before")
    @classmethod
    def _freeze_a_foundation_model(cls, settings: Any) -> Any:
        """The rates that suit a small network would undo what a large one has learnt."""
        if "backbone" in settings and is_of_repository(str(settings["backbone"])):
            return {"backbone_rate": 0, **settings}
        return settings


class ObjectSettings(Cropping, Descent):
    """What `--set` can change in every recipe that finds objects."""

    zoom: float | None = Field(default=None, gt=0, le=8)  # None: the recipe's choice
    weights: str = "hub"


class FieldSettings(Augmentation, Steps):
    """What `--set` can change in every recipe that classifies."""

    side: SquareSide = 224  # of a square, in network pixels
    patch: PatchSide = None  # and in the images' pixels. None: as large as fits.
    whole: bool | None = None  # whether each image shows one cell. None: told from their sizes.
    shift: Share = 0.1  # of the side
    balance: Share = 1  # 1 shows every class equally often, and 0 as often as it occurs
    other_specimens: str = ""  # a folder of photographs that the model must not take for its own specimen
    weights: str = "hub"


class Recipe(ABC):
    """One way to train. Its network's `forward` gives the outputs that `inference.network` describes."""

    Settings: ClassVar[type[Schema]]
    TERMS: ClassVar[str] = ""  # that a model inherits from the recipe's code
    # Settings that can name a place on this machine, and stay out of the card.
    PATHS: ClassVar[set[str]] = {"weights", "other_specimens"}
    # The network's tensors with rows for each class. 0: a class's rows lie together. 1: the classes take turns.
    CLASS_WEIGHTS: ClassVar[Mapping[str, int]] = {}
    settings: Any

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.details: dict[str, Any] = {}  # for the card
        try:
            self.settings = self.Settings.model_validate(settings)
        except ValidationError as error:
            known = ", ".join(self.Settings.model_fields)
            raise CoverslipError(f"A setting is wrong. {mistakes_by_key(error)}. Settings: {known}.") from error

    @abstractmethod
    def network(self, classes: int, weights: str) -> nn.Module:
        """A new network, whose backbone starts from `weights`."""

    def settings_for_card(self) -> dict[str, Any]:
        """Models are passed around, so a backbone's folder goes by its name alone."""
        settings = self.settings.model_dump(exclude=self.PATHS)
        return {key: _without_folders(value) if "backbone" in key else value for key, value in settings.items()}

    def class_rows(self, names: Sequence[str]) -> list[str]:
        """The classes in the order of `CLASS_WEIGHTS`, with "" for the background if it has rows."""
        return list(names)


class Stepwise(Recipe):
    """A recipe for the training loop."""

    VALIDATIONS: ClassVar[int] = 10
    KEEPS_BEST: ClassVar[bool] = True  # the weights that did best on validation, rather than the last
    BFLOAT16: ClassVar[bool] = False  # whether its losses may be worked out in that, where the device has it

    @abstractmethod
    def losses(self, network: Any, images: Tensor, examples: list[Any]) -> dict[str, Tensor]:
        """The named losses of one batch. Their sum is minimised, and each is plotted."""

    def optimizer(self, network: nn.Module) -> torch.optim.Optimizer:
        """An optimiser at its highest learning rates."""
        return torch.optim.AdamW(self.parameter_groups(network), betas=(0.9, 0.99), fused=True)

    def rate(self, done: float, scores: Sequence[float]) -> float:
        """The share of the highest learning rates to use, or 0 to stop early.

        `done` is the share of the budget that is spent, and `scores` are the validations so far.
        """
        return min(warmed(done), 0.02 + 1.25 * (1 - done))

    def rate_of(self, network: Any, name: str) -> float:
        """The share of the learning rate that the tensor of this name gets."""
        return self.settings.backbone_rate if "backbone" in name.split(".") else 1

    def parameter_groups(self, network: nn.Module) -> list[dict[str, Any]]:
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, weights in network.named_parameters():
            rate = self.rate_of(network, name)
            if weights.requires_grad_(weights.requires_grad and rate > 0).requires_grad:  # frozen layers cost a third
                decay = self.settings.weight_decay if weights.ndim > 1 else 0
                groups.setdefault((rate * self.settings.learning_rate, decay), []).append(weights)
        return [{"params": params, "lr": lr, "weight_decay": decay} for (lr, decay), params in groups.items()]


class Finder(Stepwise):
    """A recipe whose task is `detect` or `segment`."""

    OVERSAMPLING: ClassVar[float] = OVERSAMPLING

    @property
    def tile(self) -> int | None:
        """The side of the images that the network takes, if it takes no other."""
        return None

    @property
    def most_objects(self) -> int | None:
        """How many objects the network can give for one image, if there is a limit."""
        return None

    @property
    def doubtful(self) -> float:
        """The score with which ignored places that look like objects are taught. With 0 they stay ignored."""
        return 0

    def zoom(self, width: int, height: int) -> float | None:
        """Network pixels per pixel of a field of this size. None leaves it to the sizes of the labels."""
        return self.settings.zoom

    def study(self, sizes: np.ndarray) -> None:
        """See the training objects' widths and heights, in network pixels, before the network is made."""


class Classifier(Stepwise):
    """A stepwise recipe whose task is `classify`. Its network is a `nets.classifier.ClassifierNet`."""

    CLASS_WEIGHTS: ClassVar = {"head.weight": 0, "head.bias": 0}
    SMOOTHING: ClassVar[float] = 0

    @property
    def piece(self) -> int | None:
        """The side of the parts of a square that it learns from, if it need not see all at once."""
        return None

    def losses(self, network: Any, images: Tensor, examples: list[Any]) -> dict[str, Tensor]:
        labels = torch.tensor([example.label for example in examples], device=images.device)
        return {"class": functional.cross_entropy(network.logits(images), labels, label_smoothing=self.SMOOTHING)}


def _without_folders(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_folders(entry) for entry in value]
    if isinstance(value, str) and is_of_repository(value):
        return folder.resolve().name if (folder := folder_named(value)) else value
    return value


def warmed(done: float) -> float:
    """The share of the learning rate that has come on, once this share of the budget is spent."""
    return min(0.05 + done / _WARM_UP, 1.0)


def box_targets(crops: Sequence[Crop], device: torch.device, first_label: int = 0) -> list[dict[str, Tensor]]:
    """Labels as torchvision's detectors take them, and the boxes of the ignored places."""
    return [
        {
            "boxes": torch.tensor(crop.found.boxes, dtype=torch.float32, device=device),
            "labels": torch.tensor(crop.found.labels + first_label, device=device),
            "ignored": torch.tensor(crop.ignored, dtype=torch.float32, device=device),
        }
        for crop in crops
    ]
