"""Ultralytics' YOLOv8, YOLOv5 and YOLOv3: their networks and their loss, in our loop.

This is the only module that imports Ultralytics, which is under the AGPL.

The nasal paper's YOLO is `yolov8x`, and our default is the smallest. Ultralytics' trainer and augmentation are not
used. Its YOLOv3 and YOLOv5 are the present versions, with YOLOv8's anchor-free head.
"""

import os
import tempfile
from pathlib import Path
from typing import Annotated, Any, ClassVar

import torch
from PIL import Image
from pydantic import StringConstraints
from torch import Tensor, nn
from torchvision.ops import box_convert, box_iou

from coverslip.core.errors import CoverslipError
from coverslip.training.augment import Share
from coverslip.training.crops import Crop, Pasted, Side
from coverslip.training.nets.ignoring import as_background, in_ignored_place
from coverslip.training.nets.outputs import locations, shared_out
from coverslip.training.recipes import base

# Ultralytics reads these as it loads. Offline, it sends no telemetry and looks for no update. With settings of
# its own, it neither reads a user's account key nor leaves files in their home.
_SETTINGS = tempfile.TemporaryDirectory(prefix="coverslip-yolo-")
os.environ.update(
    YOLO_OFFLINE="true",
    YOLO_AUTOINSTALL="false",
    YOLO_VERBOSE="false",
    YOLO_CONFIG_DIR=_SETTINGS.name,
    ULTRALYTICS_SAFE_LOAD="true",
)
_open_image = Image.open

from ultralytics.cfg import get_cfg  # noqa: E402
from ultralytics.nn.tasks import DetectionModel, torch_safe_load  # noqa: E402

Image.open = _open_image  # Ultralytics replaces it with one that tries to install a package when a file is no image


class YoloSettings(base.ObjectSettings):
    model: Annotated[str, StringConstraints(pattern=r"^yolov([58][nsmlx]|3(-tiny|-spp)?)$")] = "yolov8n"
    weights: str = ""
    crop: Side = 320
    learning_rate: base.Rate = 2e-3
    weight_decay: base.Weight = 5e-4
    mosaic: Share = 0.5
    paste: Pasted = 0


class YoloNet(nn.Module):
    def __init__(self, whole: Any) -> None:
        super().__init__()
        self.whole = whole

    def raw(self, images: Tensor) -> dict[str, Any]:
        answers = self.whole(images.permute(0, 3, 1, 2).float() / 255)
        return answers if self.training else answers[1]

    def grid(self, answers: dict[str, Any]) -> tuple[Tensor, Tensor]:
        """Each location's middle, in its own level's cells, and that level's stride."""
        middles = [locations(level) + 0.5 for level in answers["feats"]]
        steps = self.whole.model[-1].stride.tolist()
        strides = [torch.ones_like(grid[:, :1]) * step for grid, step in zip(middles, steps, strict=True)]
        return torch.cat(middles), torch.cat(strides)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Ultralytics' own decoding keeps the grid of the last image's size, which an export would fix."""
        answers = self.raw(images)
        middles, strides = self.grid(answers)
        reach = self.whole.model[-1].dfl(answers["boxes"]).transpose(1, 2)
        boxes = torch.cat([middles - reach[..., :2], middles + reach[..., 2:]], dim=2) * strides
        return boxes, shared_out(answers["scores"].transpose(1, 2))


class Yolo(base.Finder):
    Settings = YoloSettings
    TERMS = (
        "Made with Ultralytics' code, under the AGPL-3.0. Its makers hold that those terms cover trained models too, "
        "unless you have their commercial licence."
    )
    CLASS_WEIGHTS: ClassVar = {}  # the head's width goes by the number of classes
    settings: YoloSettings
    _loss: Any = None

    def network(self, classes: int, weights: str) -> YoloNet:
        whole: Any = DetectionModel(f"{self.settings.model}.yaml", nc=classes, verbose=False)
        whole.args = get_cfg()  # the weights of its losses
        if weights != "random":
            stored = _stored(weights)
            fresh = whole.state_dict()
            fitting = {key: value for key, value in stored.items() if key in fresh and fresh[key].shape == value.shape}
            if len(fitting) < 0.8 * len(fresh):
                raise CoverslipError(f"{weights} is not of a {self.settings.model}. Name its size with --set model.")
            whole.load_state_dict(fitting, strict=False)
            self.details["pretrained"] = f"{len(fitting)} of {len(fresh)} tensors"
        return YoloNet(whole)

    def rate_of(self, network: YoloNet, name: str) -> float:
        layer = int(name.removeprefix("whole.model.").partition(".")[0])
        return self.settings.backbone_rate if layer < len(network.whole.yaml["backbone"]) else 1

    def losses(self, network: YoloNet, images: Tensor, examples: list[Crop]) -> dict[str, Tensor]:
        self._loss = self._loss or network.whole.init_criterion()
        targets = base.box_targets(examples, images.device)
        batch = {
            "batch_idx": torch.cat([torch.full_like(target["labels"], i) for i, target in enumerate(targets)]).float(),
            "cls": torch.cat([target["labels"] for target in targets]).float(),
            "bboxes": box_convert(torch.cat([target["boxes"] for target in targets]), "xyxy", "cxcywh")
            / images.shape[1],
        }
        answers = network.raw(images)
        middles, strides = network.grid(answers)
        excused = torch.stack([_excused(middles * strides, strides, target) for target in targets])
        scores = as_background(answers["scores"].transpose(1, 2), excused, background=None).transpose(1, 2)
        box, kind, edges = self._loss({**answers, "scores": scores}, batch)[0] / len(examples)
        return {"box": box, "class": kind, "edge": edges}


def _excused(points: Tensor, strides: Tensor, target: dict[str, Tensor]) -> Tensor:
    """The locations in an ignored place that are too far from every label to be assigned to it."""
    ignored = in_ignored_place(torch.cat([points - 0.5, points + 0.5], dim=1), target)
    cells = torch.cat([points - strides / 2, points + strides / 2], dim=1)
    return ignored & (box_iou(cells, target["boxes"]) == 0).all(dim=1)


def _stored(weights: str) -> dict[str, Tensor]:
    file = Path(weights).resolve()  # given a bare name, Ultralytics would download it
    if file.suffix != ".pt" or not file.is_file() or "'" in str(file):  # it drops apostrophes from a path
        raise CoverslipError(
            f'The recipe yolov8 downloads nothing, and "{weights}" is no .pt file that it can open. Download one '
            "from Ultralytics and pass --set weights=yolov8n.pt, or start from scratch with --set weights=random."
        )
    try:
        stored, _ = torch_safe_load(file, safe_only=True)
        return (stored.get("ema") or stored["model"]).float().state_dict()
    except (TypeError, KeyError, AttributeError, RuntimeError, ImportError) as error:
        raise CoverslipError(f"{weights} is not a checkpoint of Ultralytics that can be opened safely.") from error
