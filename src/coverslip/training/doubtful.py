"""Teaches the ignored places that look like objects as doubtful objects.

Where objects are few and labellers doubted many more, those show a network the look and the outline of an object.
They are taught with a score under 1, so that they rank below the sure ones. They bear on no measured figure.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coverslip.core import geometry
from coverslip.core.findings import Findings
from coverslip.datasets.dataset import Sample

_USUAL = 90  # percent of the labels are no larger, and no more elongated, than a place may be
_CLEAR = 0.1  # the most that a place may overlap a label, as IoU


def with_doubtful(
    samples: Sequence[Sample], labels: Sequence[Findings], zooms: Sequence[float], score: float
) -> list[Findings]:
    """`labels` has each sample's, and `zooms` bring all samples to one scale."""
    if not score:
        return list(labels)
    sizes = np.concatenate([geometry.sizes(found.boxes) * zoom for found, zoom in zip(labels, zooms, strict=True)])
    longest = np.percentile(sizes.max(axis=1), _USUAL)
    narrowest = np.percentile(sizes.min(axis=1) / sizes.max(axis=1), 100 - _USUAL)
    taught = []
    for sample, found, zoom in zip(samples, labels, zooms, strict=True):
        places = sample.ignored[sample.ignored.are(found.classes) & ~sample.ignored.is_point]
        short, long = np.sort(geometry.sizes(places.boxes) * zoom).T
        apart = (geometry.iou(places.boxes, found.boxes) < _CLEAR).all(axis=1)
        places = places[apart & (long <= longest) & (short >= narrowest * long)]
        doubtful = Findings.labelled(found.classes, places.boxes, [found.classes.index(name) for name in places.names])
        taught.append(Findings.joined([found, replace(doubtful, scores=np.full(len(doubtful), score))]))
    return taught
