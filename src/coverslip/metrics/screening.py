"""What matters of a screening model: how many abnormal cells it flags, and at the price of how many false flags."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.metrics.bootstrap import RESAMPLES, Measures, ratio, with_intervals
from coverslip.metrics.detection import ANY_CELL, Judged, as_one, draws_of, ranking_of
from coverslip.metrics.ignoring import are_excused, renamed_places
from coverslip.metrics.matching import match_at_half


def measure_screening(fields: Sequence[Judged], assay: Assay, resamples: int = RESAMPLES) -> dict[str, Any]:
    """`overall` is of all flagged classes as one, and `groups` of each flagged group.

    A flag is false if it is on no cell labelled as any flagged class. It is charged to the group that it was given.
    """
    assert assay.screening
    radius = assay.point_radius
    sets = [assay.flagged, *assay.flagged_groups.values()]
    rankings = [ranking_of(0, [field.merged(names, radius) for field in fields], radius) for names in sets]
    tallies = np.array([_tallies(field, assay, sets) for field in fields])

    def measures(weights: np.ndarray) -> list[Measures]:
        totals = np.tensordot(weights, tallies, 1)
        return [
            {
                "ap50": ranking.curve(weights).mean(),
                "recall": ratio(flagged, labelled),
                "recall_in_group": ratio(in_group, labelled),
                "false_flags_per_field": false / weights.sum(),
            }
            for ranking, (labelled, flagged, in_group, false) in zip(rankings, totals, strict=True)
        ]

    rows = with_intervals(measures, draws_of(fields, resamples))
    examples = tallies[..., 0].sum(axis=0).tolist()
    overall, *groups = ({"examples": count, **row} for count, row in zip(examples, rows, strict=True))
    return {
        "name": assay.screening.name,
        "overall": overall,
        "groups": dict(zip(assay.flagged_groups, groups, strict=True)),
    }


def _tallies(field: Judged, assay: Assay, sets: Sequence[Sequence[str]]) -> list[tuple[int, ...]]:
    """For each set of classes: its labels, those flagged at all, those flagged within it, and its false flags."""
    radius = assay.point_radius
    flags = field.counted[field.counted.are(assay.flagged)]
    abnormal = field.truth[field.truth.are(assay.flagged)]
    flags_as_one = as_one(replace(flags, class_scores=None), assay.flagged)
    partner = match_at_half(flags_as_one, abnormal, radius)
    ignored = renamed_places(field.ignored, [ANY_CELL], dict.fromkeys(assay.flagged, ANY_CELL))
    excused = are_excused(flags_as_one, partner < 0, ignored, radius)

    true_flags = flags[partner >= 0]
    false_flags = flags[(partner < 0) & ~excused]
    flagged_labels = abnormal[partner[partner >= 0]]
    return [
        (
            abnormal.are(names).sum(),
            flagged_labels.are(names).sum(),
            (flagged_labels.are(names) & true_flags.are(names)).sum(),
            false_flags.are(names).sum(),
        )
        for names in sets
    ]
