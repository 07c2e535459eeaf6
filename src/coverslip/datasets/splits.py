"""Makes splits that do not leak. Samples must have been through the checks."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from coverslip.core.errors import CoverslipError
from coverslip.datasets.dataset import REVIEWS, SPLITS, Dataset, Sample
from coverslip.datasets.leaks import linked_sets, linked_to

_SHARES = {"train": 0.7, "valid": 0.15, "test": 0.15}
_FEWEST_FOR_TEST = 10  # patients. With fewer, none can be spared.
_FEWEST_CASES_FOR_TEST = 5  # of reviews, where a lab must see old against new before it adopts a model
_FEWEST_FOR_FOLDS = 4


def with_splits(dataset: Dataset, seed: int, learnt: Collection[Sample] = ()) -> Dataset:
    """Keep the splits that are given, and make those that training needs.

    Images without a split are shared out, and a missing `valid` is taken from `train`. Each patient and each set of
    copies stays together, and each split gets its share of every class. What a parent model has `learnt` from
    could not be scored, so it is not held out.
    """
    splits = [sample.split for sample in dataset.samples]
    if "train" not in splits and None not in splits:  # a lone folder that happens to be named test or valid
        splits = [None] * len(splits)
    lacks_valid = "valid" not in splits
    learnt = set(learnt)

    unassigned = []
    in_train = []
    for members in linked_sets(dataset.samples):
        given = {splits[index] for index in members}
        was_learnt = any(dataset.samples[index] in learnt for index in members)
        home = next((name for name in SPLITS if name in given), "train" if was_learnt else None)
        for index in members:
            splits[index] = splits[index] or home
        if home is None:
            unassigned.append(members)
        elif lacks_valid and given <= {None, "train"} and not was_learnt:
            in_train.append(members)

    fewest = _FEWEST_CASES_FOR_TEST if dataset.format == REVIEWS else _FEWEST_FOR_TEST
    for_unassigned = SPLITS if len(unassigned) >= fewest else SPLITS[:2]
    for sets, names in (unassigned, for_unassigned), (in_train, SPLITS[:2]):
        shares = np.array([_SHARES[name] for name in names])
        for index, choice in _shared_out(dataset, sets, shares / shares.sum(), seed).items():
            splits[index] = names[choice]
    return _in_splits(dataset, splits)


def in_folds(dataset: Dataset, folds: int) -> list[Dataset]:
    """One dataset for each fold, in which that fold is `test`.

    The dataset's own test split takes no part, nor does what is linked to it, unless that is all there is.
    """
    reserved = linked_to(dataset.split("test"), dataset.samples)
    pool = replace(dataset, samples=[sample for sample in dataset.samples if sample not in reserved] or dataset.samples)
    sets = linked_sets(pool.samples)
    if len(sets) < max(folds, _FEWEST_FOR_FOLDS):
        raise CoverslipError(f"{dataset.root} has only {len(sets)} patients or slides, too few for {folds} folds.")
    fold_of = _shared_out(pool, sets, np.full(folds, 1 / folds), seed=0)
    datasets = []
    for fold in range(folds):
        splits = ["test" if fold_of[index] == fold else "train" for index in range(len(pool.samples))]
        datasets.append(with_splits(_in_splits(pool, splits), seed=0))
    return datasets


def _in_splits(dataset: Dataset, splits: Sequence[str | None]) -> Dataset:
    samples = [replace(sample, split=split) for sample, split in zip(dataset.samples, splits, strict=True)]
    return replace(dataset, samples=samples)


def _shared_out(dataset: Dataset, sets: list[list[int]], shares: np.ndarray, seed: int) -> dict[int, int]:
    """For the index of each sample in `sets`, that of its share."""
    counts = [[len(members), *dataset.counts([dataset.samples[i] for i in members]).values()] for members in sets]
    choices = _choices(np.array(counts), shares, seed)
    return {index: choice for members, choice in zip(sets, choices, strict=True) for index in members}


def _choices(counts: np.ndarray, shares: np.ndarray, seed: int) -> np.ndarray:
    """Give each row of counts to the split that most lacks what it holds, the rarest holdings first."""
    choices = np.zeros(len(counts), int)
    if len(counts) < 2:
        return choices
    loads = counts / np.maximum(counts.sum(axis=0), 1)
    luck = np.random.default_rng(seed).uniform(0.5, 1, len(loads))
    held = np.zeros((len(shares), loads.shape[1]))
    for row in np.argsort(-loads.max(axis=1) * luck):
        choices[row] = ((held / shares[:, None]) @ loads[row]).argmin()
        held[choices[row]] += loads[row]
    for empty in set(range(len(shares))) - set(choices):
        spare = np.flatnonzero(choices == np.bincount(choices).argmax())
        choices[spare[loads[spare, 0].argmin()]] = empty
    return choices
