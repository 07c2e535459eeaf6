"""torchvision's SSD on any backbone, for images of one size."""

import torch
from torch import Tensor, nn
from torchvision.models.detection.anchor_utils import DefaultBoxGenerator
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.ssd import SSD
from torchvision.ops import box_iou

from coverslip.training.nets.backbone import Backbone
from coverslip.training.nets.ignoring import as_background, in_ignored_place

_EXTRA_WIDTHS = (512, 256, 256)
_RATIOS = [[2], [2, 3], [2, 3], [2, 3], [2], [2]]  # of each level's default boxes, and their scales, as in SSD300
_SCALES = [0.07, 0.15, 0.33, 0.51, 0.69, 0.87, 1.05]


class _Levels(nn.Module):
    """The backbone's three maps, brought to one scale as SSD does for its first, and three more of its own."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone
        self.out_channels = [*backbone.channels, *_EXTRA_WIDTHS]
        self.norms = nn.ModuleList(nn.BatchNorm2d(channels) for channels in backbone.channels)
        self.extras = nn.ModuleList(
            nn.Sequential(nn.Conv2d(inputs, width // 2, 1), nn.ReLU(), nn.Conv2d(width // 2, width, 3, 2, 1), nn.ReLU())
            for inputs, width in zip(self.out_channels[2:], _EXTRA_WIDTHS, strict=False)
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        levels = [norm(features) for norm, features in zip(self.norms, self.backbone(images), strict=True)]
        for extra in self.extras:
            levels.append(extra(levels[-1]))
        return levels


class SsdNet(nn.Module):
    anchors: Tensor

    def __init__(self, backbone: Backbone, classes: int, side: int) -> None:
        super().__init__()
        self.levels = _Levels(backbone)
        self.whole = SSD(self.levels, DefaultBoxGenerator(_RATIOS, scales=_SCALES), (side, side), classes + 1)
        self.whole.backbone = None
        maps = [torch.empty(1, 1, cells, cells) for level in range(6) for cells in [-(-side // (8 << level))]]
        [anchors] = self.whole.anchor_generator(ImageList(torch.empty(1, 3, side, side), [(side, side)]), maps)
        self.register_buffer("anchors", anchors, persistent=False)

    def losses(self, images: Tensor, targets: list[dict[str, Tensor]]) -> dict[str, Tensor]:
        unmatched = torch.full((len(self.anchors),), -1, device=images.device)
        matches = [
            self.whole.proposal_matcher(box_iou(target["boxes"], self.anchors)) if len(target["boxes"]) else unmatched
            for target in targets
        ]
        answers = self.whole.head(self.levels(images))
        ignored = torch.stack([in_ignored_place(self.anchors, target) for target in targets])
        answers["cls_logits"] = as_background(answers["cls_logits"], ignored & (torch.stack(matches) < 0), background=0)
        losses = self.whole.compute_loss(targets, answers, [self.anchors] * len(targets), matches)
        return {"class": losses["classification"], "box": losses["bbox_regression"]}

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        answers = self.whole.head(self.levels(images))
        boxes = self.whole.box_coder.decode_single(answers["bbox_regression"][0], self.anchors)
        return boxes[None], answers["cls_logits"].softmax(dim=2)[..., 1:]
