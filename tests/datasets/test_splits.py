from dataclasses import replace
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coverslip.core.findings import Findings
from coverslip.datasets.dataset import Dataset, Sample
from coverslip.datasets.splits import scorable, with_splits
from coverslip.images.fingerprint import Fingerprint
from coverslip.images.photo import Header

CLASSES = ("common", "rare")


def sample(number, label=0, group=None, picture=None, split=None):
    findings = Findings.labelled(CLASSES, [[0, 0, 9, 9]], [label])
    picture = number if picture is None else picture
    return Sample(Path(), str(number), Header(9, 9), findings, split=split, group=group, picture=picture)


def split(samples, seed=0):
    return with_splits(Dataset(Path(), "test", CLASSES, samples), seed).samples


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 200)), min_size=1, max_size=60), st.integers(0, 99))
def test_no_patient_and_no_picture_is_in_two_splits(rows, seed):
    samples = split([sample(i, group=f"p{group}", picture=picture) for i, (group, picture) in enumerate(rows)], seed)
    assert len({(s.group, s.split) for s in samples}) == len({s.group for s in samples})
    assert len({(s.picture, s.split) for s in samples}) == len({s.picture for s in samples})
    assert "train" in {s.split for s in samples}


@given(st.integers(0, 99))
def test_each_split_gets_its_share_of_a_rare_class(seed):
    samples = split([sample(i, label=int(i < 7)) for i in range(100)], seed)
    shares = [[s.findings.labels[0] for s in samples if s.split == name] for name in ("train", "valid", "test")]
    assert np.allclose([len(share) for share in shares], [70, 15, 15], atol=2)
    assert [sum(share) for share in shares] == [5, 1, 1]


def test_the_seed_decides_the_split():
    samples = [sample(i) for i in range(50)]
    first, again, other = ([s.split for s in split(samples, seed)] for seed in (1, 1, 2))
    assert first == again != other


def test_a_missing_valid_is_taken_from_train_and_never_from_test():
    samples = split([sample(i, split="train" if i < 30 else "test") for i in range(40)])
    assert {s.split for s in samples[:30]} == {"train", "valid"}
    assert {s.split for s in samples[30:]} == {"test"}


def test_copies_and_other_images_of_a_training_patient_are_not_scored():
    held_out = [sample(1, picture=0), sample(2, group="ann"), sample(3, group="bob"), sample(4)]
    held_out[2:] = [replace(copy, fingerprint=Fingerprint("same", None)) for copy in held_out[2:]]
    kept, reasons = scorable(held_out, [sample(0, group="ann")])
    assert ([s.file for s in kept], list(reasons)) == (["3"], ["1", "2", "4"])
