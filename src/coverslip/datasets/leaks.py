"""The one rule for leaks: no model is scored on an image that is linked to one that it learnt from.

Two images are linked if they are of one patient or show one field, directly or through others. Training keeps the
rule by giving up its own images. Only a finished model can force held-out images out. Samples must have been
through the checks.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from coverslip.core.linking import connected
from coverslip.datasets.dataset import Dataset, Problem, Sample


class Exclusion(StrEnum):
    """Why a held-out image is not scored."""

    SEEN = "seen"  # the model learnt from its field, or was tuned on it
    SAME_PATIENT = "same_patient"  # as an image that it has seen
    COPY = "copy"  # of another that is scored


@dataclass(frozen=True)
class Scorable:
    samples: list[Sample]
    excluded: dict[Sample, Exclusion]


def linked_sets(samples: Sequence[Sample]) -> list[list[int]]:
    """The sets of samples that must not be parted, as indices."""
    first: dict[str | int, int] = {}
    pairs = []
    for index, sample in enumerate(samples):
        pairs += [(first.setdefault(key, index), index) for key in (sample.group, sample.picture) if key is not None]
    sets = defaultdict(list)
    for index, leader in enumerate(connected(len(samples), pairs)):
        sets[leader].append(index)
    return list(sets.values())


def linked_to(chosen: Collection[Sample], samples: Sequence[Sample]) -> set[Sample]:
    """Those of `samples` that are among `chosen`, or linked to one of them."""
    chosen = set(chosen)
    sets = [{samples[index] for index in indices} for indices in linked_sets(samples)]
    return {sample for members in sets if members & chosen for sample in members}


def leaking(dataset: Dataset) -> list[Sample]:
    """What training gives up: from valid, what is linked to test, and from train, what is linked to either."""
    with_test = linked_to(dataset.split("test"), dataset.samples)
    with_valid = linked_to(dataset.split("valid"), dataset.samples)
    leaks = with_test.difference(dataset.split("test")) | with_valid.intersection(dataset.split("train"))
    return [sample for sample in dataset.samples if sample in leaks]


def without_leaks(dataset: Dataset) -> Dataset:
    """The test split stays whole. The first of the `problems` says what the others lost."""
    leaks = leaking(dataset)
    if not leaks:
        return dataset
    subject = "It was" if len(leaks) == 1 else f"It and {len(leaks) - 1:,} more were"
    message = f"{subject} left out of training, for sharing a patient or a field with a held-out image."
    left_out = set(leaks)
    samples = [sample for sample in dataset.samples if sample not in left_out]
    return replace(dataset, samples=samples, problems=[Problem(leaks[0].file, message), *dataset.problems])


def scorable(held_out: Sequence[Sample], seen: Collection[Sample], samples: Sequence[Sample]) -> Scorable:
    """Which of `held_out` a model that has `seen` some images may be scored on. Both are among `samples`."""
    seen_pictures = {sample.picture for sample in seen}
    linked = linked_to(seen, samples)
    first_copies: dict[object, Sample] = {}
    excluded = {}
    for sample in held_out:
        if sample.picture in seen_pictures:
            excluded[sample] = Exclusion.SEEN
        elif first_copies.setdefault(sample.fingerprint or sample, sample) is not sample:
            excluded[sample] = Exclusion.COPY
        elif sample in linked:
            excluded[sample] = Exclusion.SAME_PATIENT
    return Scorable([sample for sample in held_out if sample not in excluded], excluded)
