"""Writes src/coverslip/inference/likeness.onnx: the early layers of timm's ImageNet MobileNetV3 (Apache-2.0).

    python benchmarks/export_likeness.py

Every model's fitness.npz describes this graph's outputs, so it must not change within a format version.
"""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from coverslip.training import export
from coverslip.training.nets.pretrained import from_timm


class Early(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        whole = from_timm("mobilenetv3_large_100.ra_in1k", "hub")
        self.stem, self.stages = nn.Sequential(whole.conv_stem, whole.bn1, whole.blocks[0]), whole.blocks[1:5]

    def forward(self, images: Tensor) -> Tensor:
        features, maps = self.stem((images.permute(0, 3, 1, 2).float() - 115) / 58), []
        for stage, pool in zip(self.stages, (4, 2, 1, 1), strict=True):
            features = stage(features)
            maps.append(nn.functional.avg_pool2d(features, pool))
        return torch.cat(maps, dim=1)


if __name__ == "__main__":
    axes = {"image": {1: "height", 2: "width"}, "features": {2: "rows", 3: "columns"}}
    graph = export.traced(Early().eval(), np.zeros((64, 96, 3), np.uint8), ["features"], axes)
    (Path(__file__).parents[1] / "src/coverslip/inference/likeness.onnx").write_bytes(export.halved(graph))
