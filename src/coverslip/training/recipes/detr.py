"""The detection transformer, tuned from its COCO weights with its Hungarian set loss.

DETR has 100 queries. A tile in which over 50 find an object is searched again in quarters, up to three levels deep,
so that a crowd loses no cells. Each new class starts as the mean of COCO's, and that layer learns at ten times the
rate. Every layer of the decoder has a loss, and the backbone's first stage is frozen, both as in the original.
"""

import re
from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torchvision.ops import box_convert, box_iou
from transformers import DetrConfig, DetrForObjectDetection
from transformers.utils import logging

from coverslip.training.crops import Crop, Side
from coverslip.training.nets.ignoring import as_background, in_ignored_place
from coverslip.training.nets.sources import unavailable
from coverslip.training.recipes import base

logging.set_verbosity_error()  # it lists every tensor that it does not use
logging.disable_progress_bar()

_PRETRAINED = "facebook/detr-resnet-50"
_QUERIES = 100
_NEAR = 0.3  # the IoU with a label from which a query may be meant for it
_NEW_LAYER_RATE = 10  # the classes start alike, and at the rate that suits tuning they are slow to part
_FIRST_STAGE = re.compile(r"backbone\.model\.(conv1|layer1|embedder|encoder\.stages\.0)\.")  # timm's, or transformers'
_IMAGENET = 255 * torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])  # mean and deviation


class DetrSettings(base.ObjectSettings):
    crop: Side = 448
    learning_rate: base.Rate = 1e-4
    backbone_rate: base.Weight = 0.1


class DetrNet(nn.Module):
    def __init__(self, whole: Any) -> None:
        super().__init__()
        self.whole = whole

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        answers = self.whole(_normalised(images))
        return box_convert(answers.pred_boxes, "cxcywh", "xyxy") * images.shape[1], answers.logits.softmax(2)[..., :-1]

    def by_layer(self, images: Tensor) -> list[tuple[Tensor, Tensor]]:
        """The class logits and the boxes after each of the decoder's layers.

        With transformers' own `auxiliary_loss`, the last normalisation also runs between the layers, which is not
        the network that the COCO weights are of.
        """
        ran = self.whole.model(_normalised(images), output_hidden_states=True)
        decoder = self.whole.model.decoder
        states = [*map(decoder.layernorm, ran.decoder_hidden_states[-len(decoder.layers) : -1]), ran.last_hidden_state]
        return [(self.whole.class_labels_classifier(s), self.whole.bbox_predictor(s).sigmoid()) for s in states]


def _normalised(images: Tensor) -> Tensor:
    mean, deviation = _IMAGENET.to(images.device)
    return ((images.float() - mean) / deviation).permute(0, 3, 1, 2)


class Detr(base.Finder):
    Settings = DetrSettings
    CLASS_WEIGHTS: ClassVar = {"whole.class_labels_classifier.weight": 0, "whole.class_labels_classifier.bias": 0}
    settings: DetrSettings

    @property
    def tile(self) -> int:
        return self.settings.crop  # it places boxes as shares of the image, so it knows only the size it learnt on

    @property
    def most_objects(self) -> int:
        return _QUERIES

    def class_rows(self, names: Sequence[str]) -> list[str]:
        return [*names, ""]

    def network(self, classes: int, weights: str) -> DetrNet:
        options: dict[str, Any] = {"auxiliary_loss": False, "attn_implementation": "eager"}
        if weights == "random":
            options |= {"num_queries": _QUERIES, "num_labels": classes}
            return DetrNet(DetrForObjectDetection(DetrConfig(**options)))
        source = _PRETRAINED if weights == "hub" else weights
        try:
            options |= {"use_safetensors": True, "local_files_only": weights != "hub"}
            whole = DetrForObjectDetection.from_pretrained(source, **options)
        except (OSError, ValueError) as error:
            raise unavailable(source, "huggingface.co", error) from error
        # Each class starts as COCO's mean object, and the background as itself, so the queries keep their order.
        learnt = whole.class_labels_classifier.state_dict()
        head = nn.Linear(whole.config.d_model, classes + 1)
        head.load_state_dict(
            {key: torch.stack([rows[:-1].mean(dim=0)] * classes + [rows[-1]]) for key, rows in learnt.items()}
        )
        whole.class_labels_classifier = head
        whole.config.num_labels = classes
        return DetrNet(whole)

    def rate_of(self, network: DetrNet, name: str) -> float:
        if _FIRST_STAGE.search(name) and self.settings.weights != "random":
            return 0
        return _NEW_LAYER_RATE if name in self.CLASS_WEIGHTS else super().rate_of(network, name)

    def losses(self, network: DetrNet, images: Tensor, examples: list[Crop]) -> dict[str, Tensor]:
        targets = base.box_targets(examples, images.device)
        labels = [
            {"class_labels": target["labels"], "boxes": box_convert(target["boxes"], "xyxy", "cxcywh") / self.tile}
            for target in targets
        ]
        config = network.whole.config
        layers = []
        for logits, boxes in network.by_layer(images):
            placed = box_convert(boxes.detach(), "cxcywh", "xyxy") * self.tile
            excused = torch.stack([_excused(*pair) for pair in zip(placed, targets, strict=True)])
            judged = as_background(logits, excused, background=-1)
            layers.append(network.whole.loss_function(judged, labels, images.device, boxes, config)[1])

        def mean(key: str) -> Tensor:
            return torch.stack([losses[key] for losses in layers]).mean()

        return {
            "class": mean("loss_ce"),
            "box": config.bbox_loss_coefficient * mean("loss_bbox"),
            "overlap": config.giou_loss_coefficient * mean("loss_giou"),
        }


def _excused(boxes: Tensor, target: dict[str, Tensor]) -> Tensor:
    return in_ignored_place(boxes, target) & (box_iou(boxes, target["boxes"]) < _NEAR).all(dim=1)
