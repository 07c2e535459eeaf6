"""What is chosen on the validation split for objects: which weights, how to merge boxes, and what counts."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize

from coverslip.assays.assay import Assay
from coverslip.core.findings import Findings
from coverslip.core.intervals import Z_95
from coverslip.core.progress import silent
from coverslip.datasets.dataset import Sample
from coverslip.files.parallel import each
from coverslip.inference.card import Decoding, Flagging, FlagQuality, ObjectClassQuality, ObjectQuality
from coverslip.inference.counting import decide
from coverslip.inference.detector import Detector, likely, logit
from coverslip.inference.network import Network
from coverslip.metrics.detection import Judged, as_cells, as_one, measure
from coverslip.metrics.ignoring import without_excused
from coverslip.metrics.matching import match, match_at_half
from coverslip.metrics.ranking import Ranking
from coverslip.metrics.screening import measure_screening
from coverslip.training.material import Material

_OVERLAPS = (0.35, 0.45, 0.6)
_ENOUGH = 20  # examples of a class, for a figure of its own to mean something
_LOWEST_THRESHOLD = 0.2  # below this a count could only be made right with findings that are mostly wrong
_LOWEST_FLAG = 0.05
_PRIOR_FIELDS = 20  # with a class in this many fields, its own threshold and the pooled one weigh the same


@dataclass(frozen=True)
class Validation:
    samples: Sequence[Sample]
    material: Material
    assay: Assay
    decoding: Decoding  # before tuning

    @property
    def truth(self) -> list[Findings]:
        return [sample.findings for sample in self.samples]

    def find(self, network: Network) -> list[Findings]:
        detector = Detector(network, self.assay.class_names, self.decoding)
        return [self._found(detector, sample) for sample in self.samples]

    def _found(self, detector: Detector, sample: Sample) -> Findings:
        """What lies in an ignored place bears on no figure, calibration or threshold."""
        return without_excused(detector(self.material.view(sample)), sample, self.assay.point_radius)

    def figures(self, found: Sequence[Findings]) -> dict[str, float]:
        """AP50 for any cell, and its mean over the classes that are common enough to be steady."""
        truth, radius = self.truth, self.assay.point_radius
        examples = np.sum([labels.counts() for labels in truth], axis=0)
        common = np.flatnonzero(examples >= min(_ENOUGH, examples.max()))
        cells = [[as_cells(findings, self.assay) for findings in side] for side in (found, truth)]
        figures = {
            "any cell AP50": float(np.nan_to_num(Ranking.of(0, cells[0], cells[1], radius).ap50())),
            "common classes AP50": float(
                np.mean([Ranking.of(c, found, truth, radius).ap50() for c in map(int, common)])
            ),
        }
        if self.assay.screening:
            flagged = [[as_one(findings, self.assay.flagged) for findings in side] for side in (found, truth)]
            ap50 = Ranking.of(0, flagged[0], flagged[1], radius).ap50()
            figures[f"{self.assay.screening.name} AP50"] = float(np.nan_to_num(ap50))
        return figures

    def tune(self, network: Network) -> dict[str, Any]:
        """The card's `decoding`, `thresholds`, `flagging` and `quality`."""
        network = _remembering(network)

        def find(decoding: Decoding) -> list[Findings]:
            detector = Detector(network, self.assay.class_names, decoding)
            return list(each(lambda sample: self._found(detector, sample), self.samples, "", silent))

        tried = {overlap: find(self.decoding.model_copy(update={"overlap": overlap})) for overlap in _OVERLAPS}
        overlap = max(tried, key=lambda overlap: sum(self.figures(tried[overlap]).values()))
        slope, offset = self._calibration(tried[overlap])
        decoding = self.decoding.model_copy(update={"overlap": overlap, "slope": slope, "offset": offset})

        found = find(decoding)
        thresholds = {
            entry.name: threshold(label, found, self.truth, entry.max_false_per_field)
            for label, entry in enumerate(self.assay.classes)
        }
        screenings = map(self.assay.screened_by, self.assay.screening.flag) if self.assay.screening else []
        flagging = [self._flagging(found, assay, thresholds) for assay in screenings]
        quality = self._quality(self._judged(found, self.assay, thresholds))
        return {"decoding": decoding, "thresholds": thresholds, "flagging": flagging, "quality": quality}

    def _judged(self, found: Sequence[Findings], assay: Assay, thresholds: dict[str, float]) -> list[Judged]:
        flag_from = flag_threshold(found, self.truth, assay) if assay.screening else None
        decided = (decide(findings, assay, thresholds, flag_from) for findings in found)
        return [
            Judged.of(findings, findings[findings.counted], truth, assay.point_radius)
            for findings, truth in zip(decided, self.truth, strict=True)
        ]

    def _flagging(self, found: Sequence[Findings], assay: Assay, thresholds: dict[str, float]) -> Flagging:
        measured = measure_screening(self._judged(found, assay, thresholds), assay, resamples=0)
        overall, *groups = (
            FlagQuality(**{key: row[key] for key in FlagQuality.model_fields})
            for row in (measured["overall"], *measured["groups"].values())
        )
        return Flagging(
            classes=assay.flagged,
            threshold=flag_threshold(found, self.truth, assay),
            overall=overall,
            groups=dict(zip(measured["groups"], groups, strict=True)),
        )

    def _calibration(self, found: Sequence[Findings]) -> tuple[float, float]:
        """Platt's slope and offset, which make a finding's total score its chance of being an object."""
        totals, real = [], []
        for findings, truth in zip(found, self.truth, strict=True):
            assert findings.class_scores is not None
            totals.append(findings.class_scores.sum(axis=1))
            real.append(match(findings, totals[-1], truth, self.assay.point_radius, np.array([0.5]))[:, 0] >= 0)
        logits, signs = logit(np.concatenate(totals)), np.where(np.concatenate(real), 1, -1)

        def loss(line: np.ndarray) -> float:  # the pull toward no change matters only with few findings
            return np.logaddexp(0, -signs * (line[0] * logits + line[1])).sum() + ((line - [1, 0]) ** 2).sum()

        slope, offset = minimize(loss, [1.0, 0.0], bounds=[(0.2, 5), (-10, 10)]).x.round(4)
        return float(slope), float(offset)

    def _quality(self, fields: Sequence[Judged]) -> ObjectQuality:
        measured = measure(fields, self.assay, resamples=0)
        return ObjectQuality(
            split="valid",
            images=len(fields),
            any_cell_ap50=measured["any_cell"]["ap50"],
            ap50=measured["overall"]["ap50"],
            classes={
                name: ObjectClassQuality(**{key: row[key] for key in ObjectClassQuality.model_fields})
                for name, row in measured["classes"].items()
            },
        )


def threshold(label: int, found: Sequence[Findings], truth: Sequence[Findings], max_false: float | None) -> float:
    """The score at which as many of a class are counted as are labelled.

    A few crowded or half-labelled fields can sway that, so it is drawn toward the same score for all classes
    pooled. It is then raised until the fields without that class get at most `max_false` each.
    """
    scores = [findings.scores[findings.labels == label] for findings in found]
    examples = [int(labels.counts()[label]) for labels in truth]
    own = _keeping(np.concatenate(scores), sum(examples))
    pooled = _keeping(np.concatenate([findings.scores for findings in found]), sum(map(len, truth)))
    limit = max(float(np.average([own, pooled], weights=[sum(map(bool, examples)), _PRIOR_FIELDS])), _LOWEST_THRESHOLD)
    clean = [field for field, count in zip(scores, examples, strict=True) if not count]
    if max_false is not None and clean:
        false = np.sort(np.concatenate(clean))[::-1]
        if len(false) > (allowed := int(max_false * len(clean))):
            limit = max(limit, false[allowed] + 0.001)
    return round(float(limit), 4)


def flag_threshold(found: Sequence[Findings], truth: Sequence[Findings], assay: Assay) -> float:
    """The lowest score for a flag at which the 95% interval of the false flags per field stays within the limit."""
    assert assay.screening
    false = []
    for findings, labels in zip(found, truth, strict=True):
        suspects = as_one(findings, assay.flagged)
        false.append(suspects.scores[match_at_half(suspects, as_one(labels, assay.flagged), assay.point_radius) < 0])
    limits = np.arange(_LOWEST_FLAG, 1, 0.005)
    counts = np.array([(scores[:, None] >= limits).sum(axis=0) for scores in false])
    too_many = (
        counts.mean(axis=0) + Z_95 * counts.std(axis=0) / np.sqrt(len(false)) > assay.screening.max_false_per_field
    )
    return round(float(limits[min(np.flatnonzero(too_many).max(initial=-1) + 1, len(limits) - 1)]), 3)


def _remembering(network: Network) -> Network:
    """The same network, run only once on each tile."""
    answers: dict[tuple[bytes, tuple[int, ...]], Sequence[np.ndarray]] = {}

    def run(images: np.ndarray) -> Sequence[np.ndarray]:
        if (key := (hashlib.sha256(images.tobytes()).digest(), images.shape)) not in answers:
            answers[key] = likely(network(images))
        return answers[key]

    return run


def _keeping(scores: np.ndarray, count: int) -> float:
    """A score halfway between the best `count` and the rest."""
    ranked = np.concatenate([[1], np.sort(scores)[::-1], np.zeros(count + 1)])
    return float(ranked[count : count + 2].mean())
