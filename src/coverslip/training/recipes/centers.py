"""The default detection recipe."""

from typing import Any, ClassVar, Literal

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


class CentersSettings(base.ObjectSettings):
    backbone: str = "mobilenetv3_large_100.ra_in1k"
    stride: Literal[4, 8] = 8
    width: base.Width = 64
    frozen_stride: base.FrozenStride = 4
    backbone_rate: base.Weight = 0.5
    weight_decay: base.Weight = 0.05
    background_weight: float = Field(default=0.5, gt=0, le=1)

    @field_validator("stride", mode="before")
    @classmethod
    def _from_text(cls, stride: str | int) -> int:
        return int(stride)


class Centers(base.Finder):
    Settings = CentersSettings
    CLASS_WEIGHTS: ClassVar = {"kind.weight": 0, "kind.bias": 0}
    settings: CentersSettings

    def network(self, classes: int, weights: str) -> CentersNet:
        return CentersNet(self._backbone(weights), classes, self.settings.width)

    def losses(self, network: Any, images: Tensor, examples: list[Crop]) -> dict[str, Tensor]:
        return self._finding_losses(network, network.merged(images), examples)

    def _backbone(self, weights: str) -> Backbone:
        body = timm_body(self.settings.backbone, weights)
        return Backbone(body, self.settings.stride, self.settings.frozen_stride)

    def _finding_losses(self, network: CentersNet, merged: Tensor, crops: list[Crop]) -> dict[str, Tensor]:
        presence, boxes, kind = network.raw(merged)
        targets = zip(*(_targets(crop, network.stride) for crop in crops), strict=True)
        peak, share, judged, true_boxes, labels = (
            torch.from_numpy(np.stack(target)).to(merged.device) for target in targets
        )
        inside = share > 0
        share = share[inside] / share.sum().clamp(min=len(crops))
        misplaced = generalized_box_iou_loss(boxes[inside], true_boxes[inside])
        mistyped = functional.cross_entropy(kind[inside], labels[inside], reduction="none", label_smoothing=0.02)

        # A location should be as sure as it is central and as its box is good, so that good boxes rank first.
        wanted = torch.zeros_like(peak)
        wanted[inside] = peak[inside].sqrt() * ((1 - misplaced.detach()) / _GOOD_OVERLAP).clamp(0, 1)
        # Surprises count most, but only up to a point on the background: its greatest surprise, in real
        # labels, is a cell that nobody boxed.
        surprise = (presence.detach().sigmoid() - wanted).abs()
        surprise = torch.where(inside, surprise, surprise.clamp(max=self.settings.background_weight))
        weight = judged * (surprise + 0.05)
        missed = functional.binary_cross_entropy_with_logits(presence, wanted, weight, reduction="sum")
        return {
            "object": 3 * missed / peak.sum().clamp(min=4 * len(crops)),
            "box": 2.5 * (misplaced * share).sum(),
            "class": (mistyped * share).sum(),
        }


def _targets(crop: Crop, stride: int) -> tuple[np.ndarray, ...]:
    """Per location: its peak's height, its share of its object, whether it is judged, the box, the class."""
    steps = (np.arange(len(crop.pixels) // stride, dtype=np.float32) + 0.5) * stride
    grid = np.stack(np.meshgrid(steps, steps), axis=2).reshape(-1, 2)
    # A first object that covers nothing gives every location an owner.
    boxes = np.vstack([np.zeros((1, 4)), crop.found.boxes]).astype(np.float32)
    whole, labels = np.append(True, crop.whole), np.append(0, crop.found.labels)
    deviation = np.maximum(geometry.sizes(boxes) * _SPREAD, 0.4 * stride)
    distance = (((grid[:, None] - geometry.centers(boxes)) / deviation) ** 2).sum(axis=2)
    peaks = np.exp(-0.5 * (distance - distance.min(axis=0)))
    peaks[:, 0] = 0
    owner = peaks.argmax(axis=1)
    peak = peaks.max(axis=1)
    near = peak > 0.1
    judged = whole[owner] | ~near
    mass = np.where(near & judged, peak, 0)
    share = mass / np.maximum(np.bincount(owner, mass, len(boxes)), 1)[owner]
    return peak * judged, share.astype(np.float32), judged, boxes[owner], labels[owner]
