"""Finds, among a dataset's images, those that a model has already seen."""

from collections.abc import Sequence

from coverslip.core.linking import connected
from coverslip.datasets.dataset import Sample
from coverslip.images.fingerprint import Fingerprint, alike, identical


def recognised(samples: Sequence[Sample], seen: Sequence[Fingerprint]) -> list[Sample]:
    """The checked samples that are one of `seen`, or a copy of one under any name."""
    if not seen:
        return []
    prints = [*seen, *(sample.fingerprint for sample in samples if sample.fingerprint)]
    leaders = connected(len(prints), [*identical(prints), *alike(prints)])[len(seen) :]
    return [sample for sample, leader in zip(samples, leaders, strict=True) if leader < len(seen)]
