"""What some formats cannot hold, and what they write in its place."""

import numpy as np

from coverslip.core import geometry, outlines
from coverslip.datasets.dataset import Dataset, Sample

_POINT_BOX = 50


def as_boxes(sample: Sample) -> np.ndarray:
    """Every object's box. A point's shrinks near the image's edge, so that its centre stays."""
    found, size = sample.findings, np.array([sample.header.width, sample.header.height])
    room = 2 * np.minimum(found.centers, size - found.centers)
    around_points = geometry.clip(geometry.around(found.centers, room.clip(1, _POINT_BOX)), *size)
    return np.where(found.is_point[:, None], around_points, found.boxes)


def points_lost(dataset: Dataset, format_name: str) -> list[str]:
    points = sum(int(sample.findings.is_point.sum()) for sample in dataset.samples)
    note = f"{format_name} has no points: {points} became boxes of up to {_POINT_BOX} pixels, which is not their size."
    return [note] if points else []


def boxes_lost(dataset: Dataset, format_name: str) -> list[str]:
    differing = sum(
        bool(outline and np.abs(box - outlines.bounds(outline)).max() > 0.5)
        for sample in dataset.samples
        for box, outline in zip(sample.findings.boxes, sample.findings.outlines or (), strict=False)
    )
    note = f"{format_name} has no box beside an outline: {differing} boxes change to fit their outlines."
    return [note] if differing else []
