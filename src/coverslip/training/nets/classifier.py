"""A classifier that can say where it looked: its head is linear, so it answers for each place as for their mean."""

from typing import Any

import timm
import torch
from torch import Tensor, nn

from coverslip.training.nets.pretrained import from_timm, googlenet

_IN_TIMM = {"facebook/dinov2-small": "vit_small_patch14_dinov2.lvd142m"}  # the same weights


class Features(nn.Module):
    """Takes uint8 RGB squares, channels last, and gives the last map of any timm network or of GoogLeNet."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, name: str, weights: str, side: int) -> None:
        super().__init__()
        self.body: Any
        name = _IN_TIMM.get(name, name)
        if name == "googlenet":
            self.body, colours = googlenet(weights), {"mean": (0.5,) * 3, "std": (0.5,) * 3}
        else:
            fixed = timm.is_model(name) and getattr(timm.get_pretrained_cfg(name), "fixed_input_size", False)
            self.body = from_timm(name, weights, num_classes=0, **({"img_size": side} if fixed else {}))
            colours = self.body.pretrained_cfg
        for key, source in ("mean", "mean"), ("deviation", "std"):
            self.register_buffer(key, 255 * torch.tensor(colours[source]).view(1, 3, 1, 1))
        self.channels = self._probe(side)

    def forward(self, images: Tensor) -> Tensor:
        run = getattr(self.body, "forward_features", self.body)
        features = run((images.permute(0, 3, 1, 2).float() - self.mean) / self.deviation)
        if features.ndim == 3:  # a transformer's tokens
            features = features[:, getattr(self.body, "num_prefix_tokens", 0) :]
            cells = round(int(features.shape[1]) ** 0.5)
            return features.transpose(1, 2).reshape(-1, int(features.shape[2]), cells, cells)
        return features.permute(0, 3, 1, 2) if getattr(self.body, "output_fmt", "") == "NHWC" else features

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


class ClassifierNet(nn.Module):
    def __init__(self, backbone: Any, classes: int, dropout: float, views: int = 1) -> None:
        """At analysis the answer is the mean over `views` orientations of the square, up to 4."""
        super().__init__()
        self.backbone, self.views = backbone, views
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(backbone.channels, classes)
        nn.init.normal_(self.head.weight, std=0.005)

    def logits(self, images: Tensor) -> Tensor:
        return self.head(self.dropout(self.backbone(images).mean(dim=(2, 3))))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        batch = torch.cat([_oriented(images, view) for view in range(self.views)])
        seen = self.head(self.backbone(batch).permute(0, 2, 3, 1))
        seen = seen.reshape(self.views, -1, *(int(size) for size in seen.shape[1:]))
        maps = torch.stack([_oriented(seen[view], view) for view in range(self.views)]).mean(dim=0).permute(0, 3, 1, 2)
        return maps.mean(dim=(2, 3)), maps


def _oriented(images: Tensor, view: int) -> Tensor:
    """As it is, upside down, or mirrored along either diagonal. Each undoes itself."""
    images = images.flip(1, 2) if view % 2 else images
    return images.transpose(1, 2) if view >= 2 else images
