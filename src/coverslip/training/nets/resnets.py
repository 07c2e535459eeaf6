"""ResNets and ResNeXts of any depth, filled with pretrained weights where those fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from torch import nn

from coverslip.core.errors import CoverslipError
from coverslip.training.nets.backbone import timm_body


@dataclass(frozen=True)
class Family:
    donor: str  # the timm network that gives the blocks' shape and their weights
    depths: tuple[int, int, int, int]


FAMILIES = {
    "resnet18": Family("resnet18.a1_in1k", (2, 2, 2, 2)),
    "resnet50": Family("resnet50.a1_in1k", (3, 4, 6, 3)),
    "resnet101": Family("resnet101.a1_in1k", (3, 4, 23, 3)),
    "resnext50": Family("resnext50_32x4d.a1_in1k", (3, 4, 6, 3)),
    "resnext101": Family("resnext101_32x4d.gluon_in1k", (3, 4, 23, 3)),
    "resnext140": Family("resnext101_32x4d.gluon_in1k", (3, 4, 36, 3)),
    "resnext143": Family("resnext101_32x4d.gluon_in1k", (3, 4, 36, 4)),
}
ACTIVATIONS = {"relu": nn.ReLU, "elu": nn.ELU, "selu": nn.SELU, "sigmoid": nn.Sigmoid, "softmax": nn.Softmax2d}


def resnet_body(name: str, depths: Sequence[int], activation: str, weights: str) -> tuple[Any, dict[str, Any]]:
    """A `timm_body`, and for the card which of its blocks are pretrained.

    `name` is one of `FAMILIES`, or any timm backbone. A block that the donor lacks starts out passing its input
    on unchanged, since timm zeroes its last batch norm, so a deepened network starts as good as its donor.
    """
    family = FAMILIES.get(name)
    donor = timm_body(family.donor if family else name, weights)
    if "layer4" not in dict(donor.named_children()):
        if depths or activation != "relu":
            raise CoverslipError(f"The settings depths and activation need a ResNet or ResNeXt, which {name} is not.")
        return donor, {}
    held = [len(donor[f"layer{stage}"]) for stage in range(1, 5)]
    depths = depths or (family.depths if family else held)
    body = timm_body(family.donor if family else name, "random", layers=tuple(depths))
    body.load_state_dict(donor.state_dict(), strict=False)
    body["act1"] = ACTIVATIONS[activation]()
    filled = [0 if weights == "random" else min(pair) for pair in zip(held, depths, strict=True)]
    stages = {
        f"stage {n}": f"the first {k} of {d} blocks" for n, (k, d) in enumerate(zip(filled, depths, strict=True), 1)
    }
    pretrained = {"from": family.donor if family else name, "stem": "all", **stages} if any(filled) else None
    return body, {"depths": list(depths), "pretrained": pretrained}
