"""Small steps from a network's own answers to the outputs that every recipe shares."""

import torch
from torch import Tensor
from torchvision.ops import nms

_FAINTEST = 0.05  # of the boxes that get a mask
_SAME_BOX = 0.7  # loose, so that the outlines decide between cells that lie across each other


def locations(features: Tensor) -> Tensor:
    """The column and row of each location in a map, row by row."""
    rows, columns = (torch.arange(side, device=features.device) for side in features.shape[2:])
    return torch.stack(torch.meshgrid(rows, columns, indexing="ij")[::-1], dim=2).reshape(-1, 2)


def shared_out(logits: Tensor) -> Tensor:
    """Scores from one logit per class: the likeliest class says whether there is an object, and all share that."""
    chances = logits.sigmoid()
    return chances * chances.amax(dim=-1, keepdim=True) / chances.sum(dim=-1, keepdim=True).clamp(min=1e-9)


def worth_a_mask(boxes: Tensor, scores: Tensor) -> Tensor:
    """The rows of the distinct, likely boxes: however many, and at least one, as a graph needs."""
    certainty = scores.sum(dim=1)
    rows = torch.nonzero(certainty >= certainty.max().clamp(max=_FAINTEST))[:, 0]
    return rows[nms(boxes[rows], certainty[rows], _SAME_BOX)]
