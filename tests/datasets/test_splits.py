from dataclasses import replace
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coverslip.core.findings import Findings
from coverslip.datasets.dataset import Dataset, Sample
from coverslip.datasets.leaks import Exclusion, scorable, without_leaks
from coverslip.datasets.splits import in_folds, with_splits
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


def files(samples):
    return [sample.file for sample in samples]


def test_copies_and_other_images_of_a_training_patient_are_not_scored():
    learnt = sample(0, group="ann")
    twins = [replace(sample(number), fingerprint=Fingerprint("same", None)) for number in (3, 4)]
    held_out = [sample(1, picture=0), sample(2, group="ann"), *twins]
    chosen = scorable(held_out, [learnt], [learnt, *held_out])
    assert files(chosen.samples) == ["3"]
    assert list(chosen.excluded.values()) == [Exclusion.SEEN, Exclusion.SAME_PATIENT, Exclusion.COPY]


def test_a_leak_costs_training_its_images_and_the_test_split_none():
    samples = [
        sample(0, group="ann", split="train"),
        sample(1, group="bob", picture=6, split="train"),  # a copy of a test image
        sample(2, group="bob", split="train"),  # so this is of the same patient as that one
        sample(3, group="cy", split="train"),
        sample(4, group="cy", split="valid"),
        sample(5, group="di", split="valid"),
        sample(6, group="eve", split="test"),
        sample(7, group="di", split="test"),
    ]
    clean = without_leaks(Dataset(Path(), "test", CLASSES, samples))
    assert files(clean.samples) == ["0", "4", "6", "7"]
    assert clean.problems[0].message.startswith("It and 3 more were left out of training")


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 60), st.sampled_from(["train", "valid", "test"]))))
def test_whatever_training_keeps_lets_the_whole_test_split_be_scored(rows):
    samples = [sample(i, 0, f"p{group}", picture, split) for i, (group, picture, split) in enumerate(rows)]
    dataset = Dataset(Path(), "test", CLASSES, samples)
    clean = without_leaks(dataset)
    seen = clean.split("train") + clean.split("valid")
    assert scorable(dataset.split("test"), seen, samples).samples == dataset.split("test")


def test_what_a_parent_model_learnt_from_is_not_held_out():
    samples = [sample(i, group=f"p{i // 2}") for i in range(40)]
    splits = with_splits(Dataset(Path(), "test", CLASSES, samples), 0, learnt=samples[:20:2]).samples
    assert {s.split for s in splits[:20]} == {"train"}
    assert {s.split for s in splits[20:]} == {"train", "valid", "test"}


def test_folds_leave_out_the_patients_of_the_test_split():
    samples = [sample(i, group=f"p{i % 8}", split="train" if i < 8 else "test") for i in range(9)]
    for fold in in_folds(Dataset(Path(), "test", CLASSES, samples), 2):
        assert files(fold.samples) == list("1234567")
