"""A classifier that can say where it looked: its head is linear, so it answers for each place as for their mean."""

from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from coverslip.core.errors import CoverslipError
from coverslip.training import export
from coverslip.training.nets.backbone import frozen_layers
from coverslip.training.nets.pretrained import from_timm, googlenet, is_of_repository, is_of_transformers

_MOST_MILLIONS = 500  # of parameters: an ONNX file holds 2 GB
_GOOGLENET_COLOURS = {"mean": (0.5, 0.5, 0.5), "std": (0.5, 0.5, 0.5)}


class Features(nn.Module):
    """Takes uint8 RGB squares, channels last, and gives a pretrained network's last map."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, name: str, weights: str, side: int, frozen_stride: int = 0) -> None:
        super().__init__()
        self._frozen: list[nn.Module] = []
        self.body = _body(name, weights, side)
        colours = getattr(self.body, "pretrained_cfg", _GOOGLENET_COLOURS)
        for key, source in ("mean", "mean"), ("deviation", "std"):
            self.register_buffer(key, 255 * torch.tensor(colours[source]).view(1, 3, 1, 1))
        try:
            self.channels = self._probe(side)
        except (RuntimeError, ValueError, AssertionError) as error:
            raise CoverslipError(f"{name} cannot take squares of {side} pixels ({error}). Set another size.") from error
        if is_of_repository(name):
            self._check_export(name, side)
        if frozen_stride:
            self._frozen = frozen_layers(self, frozen_stride, side)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self._frozen:
            layer.eval()
        return self

    def forward(self, images: Tensor) -> Tensor:
        run = getattr(self.body, "forward_features", self.body)
        features = run((images.permute(0, 3, 1, 2).float() - self.mean) / self.deviation)
        if features.ndim == 3:  # a transformer's tokens
            features = features[:, getattr(self.body, "num_prefix_tokens", 0) :]
            cells = round(int(features.shape[1]) ** 0.5)
            return features.transpose(1, 2).reshape(-1, int(features.shape[2]), cells, cells)
        return features.permute(0, 3, 1, 2) if getattr(self.body, "output_fmt", "") == "NHWC" else features

    def _check_export(self, name: str, side: int) -> None:
        """Before training, so that none is wasted."""
        millions = sum(tensor.numel() for tensor in self.parameters()) / 1e6
        if millions > _MOST_MILLIONS:
            raise CoverslipError(
                f"{name} has {millions:,.0f} million parameters, over the limit of {_MOST_MILLIONS} million that a "
                "model's file can hold. Choose a smaller one of its family."
            )
        export.traced(self, np.zeros((side, side, 3), np.uint8), ["map"], {})

    def _probe(self, side: int) -> int:
        """Run once, to learn the map's width, and drop the layers after it: in VGG16, most of its weights."""
        ran: set[nn.Module] = set()
        hooks = [layer.register_forward_hook(lambda layer, *_: ran.add(layer)) for layer in self.body.modules()]
        with torch.no_grad():
            features = self.eval()(torch.zeros(1, side, side, 3))
        for hook in hooks:
            hook.remove()
        for name, child in list(self.body.named_children()):
            if ran.isdisjoint(child.modules()):
                setattr(self.body, name, nn.Identity())
        return features.shape[1]


def _body(name: str, weights: str, side: int) -> Any:
    if name == "googlenet":
        return googlenet(weights)
    if is_of_transformers(name, weights):
        from coverslip.training.nets.transformers_body import TransformersBody  # the library takes seconds to load

        return TransformersBody(name, weights)
    return from_timm(name, weights, side, num_classes=0)


class ClassifierNet(nn.Module):
    def __init__(self, backbone: Any, classes: int, dropout: float, views: int = 1) -> None:
        """At analysis the answer is the mean over `views` orientations of the square, up to 4."""
        super().__init__()
        self.backbone = backbone
        self.views = views
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(backbone.channels, classes)
        nn.init.normal_(self.head.weight, std=0.005)

    def logits(self, images: Tensor) -> Tensor:
        return self.head(self.dropout(self.backbone(images).mean(dim=(2, 3))))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        batch = torch.cat([_oriented(images, view) for view in range(self.views)])
        features = self.backbone(batch).permute(0, 2, 3, 1)
        seen = self.head(features)
        seen = seen.reshape(self.views, -1, *(int(size) for size in seen.shape[1:]))
        maps = torch.stack([_oriented(seen[view], view) for view in range(self.views)]).mean(dim=0).permute(0, 3, 1, 2)
        return maps.mean(dim=(2, 3)), maps, features[: images.shape[0]]


def _oriented(images: Tensor, view: int) -> Tensor:
    """As it is, upside down, or mirrored along either diagonal. Each undoes itself."""
    images = images.flip(1, 2) if view % 2 else images
    return images.transpose(1, 2) if view >= 2 else images
