"""Pretrained networks, from their hub by name or from a file that the user names."""

import logging
from pathlib import Path
from typing import Any

import timm
from torch import nn
from torchvision import models

from coverslip.core.errors import CoverslipError

logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that the unused classifier is not loaded


def weights_file(weights: str, name: str) -> Path:
    """`weights` is a safetensors file, a folder that holds one, or a folder with such a folder for each `name`."""
    folder = Path(weights)
    places = folder / name / "model.safetensors", folder / "model.safetensors", folder
    if not (file := next((place for place in places if place.suffix == ".safetensors" and place.is_file()), None)):
        raise CoverslipError(
            f'{weights} is not a safetensors file, nor holds one. Set weights to one, "hub" or "random".'
        )
    return file


def from_timm(name: str, weights: str, **options: Any) -> Any:
    """`weights` is "hub", "random", or as for `weights_file`."""
    if not timm.is_model(name):
        raise CoverslipError(f'timm has no backbone "{name}". Try resnet18.a1_in1k, or leave the setting out.')
    source = {} if weights in ("hub", "random") else {"file": str(weights_file(weights, name))}
    try:
        return timm.create_model(name, pretrained=weights != "random", pretrained_cfg_overlay=source, **options)
    except Exception as error:  # the hub's client, the file and the architecture each fail in their own way
        raise unavailable(name, "huggingface.co", error) from error


def googlenet(weights: str) -> nn.Module:
    """torchvision's GoogLeNet up to its last map. It takes images from -1 to 1."""
    from coverslip.training.export import load_weights

    network = models.GoogLeNet(aux_logits=False, init_weights=True)
    if weights != "random":
        file = None if weights == "hub" else weights_file(weights, "googlenet")
        try:
            stored = load_weights(file) if file else models.GoogLeNet_Weights.DEFAULT.get_state_dict(weights_only=True)
            network.load_state_dict({key: value for key, value in stored.items() if not key.startswith("aux")})
        except (OSError, RuntimeError) as error:
            raise unavailable("googlenet", "download.pytorch.org", error) from error
    return nn.Sequential(*list(network.children())[:-3])


def unavailable(name: str, hub: str, error: Exception) -> CoverslipError:
    cause = (str(error) or repr(error)).splitlines()[0]
    return CoverslipError(
        f"The pretrained network {name} could not be loaded ({cause}). Connect to {hub} once, or download "
        "its model.safetensors elsewhere and pass --set weights=FOLDER, or choose another backbone."
    )
