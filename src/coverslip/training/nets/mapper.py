"""Gives each place of an image a class: a MobileNet's first stages, a wider view, and a feature pyramid.

It never pools over a whole image, so a tile of a slide gets the same answer as a photograph.
"""

from torch import Tensor, nn
from torch.nn import functional

from coverslip.training.nets.centers import separable
from coverslip.training.nets.two_stage import Trunk, fix_gates


class MapperNet(nn.Module):
    def __init__(self, backbone: Trunk, classes: int, width: int) -> None:
        super().__init__()
        fix_gates(backbone)
        self.backbone = backbone
        self.laterals = nn.ModuleList(
            nn.Sequential(nn.Conv2d(channels, width, 1, bias=False), nn.BatchNorm2d(width))
            for channels in backbone.channels
        )
        self.surroundings = nn.Sequential(nn.AvgPool2d(2), separable(width, 3), separable(width, 3))
        self.coarse = separable(width, 3)
        self.fine = separable(width, 3)
        self.kind = nn.Conv2d(width, 1 + classes, 1)

    def logits(self, images: Tensor) -> Tensor:
        """For every eighth pixel: first the background's, then each class's."""
        fine, coarse = (
            lateral(features) for lateral, features in zip(self.laterals, self.backbone(images), strict=True)
        )
        merged = self.coarse(coarse + _doubled(self.surroundings(coarse)))
        return self.kind(self.fine(fine + _doubled(merged)))

    def forward(self, images: Tensor) -> tuple[Tensor]:
        return (self.logits(images).softmax(dim=1)[:, 1:].permute(0, 2, 3, 1),)


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="bilinear")
