"""Two small networks: a finder that sees a field at half size, and a typer that sees each cell sharply.

Neither pools over a whole image, so an answer depends only on the pixels near its cell.
"""

from typing import Any

import timm
import torch
from timm.models._efficientnet_blocks import SqueezeExcite
from torch import Tensor, nn
from torch.nn import functional

from coverslip.core.errors import CoverslipError
from coverslip.training.nets.centers import CentersNet, separable
from coverslip.training.nets.classifier import Features
from coverslip.training.nets.pretrained import from_timm

EMBEDDING = 128  # numbers that describe a cell
_TYPER_WIDTH = 384
_SCALE_WIDTH = 256
_PROBE_SIDE = 768


class Trunk(nn.Module):
    """The first stages of a MobileNet. It takes uint8 RGB images, channels last, and gives maps at 1/8 and 1/16."""

    mean: Tensor
    deviation: Tensor
    strides = (8, 16)

    def __init__(self, name: str, weights: str, frozen_stride: int) -> None:
        super().__init__()
        body = from_timm(name, weights)
        if not all(hasattr(body, part) for part in ("conv_stem", "bn1", "blocks")):
            raise CoverslipError(f"This recipe needs a MobileNet or an EfficientNet, which {name} is not.")
        for key, source in ("mean", "mean"), ("deviation", "std"):
            self.register_buffer(key, 255 * torch.tensor(body.pretrained_cfg[source]).view(1, 3, 1, 1))
        by_stride: dict[int, nn.Sequential] = {}
        probe = torch.zeros(1, 3, 64, 64)
        channels = {}
        with torch.no_grad():
            for layer in [body.conv_stem, body.bn1, *body.blocks]:
                probe = layer.eval()(probe)
                stride = 64 // probe.shape[2]
                by_stride.setdefault(stride, nn.Sequential()).append(layer)
                channels[stride] = probe.shape[1]
        self.stages = nn.ModuleList(by_stride[stride] for stride in (2, 4, 8, 16))
        self.channels = [channels[stride] for stride in self.strides]
        # The finest stages are slow to train on a CPU, and what they learnt of edges and colours carries over.
        self._frozen = [stage.requires_grad_(False) for stride, stage in by_stride.items() if stride <= frozen_stride]

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = [(images.permute(0, 3, 1, 2).float() - self.mean) / self.deviation]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[-2:]

    def train(self, mode: bool = True) -> "Trunk":
        super().train(mode)
        for stage in self._frozen:
            stage.eval()
        return self


class _FixedGate(nn.Module):
    """Stands in for a squeeze-and-excitation layer, with the gates that it would give an average image."""

    def __init__(self, squeeze: nn.Module, before: Any) -> None:
        """`before` is the batch norm and activation that feed the layer. Its weights tell what is average."""
        super().__init__()
        with torch.no_grad():
            quantiles = torch.special.ndtri(torch.linspace(0.02, 0.98, 25))
            average = before.act(before.bias[:, None] + before.weight[:, None] * quantiles).mean(dim=1)
            average = average.clamp(min=1e-3).view(1, -1, 1, 1)
            self.gates = nn.Parameter(squeeze(average) / average)

    def forward(self, features: Tensor) -> Tensor:
        return features * self.gates


def fix_gates(backbone: Trunk) -> None:
    """Replace the layers that pool over the whole image."""
    for block in list(backbone.modules()):
        if isinstance(squeeze := getattr(block, "se", None), SqueezeExcite):
            block.se = _FixedGate(squeeze, block.bn2 if hasattr(block, "bn3") else block.bn1)


def _widened(channels: int, width: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(channels, width, 1, bias=False), nn.BatchNorm2d(width), nn.ReLU(inplace=True))


def _wide_tower(channels: int) -> nn.Sequential:
    surroundings = nn.AvgPool2d(5, stride=1, padding=2, count_include_pad=False)
    return nn.Sequential(_widened(channels, _SCALE_WIDTH), surroundings, _widened(_SCALE_WIDTH, channels))


class FinderNet(CentersNet):
    """`CentersNet`, which also says how large the cells are against those that it learnt from."""

    def __init__(self, backbone: Trunk, classes: int, width: int, sees_magnified: bool = True) -> None:
        """A backbone that never learns from magnified images tells less of the scale, so more is made of it."""
        super().__init__(backbone, classes, width)
        fix_gates(backbone)
        channels = backbone.channels[-1]
        self.scale_tower = separable(channels, 3) if sees_magnified else _wide_tower(channels)
        self.scale = nn.Conv2d(channels, 1, 1)

    def log_scales(self, maps: list[Tensor]) -> Tensor:
        """Per location of the finest map, row by row."""
        coarse = self.scale(self.scale_tower(maps[-1]))
        return functional.interpolate(coarse, scale_factor=2.0, mode="nearest").flatten(1)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        maps = self.backbone(images)
        fine, coarse = maps
        features = [functional.avg_pool2d(fine, 4), functional.avg_pool2d(torch.cat([coarse, coarse.abs()], 1), 2)]
        return *self.answers(self.merge(maps)), self.log_scales(maps), torch.cat(features, 1).permute(0, 2, 3, 1)

    @torch.no_grad()
    def reach(self) -> int:
        """How far a pixel can lie from a location and still sway its answers. A NaN spreads exactly that far."""
        strip = torch.zeros(32, 32, _PROBE_SIDE, 3, device=self.scale.weight.device)
        columns = _PROBE_SIDE // 2 + torch.arange(32)
        strip[torch.arange(32), :, columns] = torch.nan
        swayed = self.eval()(strip)[1].isnan().any(dim=2).view(32, -1, _PROBE_SIDE // self.stride).any(dim=1).cpu()
        if swayed[:, 0].any():
            raise CoverslipError("That backbone pools over the whole image, so its answers would vary with the tile.")
        middles = (torch.arange(_PROBE_SIDE // self.stride) + 0.5) * self.stride
        return int(((middles - columns[:, None] - 0.5).abs() * swayed).max().ceil())


class WholeBackbone(nn.Module):
    """Any other pretrained network, in the place of a typer's `Trunk`."""

    def __init__(self, name: str, weights: str, side: int) -> None:
        super().__init__()
        self.features = Features(name, weights, side)
        self.channels = [self.features.channels]

    def forward(self, images: Tensor) -> list[Tensor]:
        return [self.features(images)]


def typer_backbone(name: str, weights: str, side: int) -> Trunk | WholeBackbone:
    if timm.models.is_model_in_modules(name, ["mobilenetv3", "efficientnet"]):
        return Trunk(name, weights, frozen_stride=0)
    return WholeBackbone(name, weights, side)


class TyperNet(nn.Module):
    """From a square around a cell to its embedding, and a logit for each class. `presence` gives that of a cell."""

    def __init__(self, backbone: Trunk | WholeBackbone, classes: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.widen = _widened(backbone.channels[-1], _TYPER_WIDTH)
        self.embed = nn.Sequential(nn.Linear(2 * _TYPER_WIDTH, EMBEDDING, bias=False), nn.BatchNorm1d(EMBEDDING))
        self.kind = nn.Linear(EMBEDDING, classes)
        self.presence = nn.Linear(EMBEDDING, 1)
        self.mimic = nn.Linear(EMBEDDING, EMBEDDING)  # of the teacher's embedding, in training

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        features = self.widen(self.backbone(images)[-1])
        cells = int(features.shape[2])
        inner = slice((cells - 1) // 2, cells // 2 + 1)
        middle = features[:, :, inner, inner]  # tells the cell in question from its neighbours
        embeddings = self.embed(torch.cat([features.mean(dim=(2, 3)), middle.mean(dim=(2, 3))], dim=1))
        return embeddings, self.kind(embeddings)


class TwoStageNet(nn.Module):
    """Both networks, for storing their weights as one. Each is trained and exported by itself."""

    def __init__(self, finder: FinderNet, typer: TyperNet) -> None:
        super().__init__()
        self.finder = finder
        self.typer = typer

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        return self.finder(images)
