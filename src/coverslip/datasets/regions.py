"""Labelled regions of images as examples for a classifier."""

from collections.abc import Sequence
from dataclasses import replace

from coverslip.datasets.dataset import Sample


def by_region(samples: Sequence[Sample]) -> list[Sample]:
    """An image with a class stays as it is. Any other becomes one sample for each of its regions, in its split."""
    examples = []
    for sample in samples:
        if sample.label:
            examples.append(sample)
            continue
        for row, name in enumerate(sample.findings.names):
            examples.append(replace(sample, label=name, findings=sample.findings[[row]]))
    return examples


def scale_of(sample: Sample, scale: float | None = None) -> float | None:
    """Regions are outlined in images of any extent, which are taken pixel for pixel."""
    return scale or (1 if len(sample.findings) else None)
