"""The registry of recipes. It can be listed without torch, which a recipe's own module imports."""

from __future__ import annotations

import importlib
import importlib.util
from dataclasses import dataclass
from typing import TYPE_CHECKING

from coverslip.core.errors import CoverslipError

if TYPE_CHECKING:
    from coverslip.assays.assay import Task
    from coverslip.training.recipes.base import Recipe

_TRAIN = ("torch", "torchvision", "timm", "safetensors", "onnx", "matplotlib")


@dataclass(frozen=True)
class Entry:
    task: Task
    home: str  # a module in this package, and its class
    summary: str
    needs: tuple[str, ...] = ()  # packages beyond those of every recipe
    extra: str = "train"


# The first of each task is its default.
RECIPES = {
    "centers": Entry("detect", "centers.Centers", "A small anchor-free detector that trains in minutes on a CPU."),
    "two-stage": Entry(
        "detect", "two_stage.TwoStage", "Finds cells, then types each from a sharp crop. It reads the magnification."
    ),
    "retinanet": Entry("detect", "retinanet.Plain", "RetinaNet on ResNet-152."),
    "retinanet-attention": Entry(
        "detect", "retinanet.Attentive", "The same with channel attention, separable C6 and C7, and searched anchors."
    ),
    "ssd": Entry("detect", "ssd.Ssd", "The single-shot detector, on VGG16."),
    "detr": Entry("detect", "detr.Detr", "The detection transformer, tuned from COCO.", ("transformers",)),
    "yolov8": Entry("detect", "yolo.Yolo", "Ultralytics' YOLOv8, v5 or v3 (AGPL).", ("ultralytics",), "train,yolo"),
    "outlines": Entry("segment", "outlines.Outlines", "The small detector with a mask head. It trains on a CPU."),
    "maskrcnn": Entry("segment", "maskrcnn.MaskRcnn", "Mask R-CNN on ResNet-50."),
    "maskrcnn-resnext143": Entry("segment", "maskrcnn.Deepened", "Mask R-CNN on the deepened ResNeXt-143."),
    "compact": Entry("classify", "compact.Compact", "A small network, tuned to ignore stain and orientation."),
    "cnn": Entry("classify", "cnn.Cnn", "Any pretrained network, tuned."),
    "fusion": Entry(
        "classify", "fusion.Fusion", "Several networks' features, PCA, and XGBoost or an ANN.", ("sklearn", "xgboost")
    ),
    "resnet13-a": Entry("classify", "resnet13.VariantA", "13 convolutions from scratch, in bottleneck blocks."),
    "resnet13-b": Entry("classify", "resnet13.VariantB", "13 convolutions from scratch, in basic blocks."),
    "resnet13-c": Entry("classify", "resnet13.VariantC", "Variant A without batch norm."),
    "mapper": Entry("regions", "mapper.Mapper", "A small network that gives each place a class. It trains on a CPU."),
}


def entry_of(name: str) -> Entry:
    if name not in RECIPES:
        raise CoverslipError(f'There is no recipe "{name}". Use one of: {", ".join(RECIPES)}.')
    return RECIPES[name]


def recipe_name(name: str | None, task: str) -> str:
    """Check that `name` is a recipe for `task`, or give the task's default."""
    fitting = [key for key, entry in RECIPES.items() if entry.task == task]
    if name is not None and name not in fitting:
        raise CoverslipError(f'There is no recipe "{name}" for the task "{task}". Use: {", ".join(fitting)}.')
    return name or fitting[0]


def load_recipe(name: str) -> type[Recipe]:
    entry = entry_of(name)
    if missing := [package for package in (*_TRAIN, *entry.needs) if not importlib.util.find_spec(package)]:
        raise CoverslipError(
            f'Training with "{name}" needs the "{entry.extra}" extra ({missing[0]} is missing). '
            f'In coverslip\'s folder, run: pip install ".[{entry.extra}]"'
        )
    module, kind = entry.home.split(".")
    return getattr(importlib.import_module(f"{__name__}.{module}"), kind)
