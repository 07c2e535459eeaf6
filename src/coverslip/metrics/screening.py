"""What matters of a screening model: how many abnormal cells it flags, and at the price of how many false flags."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.metrics.bootstrap import RESAMPLES, Measures, draws, ratio, with_intervals
from coverslip.metrics.detection import Judged, as_one
from coverslip.metrics.ranking import Ranking


def measure_screening(fields: Sequence[Judged], assay: Assay, resamples: int = RESAMPLES) -> dict[str, Any]:
    """`overall` is of all flagged classes as one, and `groups` of each flagged group.

    A flag is false if it is on no cell labelled as any flagged class. It is charged to the group that it was given.
    """
    assert assay.screening
    sets = [assay.flagged, *assay.flagged_groups.values()]
    rankings = [
        Ranking.of(
            0, [as_one(f.found, names) for f in fields], [as_one(f.truth, names) for f in fields], assay.point_radius
        )
        for names in sets
    ]
    tallies = np.array([_tallies(field, assay, sets) for field in fields])

    def measures(weights: np.ndarray) -> list[Measures]:
        return [
            {
                "ap50": ranking.curve(weights).mean(),
                "recall": ratio(flagged, labelled),
                "recall_in_group": ratio(in_group, labelled),
                "false_flags_per_field": false / weights.sum(),
            }
            for ranking, (labelled, flagged, in_group, false) in zip(
                rankings, np.tensordot(weights, tallies, 1), strict=True
            )
        ]

    rows = with_intervals(measures, draws([None] * len(fields), resamples))
    overall, *groups = ({"examples": int(n)} | row for n, row in zip(tallies[..., 0].sum(axis=0), rows, strict=True))
    return {
        "name": assay.screening.name,
        "overall": overall,
        "groups": dict(zip(assay.flagged_groups, groups, strict=True)),
    }


def _tallies(field: Judged, assay: Assay, sets: Sequence[Sequence[str]]) -> list[tuple[int, ...]]:
    flags, abnormal = (findings[findings.are(assay.flagged)] for findings in (field.counted, field.truth))
    partner = field.merged(assay.flagged, assay.point_radius).partner
    hit, on = flags[partner >= 0], abnormal[partner[partner >= 0]]
    return [
        (
            abnormal.are(names).sum(),
            on.are(names).sum(),
            (on.are(names) & hit.are(names)).sum(),
            flags[partner < 0].are(names).sum(),
        )
        for names in sets
    ]
