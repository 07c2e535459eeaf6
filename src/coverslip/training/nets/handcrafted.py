"""Colour and texture features, written in torch so that they export with the rest."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_BINS = 16
_GREY_LEVELS = 16
_NEIGHBOURS = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]  # round a 3×3 block
_CELL = 32


class Handcrafted(nn.Module):
    """A map whose mean over the image is: a histogram of each channel, a histogram of rotation-invariant uniform
    local binary patterns, and the contrast, dissimilarity, homogeneity and autocorrelation of the grey-level
    co-occurrence matrix at distance 1 in four directions.
    """

    channels = 3 * _BINS + 10 + 16

    def forward(self, images: Tensor) -> Tensor:
        colours = images.permute(0, 3, 1, 2).float()
        grey = colours.sum(dim=1, keepdim=True)
        side = int(images.shape[1])
        edged = functional.pad(grey, (1, 1, 1, 1), mode="replicate")
        around = torch.cat([edged[:, :, y : y + side, x : x + side] for y, x in _NEIGHBOURS], dim=1)

        brighter = (around >= grey).float()
        changes = (brighter - brighter.roll(1, dims=1)).abs().sum(dim=1, keepdim=True)
        pattern = torch.where(changes <= 2, brighter.sum(dim=1, keepdim=True), torch.full_like(changes, 9))

        own, others = ((levels * (_GREY_LEVELS / 768)).floor() for levels in (grey, around[:, :4]))
        gap = (own - others).abs()
        parts = [
            *(_one_hot((colours[:, c : c + 1] * (_BINS / 256)).floor(), _BINS) for c in range(3)),
            _one_hot(pattern, 10),
            *(gap**2, gap, 1 / (1 + gap**2), own * others),
        ]
        return functional.avg_pool2d(torch.cat(parts, dim=1), min(_CELL, side))


def _one_hot(levels: Tensor, count: int) -> Tensor:
    return (levels == torch.arange(count, device=levels.device, dtype=levels.dtype).view(1, -1, 1, 1)).float()
