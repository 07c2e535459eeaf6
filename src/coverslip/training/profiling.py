"""Learns what a job's fields are like, so that analysis can leave out those that are not."""

import math
from collections.abc import Callable

import numpy as np

from coverslip.core.progress import silent
from coverslip.datasets.dataset import Sample
from coverslip.files.parallel import each
from coverslip.inference.descriptions import Description
from coverslip.inference.profiles import Profile

_MOST_FIELDS = 300


def profile_of(samples: list[Sample], seen: Callable[[Sample], np.ndarray], field_pixels: float) -> list[Profile]:
    """`seen` gives a field as the model's network will see it. Too few fields give no profile."""
    some = samples[:: math.ceil(len(samples) / _MOST_FIELDS)]
    descriptions = each(lambda sample: Description.by_shared_network(seen(sample), field_pixels), some, "", silent)
    known = [(description, sample.group) for description, sample in zip(descriptions, some, strict=True) if description]
    profile = Profile.of([description for description, _ in known], [group for _, group in known])
    return [profile] if profile else []
