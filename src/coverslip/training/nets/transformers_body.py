"""An image network of the transformers library, behind the same call as one of timm's."""

import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel
from transformers.utils import logging
from transformers.utils.hub import cached_file

from coverslip.core.errors import CoverslipError
from coverslip.files.reading import read_json
from coverslip.training.nets.sources import HUB, Repository, unavailable

logging.set_verbosity_error()  # it lists every tensor that it does not use
logging.disable_progress_bar()


class _ConstantInExport:
    """ONNX cannot resize a table of positions as torch does. Squares have one size, so the last answer will do."""

    def __init__(self, resize: Callable[..., Tensor]) -> None:
        self._resize = resize
        self._last = torch.empty(0)

    def __call__(self, *arguments: Any, **options: Any) -> Tensor:
        if torch.jit.is_tracing():  # type: ignore[attr-defined, no-untyped-call]
            return self._last
        resized = self._resize(*arguments, **options)
        self._last = resized.detach().clone()
        return resized


class TransformersBody(nn.Module):
    def __init__(self, name: str, weights: str) -> None:
        super().__init__()
        repository = Repository.named(name, weights)
        whole = _loaded(repository, pretrained=weights != "random")
        self.encoder = getattr(whole, "vision_model", whole)  # CLIP and its like have one for text too
        arguments = inspect.signature(self.encoder.forward).parameters
        if "pixel_values" not in arguments:
            raise CoverslipError(f"{name} is not a network for images. Try facebook/dinov2-small.")
        self._options = {"interpolate_pos_encoding": True} if "interpolate_pos_encoding" in arguments else {}
        self.pretrained_cfg = _colours(repository)
        for layer in self.encoder.modules():
            if hasattr(type(layer), "interpolate_pos_encoding"):
                layer.interpolate_pos_encoding = _ConstantInExport(layer.interpolate_pos_encoding)

    def forward(self, images: Tensor) -> Tensor:
        """The last map. A transformer's tokens are laid out as one, without those that stand for no place."""
        features = self.encoder(pixel_values=images, **self._options).last_hidden_state
        if features.ndim == 4:
            return features
        _, tokens, channels = map(int, features.shape)
        cells = min(math.isqrt(tokens), int(images.shape[2]) // getattr(self.encoder.config, "patch_size", 1))
        return features[:, tokens - cells**2 :].transpose(1, 2).reshape(-1, channels, cells, cells)


def _loaded(repository: Repository, pretrained: bool) -> Any:
    options: dict[str, Any] = {"attn_implementation": "eager", "trust_remote_code": False, "dtype": "float32"}
    try:
        if not pretrained:
            return AutoModel.from_config(
                AutoConfig.from_pretrained(repository.place, trust_remote_code=False), **options
            )
        whole, loading = AutoModel.from_pretrained(repository.place, output_loading_info=True, **options)
    except Exception as error:  # the hub's client, the file and the architecture each fail in their own way
        if "auto_map" in repository.config():
            raise CoverslipError(f"{repository.place} needs code of its own, which coverslip never runs.") from error
        raise unavailable(repository.place, HUB, error) from error
    # The library would leave these random. A pooler comes after the last map, and is not used.
    if missing := sorted(key for key in loading["missing_keys"] if "pooler" not in key):
        raise CoverslipError(f"The weights of {repository.place} are of another network: they lack {missing[0]}.")
    return whole


def _colours(repository: Repository) -> dict[str, Any]:
    """The mean and deviation that its images were normalised by: ImageNet's, unless it names others."""
    file = cached_file(
        repository.place,
        "preprocessor_config.json",
        _raise_exceptions_for_missing_entries=False,
        _raise_exceptions_for_connection_errors=False,
    )
    stored = read_json(Path(file)) if file else {}
    return {
        "mean": stored.get("image_mean", IMAGENET_DEFAULT_MEAN),
        "std": stored.get("image_std", IMAGENET_DEFAULT_STD),
    }
