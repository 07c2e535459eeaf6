"""Ignored places in a detector's loss: an anchor or a box that lies in one is not taught as background."""

import torch
from torch import Tensor
from torchvision.ops import box_area

_CERTAIN = 12.0  # a logit that leaves next to no loss


def in_ignored_place(boxes: Tensor, target: dict[str, Tensor]) -> Tensor:
    """Which boxes lie at least half in one of the target's `ignored` ones, which is the rule in scoring too."""
    places = target["ignored"]
    corners = torch.maximum(boxes[:, None, :2], places[:, :2])
    far_corners = torch.minimum(boxes[:, None, 2:], places[:, 2:])
    shared = (far_corners - corners).clamp(min=0).prod(dim=2)
    return (2 * shared >= box_area(boxes).clamp(min=1e-6)[:, None]).any(dim=1)


def as_background(logits: Tensor, rows: Tensor, background: int | None) -> Tensor:
    """The logits with `rows` set to a sure "nothing here", so that a library's loss neither counts nor changes them.

    `background` is the column of that class, in a network that has one.
    """
    sure = torch.full_like(logits[0, 0], -_CERTAIN)
    if background is not None:
        sure[background] = 0
    return torch.where(rows[..., None], sure, logits)
