"""Find, then type: a light detector, and a second network that types each cell from a sharper crop."""

import functools
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from coverslip.inference.two_stage import SHRINK, stained_shares
from coverslip.training import machine
from coverslip.training.augment import Share, Strength
from coverslip.training.crops import Crop, Side
from coverslip.training.nets.pretrained import is_of_repository
from coverslip.training.nets.two_stage import FinderNet, Trunk, TwoStageNet, TyperNet, typer_backbone
from coverslip.training.recipes import base
from coverslip.training.recipes.centers import CentersSettings, Targets, finding_losses
from coverslip.training.squares import CellExample, Sampling
from coverslip.training.teacher import Teacher

_TYPER = "mobilenetv3_large_100.ra_in1k"
_SCALE_WEIGHT = 2
_SCALING_RATE = 3  # times the learning rate
_SMOOTHING = 0.05
_TEACHER_WEIGHT = 2


class TwoStageSettings(CentersSettings, Sampling):
    """`zoom`, `crop` and `batch` are the finder's. The typer's squares are cut at twice that zoom."""

    zoom: float | None = Field(default=None, gt=0, le=4)
    stride: Literal[8] = 8
    crop: Side = 192
    stain: Strength = 1.2
    fade: Share = 0.35
    hue: Share = 0.1
    sharpen: Share = 0.15
    unlabelled_from: float = Field(default=0.6, gt=0, le=1)
    faintest: float = Field(default=0.12, gt=0, lt=1)  # what the finder gives a lower chance is not typed
    scale_from: Literal["cells", "tissue"] = "cells"  # `tissue` suits sections, where many fields hold no object
    scale_steps: base.Rate = 0.3  # of `Scaling`, for each of the finder's. With `magnify`, it learns the scale at once.
    typer_backbone: str = _TYPER
    typer_backbone_rate: base.Weight | None = None  # None: `backbone_rate`, or 0 for one from the hub or a folder
    typer_steps: base.Rate = 0.8  # for each of the finder's
    square: int = Field(default=112, ge=32, le=512, multiple_of=2)  # side of what the typer sees of a cell,
    square_pixels: int = Field(default=64, ge=48, le=512, multiple_of=16)  # and the side that it is brought to
    single_cells: str = ""  # a folder of further cells for the typer
    other_specimens: str = ""  # a folder of photographs that the model must not take for its own specimen
    teacher: str = ""  # a DINOv2 that the typer learns to mimic


class TwoStage(base.Finder):
    """Its `losses` are those of finding. `Scaling` and `Typing` have the others."""

    Settings = TwoStageSettings
    PATHS: ClassVar = {"weights", "single_cells", "other_specimens", "teacher"}
    CLASS_WEIGHTS: ClassVar = {f"{net}.kind.{part}": 0 for net in ("finder", "typer") for part in ("weight", "bias")}
    VALIDATIONS = 3
    KEEPS_BEST = False
    BFLOAT16 = True
    OVERSAMPLING = SHRINK
    settings: TwoStageSettings

    @property
    def doubtful(self) -> float:
        return self.settings.doubtful

    def network(self, classes: int, weights: str) -> TwoStageNet:
        settings = self.settings
        trunk = Trunk(settings.backbone, weights, settings.frozen_stride)
        finder = FinderNet(trunk, classes, settings.width, sees_magnified=settings.magnify > 0)
        return TwoStageNet(finder, Typing(settings.model_dump()).network(classes, weights))

    def losses(self, network: Any, images: Tensor, examples: list[Crop]) -> dict[str, Tensor]:
        maps = network.backbone(images)
        targets = Targets.of(examples, network.stride, images.device)
        raw = network.raw(network.merge(maps))
        losses = finding_losses(raw, targets, self.settings)
        if self.settings.magnify:
            read_at = _read_at(self.settings, raw[0], targets, examples)
            losses["scale"] = _scale_loss(network.log_scales(maps), read_at, examples)
        return losses

    @functools.cached_property
    def teacher(self) -> Teacher | None:
        return Teacher(self.settings.teacher, machine.best_device()) if self.settings.teacher else None


class Scaling(base.Stepwise):
    """How a finder that no longer changes learns to read the scale.

    Taught to find cells at every magnification, it would lose what their usual size tells of them.
    """

    Settings = TwoStageSettings
    VALIDATIONS = 1
    KEEPS_BEST = False
    BFLOAT16 = True

    def network(self, classes: int, weights: str) -> FinderNet:
        return TwoStage(self.settings.model_dump()).network(classes, weights).finder

    def rate_of(self, network: Any, name: str) -> float:
        return _SCALING_RATE

    def losses(self, network: Any, images: Tensor, examples: list[Crop]) -> dict[str, Tensor]:
        network.eval().scale_tower.train()
        with torch.no_grad():
            maps = network.backbone(images)
            presence = network.raw(network.merge(maps))[0]
        read_at = _read_at(self.settings, presence, Targets.of(examples, network.stride, images.device), examples)
        return {"scale": _scale_loss(network.log_scales(maps), read_at, examples)}


class TypingSettings(Sampling, base.Descent):
    typer_backbone: str = _TYPER
    typer_backbone_rate: base.Weight | None = None
    square_pixels: int = 64
    batch: base.Batch = 32
    rotate: Share = 0.7
    scale: Share = 0.18


class Typing(base.Stepwise):
    """How a `TwoStage` recipe's typer learns. `taught` has the teacher's row for each labelled cell."""

    Settings = TypingSettings
    VALIDATIONS = 3
    KEEPS_BEST = False
    BFLOAT16 = True

    def __init__(self, settings: Mapping[str, Any], taught: np.ndarray | None = None) -> None:
        shared = (TypingSettings.model_fields.keys() & settings.keys()) - {"batch", "rotate", "scale"}
        super().__init__({key: settings[key] for key in shared})
        self._taught = taught

    def network(self, classes: int, weights: str) -> TyperNet:
        settings = self.settings
        return TyperNet(typer_backbone(settings.typer_backbone, weights, settings.square_pixels), classes)

    def rate_of(self, network: Any, name: str) -> float:
        if not name.startswith("backbone."):
            return 1
        if self.settings.typer_backbone_rate is not None:
            return self.settings.typer_backbone_rate
        return 0 if is_of_repository(self.settings.typer_backbone) else self.settings.backbone_rate

    def losses(self, network: Any, images: Tensor, examples: list[CellExample]) -> dict[str, Tensor]:
        embeddings, logits = network(images)
        allowed = torch.from_numpy(np.stack([example.classes for example in examples])).to(images.device)
        present = allowed.any(dim=1)
        chances = logits[present].float().log_softmax(dim=1)
        right = chances.masked_fill(~allowed[present], -torch.inf).logsumexp(dim=1)
        mistyped = -(1 - _SMOOTHING) * right - _SMOOTHING * chances.mean(dim=1)
        presence = network.presence(embeddings)[:, 0].float()
        wanted = present * torch.tensor([float(example.score) for example in examples], device=images.device)
        losses = {
            "typer class": mistyped.sum() / len(examples),
            "typer object": functional.binary_cross_entropy_with_logits(presence, wanted),
        }
        if self._taught is not None:
            rows = [row for row, example in enumerate(examples) if example.spot is not None]
            spots = [example.spot for example in examples if example.spot is not None]
            errors = network.mimic(embeddings[rows]) - torch.from_numpy(self._taught[spots]).to(images.device)
            losses["typer teacher"] = _TEACHER_WEIGHT * errors.square().mean(dim=1).sum() / len(examples)
        return losses


def _read_at(settings: TwoStageSettings, presence: Tensor, targets: Targets, crops: list[Crop]) -> Tensor:
    """How much each location tells of the scale."""
    if settings.scale_from == "tissue":
        stained = np.stack([stained_shares(crop.pixels, settings.stride).ravel() for crop in crops])
        return torch.from_numpy(stained).to(presence.device)
    # It is read at whatever the finder takes for a cell, so it must be right at its mistakes too.
    return targets.peak.square() + presence.detach().sigmoid().square()


def _scale_loss(log_scales: Tensor, read_at: Tensor, crops: list[Crop]) -> Tensor:
    """Of the magnified pieces alone, whose scales are evenly spread and so teach no bias."""
    wanted = torch.tensor([crop.log_scale or 0.0 for crop in crops], device=log_scales.device)
    magnified = torch.tensor([crop.log_scale is not None for crop in crops], device=log_scales.device)
    # A piece of small cells holds more of them, and must not weigh more for that.
    weights = magnified[:, None] * read_at / read_at.sum(dim=1, keepdim=True).clamp(min=1)
    errors = functional.smooth_l1_loss(
        log_scales.float(), wanted[:, None].expand_as(log_scales), reduction="none", beta=0.2
    )
    return _SCALE_WEIGHT * (errors * weights).sum() / weights.sum().clamp(min=2)
