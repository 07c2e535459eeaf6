"""Which of the objects that a model suspects are counted, and as what."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core import geometry
from coverslip.core.findings import Findings

CANDIDATE_SCORE = 0.15
_MOST_SHARED = 0.5  # of the smaller one's box, between two solid objects


def decide(found: Findings, assay: Assay, thresholds: Mapping[str, float], flag_from: float | None) -> Findings:
    """The findings with their final classes, and with which of them are `counted`.

    An object counts from the threshold of its most probable class. But a cell whose scores for the assay's
    flagged classes add up to `flag_from` is flagged, even if it is more probably harmless.
    """
    counts = found.scores >= np.array([thresholds[name] for name in found.classes])[found.labels]
    if flag_from is None:
        return without_parts(replace(found, counted=counts), assay)
    flagged = found.chance_of(assay.flagged) >= flag_from
    suspected = as_suspects(found, assay)
    decided = replace(
        found,
        labels=np.where(flagged, suspected.labels, found.labels),
        scores=np.where(flagged, suspected.scores, found.scores),
        counted=flagged | (counts & ~found.are(assay.flagged)),
    )
    return without_parts(decided, assay)


def without_parts(found: Findings, assay: Assay) -> Findings:
    """A long keratin pearl gets a box for each whorl. The surest counts, and the others are candidates."""
    counted = found.counted.copy()
    for name in (entry.name for entry in assay.classes if entry.solid):
        rows = np.flatnonzero(found.counted & found.are([name]))
        rows = rows[np.argsort(-found.scores[rows], kind="stable")]
        while len(rows):
            surest = found.boxes[rows[:1]]
            others = found.boxes[rows[1:]]
            smaller = np.minimum(geometry.areas(surest), geometry.areas(others))
            is_part = geometry.shared_areas(surest, others)[0] > _MOST_SHARED * smaller
            counted[rows[1:][is_part]] = False
            rows = rows[1:][~is_part]
    return replace(found, counted=counted)


def worth_showing(found: Findings, assay: Assay) -> np.ndarray:
    """Which of the decided objects a field keeps: those that count, and the candidates."""
    shown = found.counted | (found.scores >= CANDIDATE_SCORE)
    if assay.screening:  # the most suspicious are shown however weak they are
        rest = np.flatnonzero(~found.counted)
        most_suspicious = np.argsort(-found.chance_of(assay.flagged)[rest])[: assay.screening.candidates]
        shown[rest[most_suspicious]] = True
    return shown


def as_suspects(found: Findings, assay: Assay) -> Findings:
    """Each finding as the likeliest class of its likeliest flagged group."""
    if found.class_scores is None:
        return found
    members = np.array([np.isin(found.classes, names) for names in assay.flagged_groups.values()])
    allowed = members[(found.class_scores @ members.T).argmax(axis=1)]
    labels = np.where(allowed, found.class_scores, -1).argmax(axis=1)
    return replace(found, labels=labels, scores=found.class_scores[np.arange(len(found)), labels])
