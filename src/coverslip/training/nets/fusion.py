"""Frozen networks' features, each reduced by its own PCA, joined, and classified by trees or a small network."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

_CELLS = 7  # a side of the map of what drove a decision


class Affine(nn.Module):
    """Subtracts a mean, and multiplies by a matrix."""

    def __init__(self, mean: np.ndarray, matrix: np.ndarray) -> None:
        super().__init__()
        self.mean, self.matrix = (
            nn.Parameter(torch.tensor(part).float(), requires_grad=False) for part in (mean, matrix)
        )

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) @ self.matrix


class Trees(nn.Module):
    """XGBoost's trees as tables of nodes, all walked at once. A leaf leads to itself."""

    feature: Tensor
    branches: Tensor
    roots: Tensor
    votes: Tensor

    def __init__(self, booster: Any, classes: int, depth: int) -> None:
        super().__init__()
        model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
        trees, self.depth = model["trees"], depth
        sizes = [len(tree["left_children"]) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])

        def column(key: str) -> np.ndarray:
            return np.concatenate([tree[key] for tree in trees])

        children = np.stack([column("left_children"), column("right_children")], axis=1)
        branches = np.where(
            children < 0, np.arange(len(children))[:, None], children + np.repeat(roots, sizes)[:, None]
        )
        self.register_buffer("feature", torch.tensor(column("split_indices")))
        self.register_buffer("branches", torch.tensor(branches).flatten())
        self.register_buffer("roots", torch.tensor(roots))
        self.register_buffer("votes", torch.eye(classes)[model["tree_info"]])
        self.value = nn.Parameter(torch.tensor(column("split_conditions")).float(), requires_grad=False)  # or a leaf's

    def forward(self, features: Tensor) -> Tensor:
        nodes = self.roots + torch.zeros_like(features[:, :1]).long()
        for _ in range(self.depth):
            nodes = self.branches[2 * nodes + (features.gather(1, self.feature[nodes]) >= self.value[nodes]).long()]
        return self.value[nodes] @ self.votes


class FusionNet(nn.Module):
    """`reductions` and `head` are set once they are fitted."""

    def __init__(self, sources: Sequence[nn.Module], classes: int) -> None:
        super().__init__()
        self.sources, self.classes = nn.ModuleList(sources).eval(), classes
        self.reductions = nn.ModuleList()
        self.head: nn.Module = nn.Identity()

    def joined(self, features: Sequence[Tensor]) -> Tensor:
        return torch.cat([reduce(part) for reduce, part in zip(self.reductions, features, strict=True)], dim=-1)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        maps = [source(images) for source in self.sources]
        logits = self.head(self.joined([features.mean(dim=(2, 3)) for features in maps]))
        # A lone place is unlike any image that the head learnt from, so each is seen with its neighbours.
        nearby = [functional.avg_pool2d(features, 3, 1, 1, count_include_pad=False) for features in maps]
        cells = [functional.interpolate(features, (_CELLS, _CELLS), mode="bilinear") for features in nearby]
        joined = self.joined([features.permute(0, 2, 3, 1) for features in cells])
        places = self.head(joined.flatten(0, 2))
        return logits, places.reshape(-1, _CELLS, _CELLS, self.classes).permute(0, 3, 1, 2), joined
