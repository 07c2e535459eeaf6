"""RetinaNet, and its variant with attention as published for keratin pearls.

Where the paper is unclear, or we differ:
- Our separable C6 and C7 save 4,697,856 parameters, where the paper says 6.2 million. With 2,048 and 256 channels in
  and 256 out, the two plain 3×3 convolutions have only 5,308,416 weights in all.
- The search finds three scales from 0.25 to 2, and ratios of the form 1/r, 1 and r, which the paper's have. A scale is
  doubled if it fits as well on the next finer level. `kmeans` clusters sizes and ratios apart.
- Smooth L1 turns linear at 1/9 of an anchor's side. Both losses are per matched anchor of the batch, and not of each
  image, because many small pieces are empty.
- Anchors that match an object with under 60% inside the piece are not judged.
- A plateau is judged by AP50 on `valid`, which is scored up to 25 times in a run. Below a rate of 1e-9, training stops.
- The strengths of the augmentation are our choice. Its shifts come from where the pieces are cut.
"""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np
import torch
from pydantic import BeforeValidator, Field
from torch import Tensor

from coverslip.training import anchors
from coverslip.training.augment import Degrees, Listed, Share, Shear, Strength
from coverslip.training.crops import Crop, Pasted, Side
from coverslip.training.nets.backbone import Backbone, timm_body
from coverslip.training.nets.retinanet import Pyramid, RetinaNetNet
from coverslip.training.recipes import base

Attention = Annotated[list[Literal["c3", "c4", "c5", "none"]], Listed]
AnchorSource = Literal["evolution", "kmeans", "default", "published"]
Numbers = Annotated[list[Annotated[float, Field(gt=0, le=16)]], Listed]

_LONG_SIDE = 1333 / 800  # the most that a field's long side may be, in short sides
_LOWEST_RATE = 1e-9


class PlainSettings(base.ObjectSettings):
    backbone: str = "resnet152.a1_in1k"
    frozen_stride: base.FrozenStride = 0
    attention: Attention = Field(default_factory=list)
    reduction: int = Field(default=32, ge=1)
    separable: bool = False
    kernel: Annotated[Literal[3, 5, 7], BeforeValidator(int)] = 3
    width: base.Width = 256
    anchors: AnchorSource = "default"
    scales: Numbers = Field(default_factory=list)  # given, they replace those of `anchors`
    ratios: Numbers = Field(default_factory=list)
    short_side: int = Field(default=800, ge=64, le=4096)
    patience: int = Field(default=3, ge=1)  # validations with no gain, after which the rate falls to a tenth
    learning_rate: base.Rate = 1e-4
    weight_decay: base.Weight = 0
    batch: base.Batch = 2
    crop: Side = 800
    quarter_turns: bool = False
    rotate: Share = 1
    degrees: Degrees = 6
    shear: Shear = 6
    scale: Share = 0.1
    jitter: Strength = 1
    stain: Strength = 0
    lamp: Strength = 0
    blur: Share = 0
    noise: Share = 0
    rare: Share = 0
    paste: Pasted = 0


class AttentiveSettings(PlainSettings):
    attention: Attention = Field(default=["c5"])
    separable: bool = True
    anchors: AnchorSource = "evolution"


class Plain(base.Finder):
    Settings: ClassVar[type[PlainSettings]] = PlainSettings
    CLASS_WEIGHTS: ClassVar = {f"whole.head.classification_head.cls_logits.{part}": 1 for part in ("weight", "bias")}
    VALIDATIONS = 25
    settings: PlainSettings

    def zoom(self, width: int, height: int) -> float:
        fitting = self.settings.short_side / max(min(width, height), max(width, height) / _LONG_SIDE)
        return self.settings.zoom or round(min(fitting, 8), 3)

    def study(self, sizes: np.ndarray) -> None:
        search = {"evolution": anchors.by_evolution, "kmeans": anchors.by_kmeans}.get(self.settings.anchors)
        found = self._anchors(search(sizes) if search and not (self.settings.scales and self.settings.ratios) else None)
        self.settings = self.settings.model_copy(update={"scales": list(found.scales), "ratios": list(found.ratios)})
        self.details["anchors"] = vars(found) | {
            "mean_best_overlap": round(found.mean_best_overlap(sizes), 4),
            "mean_best_overlap_of_default": round(anchors.DEFAULT.mean_best_overlap(sizes), 4),
        }

    def network(self, classes: int, weights: str) -> RetinaNetNet:
        settings = self.settings
        backbone = Backbone(timm_body(settings.backbone, weights), 8, settings.frozen_stride)
        pyramid = Pyramid(backbone, settings.width, settings.attention, settings.reduction, settings.separable)
        return RetinaNetNet(pyramid, classes, self._anchors().sizes(), settings.kernel)

    def losses(self, network: RetinaNetNet, images: Tensor, examples: list[Crop]) -> dict[str, Tensor]:
        targets = base.box_targets(examples, images.device)
        for target, crop in zip(targets, examples, strict=True):
            target["whole"] = torch.tensor(crop.whole, dtype=torch.bool, device=images.device)
        return network.losses(images, targets)

    def rate(self, done: float, scores: Sequence[float]) -> float:
        """It warms up, and falls to a tenth at each plateau. Training stops once the rate would fall below 1e-9."""
        best, waited, share = 0.0, 0, 1.0
        for score in scores:
            waited = 0 if score > best or not best else waited + 1  # before it finds anything, it is on no plateau
            best = max(best, score)
            if waited == self.settings.patience:
                waited, share = 0, share / 10
        going_on = share == 1 or share * self.settings.learning_rate > _LOWEST_RATE / 2
        return share * base.warmed(done) if going_on else 0

    def _anchors(self, searched: anchors.Anchors | None = None) -> anchors.Anchors:
        chosen = searched or (anchors.PUBLISHED if self.settings.anchors == "published" else anchors.DEFAULT)
        return anchors.Anchors(self.settings.scales or chosen.scales, self.settings.ratios or chosen.ratios)


class Attentive(Plain):
    Settings = AttentiveSettings
