"""Pretrained networks: timm's, transformers' and GoogLeNet. No code that comes with a network is run."""

import logging
from typing import Any

import timm
from torch import nn
from torchvision import models

from coverslip.core.errors import CoverslipError
from coverslip.training.export import load_weights
from coverslip.training.nets.sources import HUB, Repository, unavailable, weights_file

logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that the unused classifier is not loaded


def is_of_repository(name: str) -> bool:
    """Whether it names a place on the hub or a folder, rather than a network that the libraries know."""
    return name != "googlenet" and not timm.is_model(name)


def is_of_transformers(name: str, weights: str) -> bool:
    return is_of_repository(name) and "architecture" not in Repository.named(name, weights).config()


def from_timm(name: str, weights: str, side: int | None = None, **options: Any) -> Any:
    """`name` is timm's own, or a `Repository`'s. `weights` is "hub", "random", or as for `weights_file`.

    A network that takes images of only one size is made for `side`.
    """
    overlay = {}
    if timm.is_model(name):
        source = name
        architecture = name.partition(".")[0]
        if weights not in ("hub", "random"):
            overlay["file"] = str(weights_file(weights, name))
    else:
        repository = Repository.named(name, weights)
        source = f"local-dir:{repository.place}" if repository.is_folder else f"hf-hub:{repository.place}"
        architecture = repository.config().get("architecture", "")
        if not architecture:
            raise CoverslipError(
                f"{name} is a network of transformers. Those can classify images and type cells, but finding "
                "objects needs one of timm's. Try resnet18.a1_in1k."
            )
    if side and getattr(timm.get_pretrained_cfg(architecture), "fixed_input_size", False):
        options["img_size"] = side
    try:
        return timm.create_model(source, pretrained=weights != "random", pretrained_cfg_overlay=overlay, **options)
    except Exception as error:  # the hub's client, the file and the architecture each fail in their own way
        raise unavailable(name, HUB, error) from error


def googlenet(weights: str) -> nn.Module:
    """torchvision's GoogLeNet up to its last map. It takes images from -1 to 1."""
    network = models.GoogLeNet(aux_logits=False, init_weights=True)
    if weights != "random":
        file = None if weights == "hub" else weights_file(weights, "googlenet")
        try:
            stored = load_weights(file) if file else models.GoogLeNet_Weights.DEFAULT.get_state_dict(weights_only=True)
            network.load_state_dict({key: value for key, value in stored.items() if not key.startswith("aux")})
        except (OSError, RuntimeError) as error:
            raise unavailable("googlenet", "download.pytorch.org", error) from error
    return nn.Sequential(*list(network.children())[:-3])
