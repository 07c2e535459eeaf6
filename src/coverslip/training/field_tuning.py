"""What is chosen on held-out images for a classifier: its calibration, and the band in which it is uncertain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from coverslip.assays.assay import Assay, Decision
from coverslip.datasets.dataset import Sample
from coverslip.inference.card import Calibration, ClassQuality, FieldQuality
from coverslip.inference.classifier import probabilities
from coverslip.metrics.classification import Classified
from coverslip.training.calibration import calibrate, sure_from
from coverslip.training.parts import RESAMPLES, by_part

_OVERALL = ("auc", "balanced_accuracy", "uncertain")
_OF_A_PART = (*_OVERALL, "sensitivity", "specificity", "called_negative")


@dataclass(frozen=True, eq=False)
class HeldOutField:
    """One image, and the answer of a network that had not learnt from it."""

    sample: Sample
    label: int
    logits: np.ndarray


@dataclass(frozen=True)
class _Tuning:
    calibration: Calibration
    thresholds: dict[str, float]

    @classmethod
    def of(cls, folds: Sequence[Sequence[HeldOutField]], assay: Assay) -> Self:
        logits, truth = _columns([field for fold in folds for field in fold])
        calibration = calibrate(logits, truth)
        chances = probabilities(logits, calibration)
        return cls(calibration, sure_from(chances, assay.class_names, assay.decision or Decision()))

    def classified(self, fields: Sequence[HeldOutField], assay: Assay) -> Classified:
        logits, truth = _columns(fields)
        return Classified.of(assay, probabilities(logits, self.calibration), truth, self.thresholds)


def tuned(folds: Sequence[Sequence[HeldOutField]], assay: Assay) -> dict[str, Any]:
    """Keys of the card. Each of several folds is scored by what the others give. A lone split has to tune itself."""
    scored = []
    for fold in folds:
        others = [other for other in folds if other is not fold] or folds
        scored.append(_Tuning.of(others, assay).classified(fold, assay))
    chances = np.concatenate([part.chances for part in scored])
    truth = np.concatenate([part.truth for part in scored])
    decided = np.concatenate([part.decided for part in scored])
    samples = [field.sample for fold in folds for field in fold]

    def overall(rows: Sequence[int]) -> dict[str, Any]:
        part = Classified(assay, chances[rows], truth[rows], decided[rows])
        return part.report([samples[row].group for row in rows], RESAMPLES)["overall"]

    measured = Classified(assay, chances, truth, decided).report(resamples=0)
    crossed = len(folds) > 1
    quality = FieldQuality(
        split="train and valid" if crossed else "valid",
        folds=len(folds) if crossed else None,
        images=len(samples),
        classes={
            name: ClassQuality(examples=row["examples"], recall=row["sensitivity"], precision=row["precision"])
            for name, row in measured["classes"].items()
        },
        parts=by_part(samples, overall, _OF_A_PART) if crossed else {},
        **{key: measured["overall"][key] for key in _OVERALL},
    )
    tuning = _Tuning.of(folds, assay)
    return {"calibration": tuning.calibration, "thresholds": tuning.thresholds, "quality": quality}


def _columns(fields: Sequence[HeldOutField]) -> tuple[np.ndarray, np.ndarray]:
    return np.array([field.logits for field in fields]), np.array([field.label for field in fields])
