"""Everything that is chosen on the validation split: which weights, how to merge boxes, and what counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from coverslip.assays.assay import Assay
from coverslip.core.findings import Findings
from coverslip.datasets.dataset import Sample
from coverslip.inference.card import ClassQuality, Decoding, Quality
from coverslip.inference.detector import Detector, Network, logit
from coverslip.metrics.detection import Judged, as_cells, measure
from coverslip.metrics.matching import match
from coverslip.metrics.ranking import Ranking
from coverslip.training.material import Material

_OVERLAPS = (0.35, 0.45, 0.6)
_ENOUGH = 20  # examples of a class, for a figure of its own to mean something
_LOWEST_THRESHOLD = 0.2  # below this a count could only be made right with findings that are mostly wrong
_PRIOR_FIELDS = 20  # with a class in this many fields, its own threshold and the pooled one weigh the same


@dataclass(frozen=True)
class Validation:
    samples: Sequence[Sample]
    material: Material
    assay: Assay

    @property
    def truth(self) -> list[Findings]:
        return [sample.findings for sample in self.samples]

    def find(self, network: Network, decoding: Decoding | None = None) -> list[Findings]:
        decoding = decoding or Decoding(largest_object=self.material.largest_object)
        detector = Detector(network, self.assay.class_names, decoding)
        return [detector(self.material.view(sample)) for sample in self.samples]

    def figures(self, found: Sequence[Findings]) -> dict[str, float]:
        """AP50 for any cell, and its mean over the classes that are common enough to be steady."""
        truth, radius = self.truth, self.assay.point_radius
        examples = np.sum([labels.counts() for labels in truth], axis=0)
        common = np.flatnonzero(examples >= min(_ENOUGH, examples.max()))
        cells = [[as_cells(findings, self.assay) for findings in side] for side in (found, truth)]
        return {
            "any cell AP50": float(np.nan_to_num(Ranking.of(0, cells[0], cells[1], radius).ap50())),
            "common classes AP50": float(
                np.mean([Ranking.of(c, found, truth, radius).ap50() for c in map(int, common)])
            ),
        }

    def tune(self, network: Network) -> tuple[Decoding, dict[str, float], Quality]:
        largest = self.material.largest_object
        tried = {
            overlap: self.find(network, Decoding(overlap=overlap, largest_object=largest)) for overlap in _OVERLAPS
        }
        overlap = max(tried, key=lambda overlap: sum(self.figures(tried[overlap]).values()))
        slope, offset = self._calibration(tried[overlap])
        decoding = Decoding(overlap=overlap, largest_object=largest, slope=slope, offset=offset)

        found = self.find(network, decoding)
        limits = np.array(
            [threshold(c, found, self.truth, entry.max_false_per_field) for c, entry in enumerate(self.assay.classes)]
        )
        fields = [
            Judged.of(findings, findings[findings.scores >= limits[findings.labels]], truth, self.assay.point_radius)
            for findings, truth in zip(found, self.truth, strict=True)
        ]
        return (decoding, dict(zip(self.assay.class_names, limits.tolist(), strict=True)), self._quality(fields))

    def _calibration(self, found: Sequence[Findings]) -> tuple[float, float]:
        """Platt's slope and offset, which make a finding's total score its chance of being an object."""
        totals, real = [], []
        for findings, truth in zip(found, self.truth, strict=True):
            assert findings.class_scores is not None
            totals.append(findings.class_scores.sum(axis=1))
            real.append(match(findings.boxes, totals[-1], truth, self.assay.point_radius, np.array([0.5]))[:, 0] >= 0)
        logits, signs = logit(np.concatenate(totals)), np.where(np.concatenate(real), 1, -1)

        def loss(line: np.ndarray) -> float:  # the pull toward no change matters only with few findings
            return np.logaddexp(0, -signs * (line[0] * logits + line[1])).sum() + ((line - [1, 0]) ** 2).sum()

        slope, offset = minimize(loss, [1.0, 0.0], bounds=[(0.2, 5), (-10, 10)]).x.round(4)
        return float(slope), float(offset)

    def _quality(self, fields: Sequence[Judged]) -> Quality:
        measured = measure(fields, self.assay, resamples=0)
        return Quality(
            split="valid",
            images=len(fields),
            any_cell_ap50=measured["any_cell"]["ap50"],
            ap50=measured["overall"]["ap50"],
            classes={
                name: ClassQuality(**{key: row[key] for key in ClassQuality.model_fields})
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


def _keeping(scores: np.ndarray, count: int) -> float:
    """A score halfway between the best `count` and the rest."""
    ranked = np.concatenate([[1], np.sort(scores)[::-1], np.zeros(count + 1)])
    return float(ranked[count : count + 2].mean())
