"""Ignored places, where a finding that matches no label is neither right nor wrong. It is COCO's rule for crowds."""

from collections.abc import Mapping, Sequence

import numpy as np

from coverslip.core import geometry, outlines
from coverslip.core.findings import Findings, Outline
from coverslip.datasets.dataset import ANY_CLASS, Sample
from coverslip.metrics.matching import match_at_half

NO_PLACES = Findings.labelled([ANY_CLASS])


def share_ignored(found: Findings, name: str, ignored: Findings, radius: float) -> np.ndarray:
    """How much of each finding lies in one place that is ignored for the class `name`.

    All of it does, if its centre is within `radius` of an ignored point.
    """
    places = ignored[np.isin(ignored.names, [name, ANY_CLASS])]
    if not len(places) or not len(found):
        return np.zeros(len(found))
    corners = np.maximum(found.boxes[:, None, :2], places.boxes[:, :2])
    far_corners = np.minimum(found.boxes[:, None, 2:], places.boxes[:, 2:])
    shared = np.maximum(far_corners - corners, 0).prod(axis=2)
    shares = shared / np.maximum(geometry.areas(found.boxes), 1e-12)[:, None]
    for column in range(len(places)):
        if outline := places.outline(column):
            rows = np.flatnonzero(shares[:, column])
            shares[rows, column] = _shares_within(found[rows], outline)
    points = places.is_point
    shares[:, points] = np.linalg.norm(found.centers[:, None] - places.centers[points], axis=2) <= radius
    return shares.max(axis=1)


def are_excused(found: Findings, unmatched: np.ndarray, ignored: Findings, radius: float) -> np.ndarray:
    """Which findings are `unmatched`, and at least half within a place that is ignored for their class."""
    excused = np.zeros(len(found), bool)
    if not len(ignored):
        return excused
    for label in np.unique(found.labels[unmatched]):
        rows = unmatched & (found.labels == label)
        excused[rows] = share_ignored(found[rows], found.classes[label], ignored, radius) >= 0.5
    return excused


def without_excused(found: Findings, sample: Sample, radius: float) -> Findings:
    """The findings that the sample's labels can show to be right or wrong."""
    if not len(sample.ignored):
        return found
    unmatched = match_at_half(found, sample.findings, radius) < 0
    return found[~are_excused(found, unmatched, sample.ignored, radius)]


def renamed_places(ignored: Findings, classes: Sequence[str], names: Mapping[str, str]) -> Findings:
    return ignored.renamed([*classes, ANY_CLASS], {**names, ANY_CLASS: ANY_CLASS})


def _shares_within(found: Findings, outline: Outline) -> np.ndarray:
    import shapely

    shapes = shapely.box(*found.boxes.T)
    for row in range(len(found)):
        if own := found.outline(row):
            shapes[row] = outlines.to_shape(own)
    shared = shapely.area(shapely.intersection(shapes, outlines.to_shape(outline)))
    return shared / np.maximum(shapely.area(shapes), 1e-12)
