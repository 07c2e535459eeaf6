"""torchvision's Mask R-CNN on a feature pyramid, taking and giving what every recipe does."""

import math

import torch
from torch import Tensor, nn
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.mask_rcnn import MaskRCNNHeads, MaskRCNNPredictor
from torchvision.models.detection.rpn import RegionProposalNetwork, RPNHead
from torchvision.ops import FeaturePyramidNetwork, box_iou
from torchvision.ops.feature_pyramid_network import LastLevelMaxPool

from coverslip.training.nets.backbone import Backbone
from coverslip.training.nets.ignoring import in_ignored_place
from coverslip.training.nets.outputs import worth_a_mask

PROPOSALS = 1000  # of one tile, at analysis
_PRIOR = 0.01
_NOT_SAMPLED = -1
_ON_AN_OBJECT = 0.5  # the IoU from which torchvision teaches a proposal as that object
_ANCHOR_SIDES = ((32,), (64,), (128,), (256,), (512,))
_ANCHOR_RATIOS = (0.5, 1.0, 2.0)


class _Pyramid(nn.Module):
    def __init__(self, backbone: Backbone, width: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.out_channels = width
        self.pyramid = FeaturePyramidNetwork(backbone.channels, width, LastLevelMaxPool())

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        return self.pyramid({str(level): features for level, features in enumerate(self.backbone(images))})


class _Proposer(RegionProposalNetwork):  # type: ignore[misc]
    """torchvision's, but it does not sample an anchor in an ignored place as background."""

    def assign_targets_to_anchors(
        self, anchors: list[Tensor], targets: list[dict[str, Tensor]]
    ) -> tuple[list[Tensor], list[Tensor]]:
        labels, boxes = super().assign_targets_to_anchors(anchors, targets)
        for of_image, its_anchors, target in zip(labels, anchors, targets, strict=True):
            of_image[(of_image == 0) & in_ignored_place(its_anchors, target)] = _NOT_SAMPLED
        return labels, boxes


class MaskRcnnNet(nn.Module):
    def __init__(self, backbone: Backbone, classes: int, width: int, regions: int) -> None:
        """`width` is 256 in the original, and `regions`, the proposals that an image trains on, 512."""
        super().__init__()
        self.features = _Pyramid(backbone, width)
        whole = MaskRCNN(
            self.features,
            box_batch_size_per_image=regions,
            box_head=TwoMLPHead(width * 7 * 7, 4 * width),
            box_predictor=FastRCNNPredictor(4 * width, classes + 1),
            mask_head=MaskRCNNHeads(width, (width,) * 4, 1),
            mask_predictor=MaskRCNNPredictor(width, width, classes + 1),
        )
        self.rpn = _Proposer(
            AnchorGenerator(_ANCHOR_SIDES, (_ANCHOR_RATIOS,) * len(_ANCHOR_SIDES)),
            RPNHead(width, len(_ANCHOR_RATIOS)),
            fg_iou_thresh=0.7,
            bg_iou_thresh=0.3,
            batch_size_per_image=256,
            positive_fraction=0.5,
            pre_nms_top_n={"training": 4 * regions, "testing": 4 * PROPOSALS},
            post_nms_top_n={"training": 4 * regions, "testing": PROPOSALS},
            nms_thresh=0.7,
        )
        self.heads = whole.roi_heads
        # It starts out taking proposals for background. Otherwise each would get a mask at an early validation.
        self.heads.box_predictor.cls_score.bias.data[0] = math.log(classes / _PRIOR)

    def losses(self, images: Tensor, targets: list[dict[str, Tensor]]) -> dict[str, Tensor]:
        features = self.features(images)
        listed = _listed(images)
        self.rpn.train()  # only then do these give losses. They have no batch norm or dropout.
        self.heads.train()
        proposals, proposing = self.rpn(listed, features, targets)
        proposals = [_to_teach(boxes, target) for boxes, target in zip(proposals, targets, strict=True)]
        _, deciding = self.heads(features, proposals, listed.image_sizes, targets)
        self.rpn.train(self.training)
        self.heads.train(self.training)
        return {
            "proposal class": proposing["loss_objectness"],
            "proposal box": proposing["loss_rpn_box_reg"],
            "class": deciding["loss_classifier"],
            "box": deciding["loss_box_reg"],
            "mask": deciding["loss_mask"],
        }

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """In place of torchvision's last step, which keeps 100 boxes and may give one object several classes."""
        features = self.features(images)
        listed = _listed(images)
        heads = self.heads
        proposals, _ = self.rpn(listed, features)
        logits, moves = heads.box_predictor(heads.box_head(heads.box_roi_pool(features, proposals, listed.image_sizes)))
        scores = logits.softmax(dim=1)[:, 1:]
        best = torch.nn.functional.one_hot(scores.argmax(dim=1) + 1, logits.shape[1]).float()
        boxes = (heads.box_coder.decode(moves, proposals) * best[..., None]).sum(dim=1)
        rows = worth_a_mask(boxes, scores)
        masks = heads.mask_predictor(heads.mask_head(heads.mask_roi_pool(features, [boxes[rows]], listed.image_sizes)))
        return boxes[rows][None], scores[rows][None], (masks * best[rows][..., None, None]).sum(dim=1).sigmoid()[None]


def _to_teach(proposals: Tensor, target: dict[str, Tensor]) -> Tensor:
    """Without those in an ignored place that are on no object. The weakest stays, as the loss needs at least one."""
    kept = ~in_ignored_place(proposals, target) | (box_iou(proposals, target["boxes"]) >= _ON_AN_OBJECT).any(dim=1)
    kept[-1:] = True
    return proposals[kept]


def _listed(images: Tensor) -> ImageList:
    return ImageList(images.permute(0, 3, 1, 2), [(images.shape[1], images.shape[2])] * len(images))
