"""A large pretrained network, whose view of each cell a small typer learns to mimic."""

import hashlib
from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
import torch

from coverslip.training.nets.sources import unavailable

_PATCHES = 7  # across the square that the teacher is shown
_BATCH = 32
_MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = 255 * np.array([0.229, 0.224, 0.225], np.float32)


class Teacher:
    """A DINOv2, by its name on the hub or its folder. It sees no label, so what it gave for one fold serves all."""

    def __init__(self, name: str, device: torch.device) -> None:
        try:
            from transformers import Dinov2Model

            network: Any = Dinov2Model.from_pretrained(name, use_safetensors=True)
        except Exception as error:  # the hub's client, the file and the architecture each fail in their own way
            raise unavailable(name, "huggingface.co", error) from error
        self._network = network.eval().to(device)
        self._known: dict[bytes, np.ndarray] = {}

    def targets(self, squares: Iterable[np.ndarray], length: int) -> np.ndarray:
        """A row for each square: the first `length` principal components of the teacher's features."""
        keys = []
        waiting = {}
        for square in squares:
            keys.append(hashlib.sha256(square.tobytes()).digest())
            if keys[-1] not in self._known:
                waiting[keys[-1]] = square
            if len(waiting) == _BATCH:
                self._describe(waiting)
                waiting = {}
        if waiting:
            self._describe(waiting)
        features = np.array([self._known[key] for key in keys])
        standard = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6)
        directions, lengths, _ = np.linalg.svd(standard, full_matrices=False)
        components = (directions * np.sqrt(lengths))[:, :length]  # half whitened, so that fine detail counts too
        return np.pad(components / (components.std() + 1e-6), [(0, 0), (0, length - components.shape[1])])

    @torch.no_grad()
    def _describe(self, squares: dict[bytes, np.ndarray]) -> None:
        side = _PATCHES * self._network.config.patch_size
        images = np.stack([cv2.resize(s, (side, side), interpolation=cv2.INTER_CUBIC) for s in squares.values()])
        batch = torch.from_numpy((images - _MEAN) / _DEVIATION).permute(0, 3, 1, 2).to(self._network.device)
        tokens = self._network(batch).last_hidden_state
        middle = tokens[:, 1:].unflatten(1, (_PATCHES, _PATCHES))[:, 2:-2, 2:-2].mean(dim=(1, 2))
        self._known.update(zip(squares, torch.cat([tokens[:, 0], middle], dim=1).cpu().numpy(), strict=True))
