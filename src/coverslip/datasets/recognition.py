"""Finds, among a dataset's images, those that a model has already seen."""

from collections.abc import Mapping, Sequence

from coverslip.core.linking import connected
from coverslip.datasets.dataset import Sample
from coverslip.images.fingerprint import Fingerprint, alike, identical

ModelSplit = Mapping[str, Sequence[Fingerprint]]  # as in a model's split.json


def recognised(samples: Sequence[Sample], seen: Sequence[Fingerprint]) -> list[Sample]:
    """The checked samples that are one of `seen`, or a copy of one under any name."""
    if not seen:
        return []
    prints = [*seen, *(sample.fingerprint for sample in samples if sample.fingerprint)]
    leaders = connected(len(prints), [*identical(prints), *alike(prints)])[len(seen) :]
    return [sample for sample, leader in zip(samples, leaders, strict=True) if leader < len(seen)]


def seen_by(model: ModelSplit, samples: Sequence[Sample], scored: str) -> list[Sample]:
    """The samples that would flatter a model on the split `scored`: on valid, those that it was tuned on may stay.

    The very files that its training held out were compared with its images then, and more closely than
    fingerprints allow. They are not suspected again.
    """
    seen = [*model["train"], *model["related"]]
    held_out = [*model["test"]]
    if scored == "valid":
        held_out += model["valid"]
    else:
        seen += model["valid"]
    cleared = {entry.checksum for entry in held_out} - {entry.checksum for entry in seen}
    return recognised([s for s in samples if s.fingerprint and s.fingerprint.checksum not in cleared], seen)
