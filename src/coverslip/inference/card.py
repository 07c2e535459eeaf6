"""`card.json`: everything about a model except its weights."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from coverslip.assays.assay import Assay
from coverslip.core.schema import Schema
from coverslip.images.prepare import Preprocessing


class Decoding(Schema):
    """How the network's many overlapping boxes become one finding per object."""

    overlap: float = Field(default=0.45, gt=0, le=1)  # boxes with a higher IoU are one object
    largest_object: float = Field(default=128, gt=0)  # in network pixels; tiles overlap by this much
    slope: float = Field(default=1, gt=0)  # with `offset`, Platt's calibration of "this is an object"
    offset: float = 0


class ClassQuality(Schema):
    examples: int
    recall: float | None
    precision: float | None
    ap50: float | None
    count_error: float | None


class Quality(Schema):
    """Measured on the split that also chose the thresholds."""

    split: str
    images: int
    any_cell_ap50: float | None
    ap50: float | None
    classes: dict[str, ClassQuality]


class TrainingData(Schema):
    datasets: list[str]
    images: int
    objects: dict[str, int]
    credit: str = ""
    terms: str = ""


class Training(Schema):
    recipe: str
    settings: dict[str, Any]
    started_from: str
    seed: int
    steps: int
    epochs: float
    minutes: float
    hardware: str
    export_difference: float  # the largest gap between a score in ONNX Runtime and in torch


class Card(Schema):
    format: Literal[1] = 1
    name: str
    created: str
    sha256: str  # of model.onnx
    assay: Assay
    preprocessing: Preprocessing
    decoding: Decoding
    thresholds: dict[str, float]
    data: TrainingData
    training: Training
    quality: Quality

    @model_validator(mode="after")
    def _covers_every_class(self) -> Self:
        for key, table in ("thresholds", self.thresholds), ("quality.classes", self.quality.classes):
            if set(table) != set(self.assay.class_names):
                raise ValueError(f"{key}: must have one entry for each class of the assay")
        return self
