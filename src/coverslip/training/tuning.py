"""What is chosen on held-out images for objects: how to merge boxes, how far to trust scores, and what counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
from scipy.optimize import minimize

from coverslip.assays.assay import Assay
from coverslip.core.findings import Findings
from coverslip.inference.card import Flagging, FlagQuality, ObjectClassQuality, ObjectQuality
from coverslip.inference.counting import decide
from coverslip.inference.detector import calibrated, logit
from coverslip.metrics.detection import Judged, as_one, measure
from coverslip.metrics.matching import match, match_at_half
from coverslip.metrics.screening import measure_screening
from coverslip.training.parts import RESAMPLES, by_part
from coverslip.training.thresholds import flag_threshold, threshold
from coverslip.training.validation import OVERLAPS, HeldOut, figures

_FLAG_THRESHOLDS = np.arange(1, 20) / 20  # at which the card gives the sensitivity
_OF_A_PART = ("ap50", "precision", "recall", "false_per_image_without")


class Calibration(Protocol):
    def __call__(self, found: Findings) -> Findings:
        """With scores that can be read as chances."""


C = TypeVar("C", bound=Calibration)
Q = TypeVar("Q", FlagQuality, ObjectClassQuality)
# From each field's findings and, for each finding, the class of the label that it lies on or else -1.
Calibrating = Callable[[Sequence[Findings], np.ndarray], C]


@dataclass(frozen=True)
class Platt:
    """Makes a finding's total score its chance of being an object."""

    slope: float
    offset: float

    @classmethod
    def of(cls, found: Sequence[Findings], true_labels: np.ndarray) -> Self:
        logits = logit(np.concatenate([findings.chance_of(findings.classes) for findings in found]))
        return cls(*logistic_fit(logits[:, None], true_labels >= 0, np.ones(1), least_weight=0.2))

    def __call__(self, found: Findings) -> Findings:
        return calibrated(found, self.slope, self.offset)


def logistic_fit(logits: np.ndarray, real: np.ndarray, usual: np.ndarray, least_weight: float = 0) -> list[float]:
    """A weight for each column of `logits`, and an offset. The pull toward `usual` matters only with few rows."""
    signs = np.where(real, 1, -1)
    start = np.append(usual, 0)

    def loss(line: np.ndarray) -> float:
        return np.logaddexp(0, -signs * (logits @ line[:-1] + line[-1])).sum() + ((line - start) ** 2).sum()

    return minimize(loss, start, bounds=[(least_weight, 5)] * len(usual) + [(-10, 10)]).x.round(4).tolist()


@dataclass(frozen=True)
class Tuning(Generic[C]):
    overlap: float
    calibration: C
    thresholds: dict[str, float]
    flag_thresholds: dict[tuple[str, ...], float]  # by the classes that are flagged

    @classmethod
    def of(cls, images: Sequence[HeldOut], assay: Assay, calibrating: Calibrating[C]) -> "Tuning[C]":
        samples = [image.sample for image in images]
        truth = [sample.findings for sample in samples]

        def merit(overlap: float) -> float:
            return sum(figures([image.found[overlap] for image in images], samples, assay).values())

        overlap = max(OVERLAPS, key=merit)
        raw = [image.found[overlap] for image in images]
        true_labels = [_true_labels(*pair, assay.point_radius) for pair in zip(raw, truth, strict=True)]
        calibration = calibrating(raw, np.concatenate(true_labels))
        found = [calibration(findings) for findings in raw]
        thresholds = {
            entry.name: threshold(label, found, truth, entry.max_false_per_field)
            for label, entry in enumerate(assay.classes)
        }
        flags = {tuple(way.flagged): flag_threshold(found, truth, way) for way in _screenings(assay)}
        return cls(overlap, calibration, thresholds, flags)

    def judged(self, image: HeldOut, assay: Assay) -> Judged:
        found = self.calibration(image.found[self.overlap])
        found = decide(found, assay, self.thresholds, self.flag_thresholds.get(tuple(assay.flagged)))
        sample = image.sample
        return Judged.of(found, found[found.counted], sample.findings, assay.point_radius, group=sample.group)


@dataclass(frozen=True)
class Evidence(Generic[C]):
    """The tuning that all held-out images give, and for each image the tuning by which it is scored."""

    assay: Assay
    tuning: Tuning[C]
    scored_by: list[tuple[HeldOut, Tuning[C]]]
    folds: int | None

    @classmethod
    def of(cls, folds: Sequence[Sequence[HeldOut]], assay: Assay, calibrating: Calibrating[C]) -> "Evidence[C]":
        """Each of several folds is scored by what the others give. A lone validation split has to tune itself."""
        tuning = Tuning.of([image for fold in folds for image in fold], assay, calibrating)
        if len(folds) == 1:
            return cls(assay, tuning, [(image, tuning) for image in folds[0]], None)
        scored_by = []
        for fold in folds:
            others = Tuning.of([image for other in folds if other is not fold for image in other], assay, calibrating)
            scored_by += [(image, others) for image in fold]
        return cls(assay, tuning, scored_by, len(folds))

    def for_card(self) -> dict[str, Any]:
        return {
            "thresholds": self.tuning.thresholds,
            "flagging": [self._flagging(way) for way in _screenings(self.assay)],
            "quality": self._quality(),
        }

    def judged(self, assay: Assay) -> list[Judged]:
        return [tuning.judged(image, assay) for image, tuning in self.scored_by]

    @property
    def _resamples(self) -> int:
        """A split that tuned itself gets no intervals, which would hide its bias."""
        return RESAMPLES if self.folds else 0

    def _flagging(self, assay: Assay) -> Flagging:
        fields = self.judged(assay)
        measured = measure_screening(fields, assay, self._resamples)
        return Flagging(
            classes=assay.flagged,
            threshold=self.tuning.flag_thresholds[tuple(assay.flagged)],
            overall=_picked(FlagQuality, measured["overall"]),
            groups={name: _picked(FlagQuality, row) for name, row in measured["groups"].items()},
            sensitivity=_sensitivity(fields, assay),
        )

    def _quality(self) -> ObjectQuality:
        fields = self.judged(self.assay)
        measured = measure(fields, self.assay, self._resamples)
        samples = [image.sample for image, _ in self.scored_by]

        def overall(rows: Sequence[int]) -> dict[str, Any]:
            whole = len(rows) == len(fields)
            return _overall(measured if whole else measure([fields[row] for row in rows], self.assay, RESAMPLES))

        return ObjectQuality(
            split="train and valid" if self.folds else "valid",
            folds=self.folds,
            images=len(self.scored_by),
            any_cell_ap50=measured["any_cell"]["ap50"],
            ap50=measured["overall"]["ap50"],
            classes={name: _picked(ObjectClassQuality, row) for name, row in measured["classes"].items()},
            parts=by_part(samples, overall, _OF_A_PART) if self.folds else {},
        )


def _overall(measured: dict[str, Any]) -> dict[str, Any]:
    """The figures of all classes, with the findings per image that has no label."""
    overall = measured["overall"]
    if not (negatives := measured["negatives"]):
        return overall
    key = "false_positives_per_image"
    intervals = overall["intervals"] | {"false_per_image_without": negatives["intervals"][key]}
    return overall | {"false_per_image_without": negatives[key], "intervals": intervals}


def _picked(kind: type[Q], row: dict[str, Any]) -> Q:
    """Those of the measured figures that the card keeps."""
    intervals = {key: ends for key, ends in row["intervals"].items() if ends and key in kind.model_fields}
    return kind.model_validate({key: row[key] for key in kind.model_fields} | {"intervals": intervals})


def _screenings(assay: Assay) -> list[Assay]:
    """The assay under each grouping that it can flag by."""
    return [assay.screened_by(grouping) for grouping in assay.screening.flag] if assay.screening else []


def _true_labels(found: Findings, truth: Findings, radius: float) -> np.ndarray:
    partners = match(found, found.chance_of(found.classes), truth, radius, np.array([0.5]))[:, 0]
    return np.append(truth.labels, -1)[partners]


def _sensitivity(fields: Sequence[Judged], assay: Assay) -> list[tuple[float, float, float]]:
    """As `Flagging.sensitivity`. Empty without a labelled cell of the last group."""
    last_group = list(assay.flagged_groups.values())[-1]
    chances = []
    in_last_group = []
    for field in fields:
        abnormal = field.truth[field.truth.are(assay.flagged)]
        suspects = as_one(field.found, assay.flagged)
        partners = match_at_half(suspects, as_one(abnormal, assay.flagged), assay.point_radius)
        given = np.zeros(len(abnormal))
        given[partners[partners >= 0]] = suspects.scores[partners >= 0]
        chances.append(given)
        in_last_group.append(abnormal.are(last_group))
    gravest = np.concatenate(in_last_group)
    if not gravest.any():
        return []
    flagged = np.concatenate(chances) >= _FLAG_THRESHOLDS[:, None]
    table = np.column_stack([_FLAG_THRESHOLDS, flagged[:, gravest].mean(axis=1), flagged.mean(axis=1)])
    return [(limit, worst, overall) for limit, worst, overall in table.round(4).tolist()]
