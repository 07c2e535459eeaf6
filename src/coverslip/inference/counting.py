"""Which of the objects that a model suspects are counted, and as what."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core.findings import Findings


def decide(
    found: Findings, assay: Assay, thresholds: Mapping[str, float], flag_from: float | None
) -> tuple[Findings, np.ndarray]:
    """The findings with their final classes, and which of them count.

    An object counts from the threshold of its most probable class. But a cell whose scores for the assay's
    flagged classes add up to `flag_from` is flagged, even if it is more probably harmless.
    """
    counts = found.scores >= np.array([thresholds[name] for name in found.classes])[found.labels]
    if flag_from is None:
        return found, counts
    flagged, suspected = found.chance_of(assay.flagged) >= flag_from, as_suspects(found, assay)
    decided = replace(
        found,
        labels=np.where(flagged, suspected.labels, found.labels),
        scores=np.where(flagged, suspected.scores, found.scores),
    )
    return decided, flagged | (counts & ~found.are(assay.flagged))


def as_suspects(found: Findings, assay: Assay) -> Findings:
    """Each finding as the likeliest class of its likeliest flagged group."""
    if found.class_scores is None:
        return found
    members = np.array([np.isin(found.classes, names) for names in assay.flagged_groups.values()])
    allowed = members[(found.class_scores @ members.T).argmax(axis=1)]
    labels = np.where(allowed, found.class_scores, -1).argmax(axis=1)
    return replace(found, labels=labels, scores=found.class_scores[np.arange(len(found)), labels])
