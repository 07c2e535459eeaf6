"""How well a map covers the labelled areas: intersection over union, and Dice's coefficient."""

import itertools
from typing import Any

import numpy as np

from coverslip.core import outlines
from coverslip.core.regions import Regions, in_painting_order
from coverslip.datasets.dataset import Sample
from coverslip.metrics.bootstrap import Measures, ratio

BOTH, FOUND, LABELLED = range(3)  # the columns of a table of areas, which has a row for each class


def _labelled_shapes(sample: Sample) -> list[Any]:
    """A shapely geometry for each class."""
    import shapely

    shapes = [shapely.MultiPolygon() for _ in sample.findings.classes]
    areas = in_painting_order(sample.findings)
    for label, run in itertools.groupby(areas, key=lambda area: area[0]):
        painted = shapely.union_all([outlines.to_shape(outline) for _, outline in run])
        shapes = [shape | painted if own == label else shape - painted for own, shape in enumerate(shapes)]
    return shapes


def compared_shapes(regions: Regions, sample: Sample) -> tuple[list[Any], list[Any]]:
    """What was found of each class, and what is labelled. A find in an ignored place is neither right nor wrong."""
    import shapely

    truth = _labelled_shapes(sample)
    ignored = [outlines.to_shape(outline) for _, outline in in_painting_order(sample.ignored)]
    found = [regions.shapes[name] for name in sample.findings.classes]
    if ignored:
        excused = shapely.union_all(ignored) - shapely.union_all(truth)
        found = [shape - excused for shape in found]
    return found, truth


def table_of(found: list[Any], truth: list[Any]) -> np.ndarray:
    return np.array(
        [[(own & labelled).area, own.area, labelled.area] for own, labelled in zip(found, truth, strict=True)]
    )


def largest_part(shape: Any) -> Any:
    """None if it has no area."""
    import shapely

    return max((part for part in shapely.get_parts(shape) if part.area), key=lambda part: part.area, default=None)


def measures(areas: np.ndarray) -> Measures:
    """Of one row of a table, which may be the sum of many images'."""
    both, found, labelled = areas.tolist()
    return {
        "iou": ratio(both, found + labelled - both),
        "dice": ratio(2 * both, found + labelled),
        "recall": ratio(both, labelled),
        "precision": ratio(both, found),
        "area_error": ratio(found - labelled, labelled),
    }


def mean_measures(table: np.ndarray) -> Measures:
    """Over the classes that are labelled."""
    rows = [measures(row) for row in table if row[LABELLED]] or [measures(table.sum(axis=0))]
    return {key: float(np.mean([row[key] for row in rows])) for key in rows[0]}
