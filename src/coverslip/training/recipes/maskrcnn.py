"""Mask R-CNN as published for Pap smears.

Where the paper is unclear, or we differ:
- "ResNeXt-143" is read as 32 groups and stages of 3, 4, 36 and 4 bottleneck blocks. ResNeXt-140 has 3 in the last.
- ResNeXt-101 (32×4d) fills the first blocks of each stage, and the added ones start by passing their input on. The
  card lists which are filled.
- The paper leaves the third stage's depth alone. The depths that the manual tries in the others are our choice.
- SGD with momentum 0.9, and the chance of a mosaic, are our choices.
- The paper cut large photographs up beforehand, and merged SIPaKMeD with two other sets. Here pieces are cut during
  training, and `train` takes several datasets.
- The usual cap of 100 detections is gone. A tile has 1,000 proposals, and a crowded one is searched again in quarters.
"""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

import cv2
import numpy as np
import torch
from pydantic import Field, field_validator
from torch import Tensor, nn

from coverslip.core import outlines
from coverslip.training.augment import Degrees, Listed, Share, Shear, Strength
from coverslip.training.crops import Crop, Pasted, Side
from coverslip.training.nets.backbone import Backbone
from coverslip.training.nets.maskrcnn import PROPOSALS, MaskRcnnNet
from coverslip.training.nets.resnets import resnet_body
from coverslip.training.recipes import base

_PROPOSALS_PER_OBJECT = 4  # about as many as survive around one


class MaskRcnnSettings(base.ObjectSettings):
    backbone: str = "resnet50"
    depths: Annotated[list[Annotated[int, Field(ge=1, le=64)]], Listed] = Field(default_factory=list)
    activation: Literal["relu", "elu", "selu", "sigmoid", "softmax"] = "relu"  # the backbone's first
    width: base.Width = 256
    regions: int = Field(default=512, ge=16, le=2048)
    optimizer: Literal["sgd", "adam"] = "sgd"  # "adam" is AdamW
    learning_rate: base.Rate = 1e-3
    batch: base.Batch = 2
    crop: Side = 512
    flip: bool = False
    quarter_turns: bool = False
    rotate: Share = 1
    degrees: Degrees = 15
    shear: Shear = 15
    mosaic: Share = 0.5
    scale: Share = 0
    stain: Strength = 0
    lamp: Strength = 0
    blur: Share = 0
    noise: Share = 0
    paste: Pasted = 0

    @field_validator("depths")
    @classmethod
    def _four_stages(cls, depths: list[int]) -> list[int]:
        if len(depths) not in (0, 4):
            raise ValueError("give the blocks of four stages, as in 3,4,36,4")
        return depths


class DeepenedSettings(MaskRcnnSettings):
    backbone: str = "resnext143"


class MaskRcnn(base.Finder):
    Settings: ClassVar[type[MaskRcnnSettings]] = MaskRcnnSettings
    CLASS_WEIGHTS: ClassVar = {
        f"heads.{layer}.{part}": 0
        for layer in ("box_predictor.cls_score", "box_predictor.bbox_pred", "mask_predictor.mask_fcn_logits")
        for part in ("weight", "bias")
    }
    settings: MaskRcnnSettings

    @property
    def most_objects(self) -> int:
        return PROPOSALS // _PROPOSALS_PER_OBJECT

    def class_rows(self, names: Sequence[str]) -> list[str]:
        return ["", *names]

    def network(self, classes: int, weights: str) -> MaskRcnnNet:
        settings = self.settings
        body, self.details = resnet_body(settings.backbone, settings.depths, settings.activation, weights)
        return MaskRcnnNet(Backbone(body, stride=4), classes, settings.width, settings.regions)

    def losses(self, network: MaskRcnnNet, images: Tensor, examples: list[Crop]) -> dict[str, Tensor]:
        targets = base.box_targets(examples, images.device, first_label=1)
        for target, crop in zip(targets, examples, strict=True):
            target["masks"] = torch.from_numpy(_masks(crop)).to(images.device)
        return network.losses(images, targets)

    def optimizer(self, network: nn.Module) -> torch.optim.Optimizer:
        if self.settings.optimizer == "adam":
            return super().optimizer(network)
        return torch.optim.SGD(self.parameter_groups(network), momentum=0.9)


class Deepened(MaskRcnn):
    Settings = DeepenedSettings


def _masks(crop: Crop) -> np.ndarray:
    """One mask of the whole piece for each object. One that has only a box is taken to be the ellipse in it."""
    masks = np.zeros((len(crop.found), *crop.pixels.shape[:2]), np.uint8)
    for row, (x0, y0, x1, y1) in enumerate(
        np.hstack([crop.found.boxes[:, :2], np.ceil(crop.found.boxes[:, 2:])]).astype(int)
    ):
        window = masks[row, y0:y1, x0:x1]
        height, width = window.shape
        if outline := crop.found.outline(row):
            window[:] = outlines.drawn(outline, np.array([x0, y0, x0 + width, y0 + height]), (width, height)) >= 0.5
        else:
            window[:] = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, height))
    return masks
