"""The scores from which a finding counts, and from which a cell is flagged."""

from collections.abc import Sequence

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core.findings import Findings
from coverslip.core.intervals import Z_95
from coverslip.metrics.detection import as_one
from coverslip.metrics.matching import match_at_half

_LOWEST_THRESHOLD = 0.2  # below this a count could only be made right with findings that are mostly wrong
_LOWEST_FLAG = 0.05
_PRIOR_FIELDS = 20  # with a class in this many fields, its own threshold and the pooled one weigh the same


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


def _keeping(scores: np.ndarray, count: int) -> float:
    """A score halfway between the best `count` and the rest."""
    ranked = np.concatenate([[1], np.sort(scores)[::-1], np.zeros(count + 1)])
    return float(ranked[count : count + 2].mean())
