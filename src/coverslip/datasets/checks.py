"""Faults that only show across a dataset: copies, leaks between splits, and classes too rare to judge."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from coverslip.core.errors import UnreadableError
from coverslip.core.progress import Progress, silent
from coverslip.datasets.dataset import SPLITS, Dataset, Problem, Sample
from coverslip.files.output import sha256
from coverslip.files.parallel import each
from coverslip.images.fingerprint import THUMBNAIL_PIXELS
from coverslip.images.photo import read_photo
from coverslip.images.repeats import Likeness, same_fields

FEWEST_EXAMPLES = 10
FEWEST_IMAGES = 4
_MANY_IMAGES = 20  # in a smaller split every class sits in few images


def checked(dataset: Dataset, progress: Progress = silent) -> Dataset:
    """Decode every image. The result has more `problems`, and samples with `fingerprint` and `picture`."""
    samples = []
    likenesses = []
    problems = list(dataset.problems)
    for outcome in each(_fingerprinted, dataset.samples, "Checking images", progress):
        if isinstance(outcome, Problem):
            problems.append(outcome)
        else:
            samples.append(outcome[0])
            likenesses.append(outcome[1])
    pictures = same_fields(likenesses)
    dataset = replace(dataset, samples=[replace(s, picture=p) for s, p in zip(samples, pictures, strict=True)])
    return replace(dataset, problems=[*problems, *_copies(dataset), *_shared_groups(dataset), *_rare(dataset)])


def _fingerprinted(sample: Sample) -> tuple[Sample, Likeness] | Problem:
    def read(enough_pixels: float) -> np.ndarray:
        return read_photo(sample.path, sample.header, enough_pixels).pixels

    try:
        pixels = read(THUMBNAIL_PIXELS)
    except UnreadableError as error:
        return Problem.unreadable(sample.file, error)
    is_a_part = sample.header.window or sample.header.page
    checksum = hashlib.sha256(pixels.tobytes()).hexdigest() if is_a_part else sha256(sample.path)
    likeness = Likeness.of(checksum, pixels, read)
    return replace(sample, fingerprint=likeness.fingerprint), likeness


def _copies(dataset: Dataset) -> Iterator[Problem]:
    for index, sample in enumerate(dataset.samples):
        if sample.picture is None or sample.picture == index:
            continue
        first = dataset.samples[sample.picture]
        identical = first.fingerprint == sample.fingerprint
        kind = "duplicate" if identical else "near-duplicate (saved or shot again, flipped or turned)"
        message = f"It is a {kind} of {first.file}."
        if first.file == sample.file:
            message = "It is listed more than once."
        if first.label != sample.label:
            message += f' One image is under two labels, "{first.label}" and "{sample.label}".'
        elif identical and (first.findings.counts() != sample.findings.counts()).any():
            message += " One image has two different sets of labels."
        if first.split != sample.split:
            message += f" That is a leak between the splits {first.split or 'none'} and {sample.split or 'none'}."
        yield Problem(sample.file, message)


def _shared_groups(dataset: Dataset) -> Iterator[Problem]:
    seen: dict[str, dict[str, Sample]] = defaultdict(dict)
    for sample in dataset.samples:
        if sample.group and sample.split:
            seen[sample.group].setdefault(sample.split, sample)
    for group, by_split in seen.items():
        first, *later = (by_split[split] for split in SPLITS if split in by_split)
        for sample in later:
            yield Problem(
                sample.file, f'Its group "{group}" is also in {first.split} ({first.file}): a leak into {sample.split}.'
            )


def _rare(dataset: Dataset) -> Iterator[Problem]:
    split = next((name for name in ("test", "valid") if dataset.split(name)), None)
    judged = dataset.split(split) if split else dataset.samples
    where = f"the {split} split" if split else "the dataset"
    images = sum((sample.findings.counts() > 0 for sample in judged), np.zeros(len(dataset.classes), int))
    for (name, count), spread in zip(dataset.counts(judged).items(), images, strict=True):
        file = dataset.named_in.get(name, ".")
        if count < FEWEST_EXAMPLES:
            yield Problem(file, f'The class "{name}" is too rare to judge: {where} has {count} of it.')
        elif 0 < spread < FEWEST_IMAGES and len(judged) >= _MANY_IMAGES:
            yield Problem(
                file, f'The class "{name}" is too rare to judge: {where} has it in only {spread} of its images.'
            )
