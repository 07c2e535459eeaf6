"""The default detection recipe."""

from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import torch
from pydantic import Field, field_validator
from torch import Tensor
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from coverslip.core import geometry
from coverslip.training.crops import Crop
from coverslip.training.nets.backbone import Backbone, timm_body
from coverslip.training.nets.centers import CentersNet
from coverslip.training.recipes import base

_SPREAD = 0.16  # the deviation of an object's peak, as a share of its box
_GOOD_OVERLAP = 0.8
_FAR = 60  # squared deviations. Beyond this a peak would be a subnormal number, which is slow to work with.


class CentersSettings(base.ObjectSettings):
    backbone: str = "mobilenetv3_large_100.ra_in1k"
    stride: Literal[4, 8] = 8
    width: base.Width = 64
    frozen_stride: base.FrozenStride = 4
    backbone_rate: base.Weight = 0.5
    weight_decay: base.Weight = 0.05
    background_weight: float = Field(default=0.5, gt=0, le=1)  # caps the loss on unlabelled places
    unlabelled_from: float = Field(default=1, gt=0, le=1)  # a surer find, in no box, is an unlabelled cell
    doubtful: float = Field(default=0, ge=0, lt=1)  # the chance taught for an object that is ignored; 0 ignores it

    @field_validator("stride", mode="before")
    @classmethod
    def _from_text(cls, stride: str | int) -> int:
        return int(stride)


class Centers(base.Finder):
    Settings = CentersSettings
    CLASS_WEIGHTS: ClassVar = {"kind.weight": 0, "kind.bias": 0}
    BFLOAT16 = True
    settings: CentersSettings

    @property
    def doubtful(self) -> float:
        return self.settings.doubtful

    def network(self, classes: int, weights: str) -> CentersNet:
        return CentersNet(self._backbone(weights), classes, self.settings.width)

    def losses(self, network: Any, images: Tensor, examples: list[Crop]) -> dict[str, Tensor]:
        return self._finding_losses(network, network.merged(images), examples)

    def _backbone(self, weights: str) -> Backbone:
        body = timm_body(self.settings.backbone, weights)
        return Backbone(body, self.settings.stride, self.settings.frozen_stride)

    def _finding_losses(self, network: CentersNet, merged: Tensor, crops: list[Crop]) -> dict[str, Tensor]:
        return finding_losses(network.raw(merged), Targets.of(crops, network.stride, merged.device), self.settings)


class Targets(NamedTuple):
    """What a batch should give at each location."""

    peak: Tensor  # 1 at an object's centre, falling to 0
    share: Tensor  # of its object. An object's shares sum to 1.
    judged: Tensor
    bare: Tensor  # whether it lies in no labelled box
    boxes: Tensor
    labels: Tensor
    scores: Tensor  # 1, unless its object is doubtful

    @classmethod
    def of(cls, crops: list[Crop], stride: int, device: torch.device) -> Self:
        columns = zip(*(_targets(crop, stride) for crop in crops), strict=True)
        return cls(*(torch.from_numpy(np.stack(column)).to(device) for column in columns))


def finding_losses(
    raw: tuple[Tensor, Tensor, Tensor], targets: Targets, settings: CentersSettings
) -> dict[str, Tensor]:
    presence, boxes, kind = raw
    batch = len(presence)
    inside = targets.share > 0
    share = targets.share[inside] / targets.share.sum().clamp(min=batch)
    misplaced = generalized_box_iou_loss(boxes[inside], targets.boxes[inside])
    mistyped = functional.cross_entropy(kind[inside], targets.labels[inside], reduction="none", label_smoothing=0.02)

    # A location should be as sure as it is central and as its box is good, so that good boxes rank first.
    wanted = torch.zeros_like(targets.peak)
    wanted[inside] = targets.peak[inside].sqrt() * ((1 - misplaced.detach()) / _GOOD_OVERLAP).clamp(0, 1)
    wanted *= targets.scores
    # Surprises count most, but only up to a point on the background: its greatest surprise, in real
    # labels, is a cell that nobody boxed.
    chance = presence.detach().sigmoid()
    surprise = (chance - wanted).abs()
    surprise = torch.where(inside, surprise, surprise.clamp(max=settings.background_weight))
    unlabelled = targets.bare & (chance > settings.unlabelled_from)
    weight = (targets.judged & ~unlabelled) * (surprise + 0.05)
    missed = functional.binary_cross_entropy_with_logits(presence, wanted, weight, reduction="sum")
    return {
        "object": 3 * missed / targets.peak.sum().clamp(min=4 * batch),
        "box": 2.5 * (misplaced * share).sum(),
        "class": (mistyped * share).sum(),
    }


def _targets(crop: Crop, stride: int) -> tuple[np.ndarray, ...]:
    """One crop's part of `Targets`."""
    steps = (np.arange(len(crop.pixels) // stride, dtype=np.float32) + 0.5) * stride
    # A first object that covers nothing gives every location an owner.
    boxes = np.vstack([np.zeros((1, 4)), crop.found.boxes]).astype(np.float32)
    whole = np.append(True, crop.whole)
    labels = np.append(0, crop.found.labels)
    scores = np.append(1, crop.found.scores).astype(np.float32)
    deviation = np.maximum(geometry.sizes(boxes) * _SPREAD, 0.4 * stride)
    # A peak is the product of a bell across and a bell down.
    distance = ((steps[:, None, None] - geometry.centers(boxes)) / deviation) ** 2
    bells = np.exp(-0.5 * np.minimum(distance - distance.min(axis=0), _FAR))
    peaks = (bells[:, None, :, 1] * bells[None, :, :, 0]).reshape(-1, len(boxes))
    peaks[:, 0] = 0
    owner = peaks.argmax(axis=1)
    peak = peaks[np.arange(len(peaks)), owner]
    near = peak > 0.1
    judged = np.where(near, whole[owner], ~_covered(steps, crop.ignored))
    mass = np.where(near & judged, peak, 0)
    share = mass / np.maximum(np.bincount(owner, mass, len(boxes)), 1)[owner]
    bare = ~_covered(steps, boxes)
    return peak * judged, share.astype(np.float32), judged, bare, boxes[owner], labels[owner], scores[owner]


def _covered(steps: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Which locations of a square grid, row by row, lie in any of the boxes."""
    within = ((steps[:, None, None] >= boxes[:, :2]) & (steps[:, None, None] <= boxes[:, 2:])).astype(np.float32)
    return (within[..., 1] @ within[..., 0].T).ravel() > 0
