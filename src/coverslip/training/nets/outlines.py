"""The anchor-free detector with a small U-Net, which outlines each object from its own pixels and features."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import roi_align

from coverslip.training.nets.backbone import Backbone
from coverslip.training.nets.centers import CentersNet
from coverslip.training.nets.outputs import worth_a_mask

MASK_SIDE = 32
MARGIN = 1.3  # a mask spans this much more than its box, so that a box that is a little off cuts nothing away


def _block(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


class OutlinesNet(CentersNet):
    def __init__(self, backbone: Backbone, classes: int, width: int) -> None:
        super().__init__(backbone, classes, width)
        self.context = nn.Conv2d(width, 32, 1)
        # Where a place is within the box tells the object from a neighbour that reaches into it.
        self.position = nn.Parameter(torch.randn(32, MASK_SIDE // 4, MASK_SIDE // 4) * 0.1)
        self.down = nn.ModuleList([_block(3, 16), _block(16, 24, 2), _block(24, 32, 2)])
        self.middle = nn.Sequential(_block(32, 48), _block(48, 48), _block(48, 24))
        self.up = nn.ModuleList([_block(24, 16), _block(16, 16)])
        self.inside = nn.Conv2d(16, 1, 1)

    def mask_logits(self, images: Tensor, merged: Tensor, windows: Tensor) -> Tensor:
        """`windows` are rows of an image's index and a box."""
        darkness = (1 - images.permute(0, 3, 1, 2).float() / 255).contiguous()
        levels = [roi_align(darkness, windows, MASK_SIDE, 1.0, 2, aligned=True)]
        for block in self.down:
            levels.append(block(levels[-1]))
        context = roi_align(self.context(merged), windows, MASK_SIDE // 4, 1 / self.stride, 2, aligned=True)
        features = self.middle(levels[3] + context + self.position)
        for block, finer in zip(self.up, levels[2:0:-1], strict=True):
            features = block(functional.interpolate(features, scale_factor=2.0, mode="nearest") + finer)
        return self.inside(features)[:, 0]

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        merged = self.merged(images)
        boxes, scores = (output[0] for output in self.answers(merged))
        rows = worth_a_mask(boxes, scores)
        middle, half = (boxes[rows, :2] + boxes[rows, 2:]) / 2, (boxes[rows, 2:] - boxes[rows, :2]) * (MARGIN / 2)
        windows = torch.cat([torch.zeros_like(middle[:, :1]), middle - half, middle + half], dim=1)
        return windows[None, :, 1:], scores[rows][None], self.mask_logits(images, merged, windows).sigmoid()[None]
