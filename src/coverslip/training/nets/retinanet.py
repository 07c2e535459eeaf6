"""RetinaNet, P3 to P7, with channel attention on a backbone map and depthwise-separable C6 and C7 as options."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.detection import RetinaNet
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.ops import FeaturePyramidNetwork, box_iou, sigmoid_focal_loss

from coverslip.training.nets.backbone import Backbone
from coverslip.training.nets.ignoring import in_ignored_place
from coverslip.training.nets.outputs import locations, shared_out

_STRIDES = (8, 16, 32, 64, 128)
_HEAD_GAIN = 0.01 * math.sqrt(256 * 3 * 3)  # of the published first weights. Other widths and kernels keep it.
_SMOOTH_UNDER = 1 / 9  # in anchor sides. torchvision's is 1, under which nearly every error would count as squared.


class ChannelAttention(nn.Module):
    """Average and max pooling, added, pass two dense layers with Swish between them. A sigmoid scales the channels."""

    def __init__(self, channels: int, reduction: int) -> None:
        super().__init__()
        self.squeeze = nn.Linear(channels, max(1, channels // reduction))
        self.excite = nn.Linear(self.squeeze.out_features, channels)

    def forward(self, features: Tensor) -> Tensor:
        pooled = features.mean(dim=(2, 3)) + features.amax(dim=(2, 3))
        return features * self.excite(functional.silu(self.squeeze(pooled))).sigmoid()[..., None, None]


def _halving(inputs: int, outputs: int, separable: bool) -> nn.Module:
    if not separable:
        return nn.Conv2d(inputs, outputs, 3, 2, 1)
    return nn.Sequential(nn.Conv2d(inputs, inputs, 3, 2, 1, groups=inputs, bias=False), nn.Conv2d(inputs, outputs, 1))


class Pyramid(nn.Module):
    def __init__(
        self, backbone: Backbone, width: int, attended: Sequence[str], reduction: int, separable: bool
    ) -> None:
        """`attended` names the maps that get attention, among c3, c4 and c5."""
        super().__init__()
        self.backbone = backbone
        self.out_channels = width
        self.attention = nn.ModuleList(
            ChannelAttention(channels, reduction) if name in attended else nn.Identity()
            for name, channels in zip(("c3", "c4", "c5"), backbone.channels, strict=True)
        )
        self.top_down = FeaturePyramidNetwork(backbone.channels, width)
        self.c6 = _halving(backbone.channels[-1], width, separable)
        self.c7 = _halving(width, width, separable)

    def forward(self, images: Tensor) -> list[Tensor]:
        c3, c4, c5 = (attend(features) for attend, features in zip(self.attention, self.backbone(images), strict=True))
        p6 = self.c6(c5)
        return [*self.top_down({"3": c3, "4": c4, "5": c5}).values(), p6, self.c7(p6.relu())]


class RetinaNetNet(nn.Module):
    anchor_sizes: Tensor

    def __init__(self, pyramid: Pyramid, classes: int, anchor_sizes: np.ndarray, kernel: int) -> None:
        """`anchor_sizes` are widths and heights, by level and anchor."""
        super().__init__()
        self.register_buffer("anchor_sizes", torch.tensor(anchor_sizes, dtype=torch.float32), persistent=False)
        counted = AnchorGenerator(((1,) * anchor_sizes.shape[1],), ((1,),))  # the heads need only their number
        self.whole = RetinaNet(pyramid, classes, anchor_generator=counted)
        # torchvision's name for the pyramid would give all of it the backbone's learning rate.
        self.pyramid = pyramid
        self.whole.backbone = None
        for layer in list(self.whole.head.modules()):
            if isinstance(layer, nn.Conv2d):
                layer.kernel_size = (kernel, kernel)
                layer.padding = (kernel // 2, kernel // 2)
                drawn = torch.randn(layer.out_channels, layer.in_channels, kernel, kernel)
                layer.weight = nn.Parameter(drawn * _HEAD_GAIN / math.sqrt(drawn[0].numel()))

    def losses(self, images: Tensor, targets: list[dict[str, Tensor]]) -> dict[str, Tensor]:
        """Per matched anchor of the whole batch: image by image, an empty piece would outweigh all the others.

        Each target also says which of its objects are `whole`. Anchors that match the others are not judged, nor are
        those in an ignored place that match nothing.
        """
        answers, anchors = self._raw(images)
        logits = answers["cls_logits"]
        moves = answers["bbox_regression"]
        wanted = torch.zeros_like(logits)
        true_moves = torch.zeros_like(moves)
        judged = ~torch.stack([in_ignored_place(anchors, target) for target in targets])
        matcher = self.whole.proposal_matcher
        for row, target in enumerate(targets):
            if len(target["boxes"]):
                owners = matcher(box_iou(target["boxes"], anchors))
                taught = (owners >= 0) & target["whole"][owners.clamp(min=0)]
                judged[row] = taught | (judged[row] & (owners == matcher.BELOW_LOW_THRESHOLD))
                owners = owners[taught]
                wanted[row, taught, target["labels"][owners]] = 1
                true_moves[row, taught] = self.whole.box_coder.encode_single(target["boxes"][owners], anchors[taught])
        taught = wanted.sum(dim=2) > 0
        count = taught.sum().clamp(min=len(targets))
        misplaced = functional.smooth_l1_loss(moves[taught], true_moves[taught], reduction="sum", beta=_SMOOTH_UNDER)
        return {"class": sigmoid_focal_loss(logits, wanted)[judged].sum() / count, "box": misplaced / count}

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        answers, anchors = self._raw(images)
        moves = answers["bbox_regression"]
        sizes = anchors[:, 2:] - anchors[:, :2]
        middle = anchors[:, :2] + sizes * (0.5 + moves[..., :2])
        half = sizes * moves[..., 2:].clamp(max=math.log(16)).exp() / 2
        return torch.cat([middle - half, middle + half], dim=2), shared_out(answers["cls_logits"])

    def _raw(self, images: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        """torchvision rounds its anchors, and spaces them by the image's size. These keep their size and stride."""
        levels = self.pyramid(images)
        anchors = []
        for features, stride, sizes in zip(levels, _STRIDES, self.anchor_sizes, strict=True):
            middles = (locations(features)[:, None] + 0.5) * stride
            anchors.append(torch.cat([middles - sizes / 2, middles + sizes / 2], dim=2).reshape(-1, 4))
        return self.whole.head(levels), torch.cat(anchors)
