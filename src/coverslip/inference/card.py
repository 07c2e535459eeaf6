"""`card.json`: everything about a model except its weights."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from coverslip.assays.assay import Assay
from coverslip.core.schema import Schema
from coverslip.images.prepare import Preprocessing, TrainingField
from coverslip.images.squares import Framing
from coverslip.images.stain import StainRange
from coverslip.inference.microscope import Microscope
from coverslip.inference.network import CLASSIFIER_OUTPUTS, FINDER_OUTPUTS, OUTPUTS

Intervals = dict[str, list[float]]  # the 95% interval of each figure, where they come from cross-validation


class Decoding(Schema):
    """How the network's many overlapping boxes become one finding per object."""

    overlap: float = Field(default=0.45, gt=0, le=1)  # boxes or outlines with a higher IoU are one object
    largest_object: float = Field(default=128, gt=0)  # in network pixels; tiles overlap by this much
    slope: float = Field(default=1, gt=0)  # with `offset`, Platt's calibration of "this is an object"
    offset: float = 0
    tile: int | None = Field(default=None, ge=64)  # the side of a network that takes only one size
    most_objects: int | None = Field(default=None, ge=1)  # that a network with a fixed number of answers can hold


class ScaleReading(Schema):
    """The log of the cells' magnification is `slope` times the finder's answer, plus `offset`."""

    slope: float = Field(default=1, gt=0)
    offset: float = 0
    spread: float | None = None  # the standard deviation of one held-out field's error, in that log


class Square(Schema):
    """What a typer sees of a cell."""

    side: int = Field(ge=32, le=512, multiple_of=2)  # in network pixels
    pixels: int = Field(ge=32, le=512)  # the side that it is brought to


class Stages(Schema):
    """Of a model that finds cells with one network, and types them with a second."""

    sha256: str  # of typer.onnx
    square: Square
    embedding: int = Field(gt=0)  # its length
    reach: int = Field(gt=0)  # network pixels. Nothing farther away sways the finder's answer for a place.
    faintest: float = Field(gt=0, lt=1)  # what the finder gives a lower chance is not typed
    scale: ScaleReading | None  # None if the finder has not learnt to read it
    scale_from: Literal["cells", "tissue"] = "cells"  # where it is read: at the findings, or wherever there is stain


class Calibration(Schema):
    """Probabilities are the softmax of `slope` times a classifier's logits, plus `offsets`."""

    slope: float = Field(gt=0)
    offsets: list[float]


class ClassQuality(Schema):
    examples: int
    recall: float | None
    precision: float | None


class ObjectClassQuality(ClassQuality):
    ap50: float | None
    count_error: float | None
    false_per_50_fields_without: float | None = None  # counted in fields that have no label of the class
    intervals: Intervals = Field(default_factory=dict)


class PartQuality(Schema):
    """Of some of the cross-validated images, such as those of one microscope."""

    images: int
    figures: dict[str, float]
    intervals: Intervals


class AreaQuality(ClassQuality):
    """Its examples are labelled regions, and its figures are of their area."""

    iou: float | None
    dice: float | None
    area_error: float | None


class Quality(Schema):
    """With `folds`, each image was scored by a network and thresholds that other images had made.

    Without, it was measured on the split that also chose the thresholds.
    """

    split: str
    folds: int | None = None
    images: int
    classes: Mapping[str, ClassQuality]
    inherited: list[str] = Field(default_factory=list)  # classes and flagged groups whose figures are its parent's
    parts: dict[str, PartQuality] = Field(default_factory=dict)  # "all", and each value of a column of groups.csv


class ObjectQuality(Quality):
    any_cell_ap50: float | None
    ap50: float | None
    classes: Mapping[str, ObjectClassQuality]


class FieldQuality(Quality):
    auc: float | None
    balanced_accuracy: float | None
    uncertain: float | None


class RegionQuality(Quality):
    iou: float | None
    classes: Mapping[str, AreaQuality]


class FlagQuality(Schema):
    examples: int
    ap50: float | None
    recall: float | None  # flagged at all
    recall_in_group: float | None  # flagged, and put in this group
    false_flags_per_field: float | None
    intervals: Intervals = Field(default_factory=dict)


class Flagging(Schema):
    """The threshold for flagging a cell as any of `classes`, and how it did, measured as `Quality` is."""

    classes: list[str]
    threshold: float
    overall: FlagQuality
    groups: dict[str, FlagQuality]
    # Rows of a threshold, and the shares that it flags of the last group's held-out cells and of all groups'.
    sensitivity: list[tuple[float, float, float]] = Field(default_factory=list)


class TrainingData(Schema):
    datasets: list[str]
    images: int
    objects: dict[str, int]
    credit: str = ""
    terms: str = ""
    leaks: int = 0  # images left out for sharing a patient or a field with a held-out one
    unreadable: int = 0  # files
    without_patient: int = 0  # of the images of all splits


class Training(Schema):
    recipe: str
    settings: dict[str, Any]
    started_from: str
    seed: int
    steps: int
    epochs: float
    minutes: float
    hardware: str
    export_difference: float  # the gap between a score in ONNX Runtime and in torch
    parameters: int | None = None
    details: dict[str, Any] = Field(default_factory=dict)  # what the recipe worked out, such as its anchors


class Stains(Schema):
    usual: StainRange  # of the middle half of its own fields
    measured: StainRange  # all on which it was measured, and held


class Card(Schema):
    format: Literal[1, 2] = 2
    name: str
    created: str
    sha256: str  # of model.onnx
    assay: Assay
    preprocessing: TrainingField
    thresholds: dict[str, float]
    data: TrainingData
    training: Training
    quality: Quality
    stains: Stains | None = None
    microscope: Microscope | None = None  # of a model that `adapt` wrote

    @property
    def outputs(self) -> tuple[str, ...]:
        """Of model.onnx."""
        return OUTPUTS[self.assay.task]

    @model_validator(mode="after")
    def _covers_every_class(self) -> Self:
        for key, table in ("thresholds", self.thresholds), ("quality.classes", self.quality.classes):
            if set(table) != set(self.assay.class_names):
                raise ValueError(f"{key}: must have one entry for each class of the assay")
        return self


class ObjectCard(Card):
    """Of a model whose task is `detect` or `segment`."""

    preprocessing: Preprocessing
    quality: ObjectQuality
    decoding: Decoding
    stages: Stages | None = None
    flagging: list[Flagging] = Field(default_factory=list)  # one for each grouping that the assay can flag by

    @property
    def outputs(self) -> tuple[str, ...]:
        return FINDER_OUTPUTS if self.stages else super().outputs

    def flagging_for(self, assay: Assay) -> Flagging | None:
        return next((entry for entry in self.flagging if set(entry.classes) == set(assay.flagged)), None)


class FieldCard(Card):
    """Of a model whose task is `classify`."""

    preprocessing: Framing
    quality: FieldQuality
    calibration: Calibration
    own_features: bool = False  # whether model.onnx gives the features that `fitness.npz` describes

    @property
    def outputs(self) -> tuple[str, ...]:
        return CLASSIFIER_OUTPUTS if self.own_features else super().outputs

    @model_validator(mode="after")
    def _calibrates_every_class(self) -> Self:
        if len(self.calibration.offsets) != len(self.assay.classes):
            raise ValueError("calibration.offsets: must have one entry for each class of the assay")
        return self


class RegionCard(Card):
    """Of a model whose task is `regions`."""

    preprocessing: Preprocessing
    quality: RegionQuality
