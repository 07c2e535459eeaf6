"""Learns what a job's fields are like, so that analysis can leave out those that are not."""

import math
from collections.abc import Callable

import numpy as np

from coverslip.core.progress import silent
from coverslip.datasets.dataset import Sample
from coverslip.files.parallel import each
from coverslip.inference.fitness import Glance, Profile

_MOST_FIELDS = 300


def profile_of(samples: list[Sample], seen: Callable[[Sample], np.ndarray], field_pixels: float) -> list[Profile]:
    """`seen` gives a field as `unfit_because` will be given it. Too few fields give no profile."""
    some = samples[:: math.ceil(len(samples) / _MOST_FIELDS)]
    glances = each(lambda sample: Glance.of(seen(sample), field_pixels), some, "", silent)
    known = [(glance, sample.group) for glance, sample in zip(glances, some, strict=True) if glance]
    profile = Profile.of([glance for glance, _ in known], [group for _, group in known])
    return [profile] if profile else []
