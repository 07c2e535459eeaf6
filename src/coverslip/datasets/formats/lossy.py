"""What some formats cannot hold, and what they write in its place."""

import numpy as np

from coverslip.core import geometry, outlines
from coverslip.core.findings import Findings
from coverslip.datasets.dataset import Dataset
from coverslip.images.photo import Header

_POINT_BOX = 50
_LEAST_SIDE = 2  # pixels. A thinner box would be read as a stray click.


def as_boxes(findings: Findings, header: Header) -> np.ndarray:
    """Every object's box. A point's shrinks near the image's edge, so that its centre stays."""
    size = np.array([header.width, header.height])
    room = 2 * np.minimum(findings.centers, size - findings.centers)
    around_points = geometry.clip(geometry.around(findings.centers, room.clip(_LEAST_SIDE, _POINT_BOX)), *size)
    return np.where(findings.is_point[:, None], around_points, findings.boxes)


def loss(count: int, sentence: str) -> list[str]:
    return [sentence] if count else []


def points_lost(dataset: Dataset, format_name: str) -> list[str]:
    count = sum(int(sample.findings.is_point.sum()) for sample in dataset.samples)
    return loss(
        count,
        f"{format_name} has no points: {count} became boxes of up to {_POINT_BOX} pixels, which is not their size.",
    )


def outlines_lost(dataset: Dataset, format_name: str) -> list[str]:
    shapes = (found.outlines or () for sample in dataset.samples for found in (sample.findings, sample.ignored))
    count = sum(bool(outline) for own in shapes for outline in own)
    return loss(count, f"{format_name} has no outlines: {count} labels keep only their box.")


def boxes_lost(dataset: Dataset, format_name: str) -> list[str]:
    count = sum(
        bool(outline and np.abs(box - outlines.bounds(outline)).max() > 0.5)
        for sample in dataset.samples
        for box, outline in zip(sample.findings.boxes, sample.findings.outlines or (), strict=False)
    )
    return loss(count, f"{format_name} has no box beside an outline: {count} boxes change to fit their outlines.")
