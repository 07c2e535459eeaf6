"""Splits that do not leak. Samples must have been through the checks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coverslip.core.errors import CoverslipError
from coverslip.core.linking import connected
from coverslip.datasets.dataset import REVIEWS, SPLITS, Dataset, Sample

_SHARES = {"train": 0.7, "valid": 0.15, "test": 0.15}
_FEWEST_FOR_TEST = 10  # groups. With fewer, none can be spared.
_FEWEST_CASES_FOR_TEST = 5  # of reviews, where a lab must see old against new before it adopts a model


def with_splits(dataset: Dataset, seed: int) -> Dataset:
    """Keep the splits that are given, and make those that training needs.

    Images without a split are shared out, and a missing `valid` is taken from `train`. Each patient and
    each set of copies stays together, and each split gets its share of every class.
    """
    samples = list(dataset.samples)
    given = {sample.split for sample in samples}
    if "train" not in given and None not in given:  # a lone folder that happens to be named test or valid
        samples, given = [replace(sample, split=None) for sample in samples], {None}
    units, fewest = _units(samples), _FEWEST_CASES_FOR_TEST if dataset.format == REVIEWS else _FEWEST_FOR_TEST

    def share_out(origin: str | None, units: list[list[int]]) -> None:
        names = SPLITS if origin is None and len(units) >= fewest else SPLITS[:2]
        shares = np.array([_SHARES[name] for name in names])
        for unit, choice in zip(units, _choices(_loads(dataset, units), shares / shares.sum(), seed), strict=True):
            for i in unit:
                samples[i] = replace(samples[i], split=names[choice])

    free: dict[str | None, list[list[int]]] = {None: [], "train": []}
    for unit in units:
        held = {samples[i].split for i in unit}
        home = next((split for split in SPLITS if split in held), None)
        for i in unit:
            samples[i] = replace(samples[i], split=samples[i].split or home)
        if home is None or (held <= {None, "train"} and "valid" not in given):
            free[home].append(unit)
    for origin, movable in free.items():
        share_out(origin, movable)
    return replace(dataset, samples=samples)


def in_folds(dataset: Dataset, folds: int) -> list[Dataset]:
    """One dataset for each fold, in which that fold is `test`. The dataset's own test split takes no part."""
    pool = replace(dataset, samples=[sample for sample in dataset.samples if sample.split != "test"] or dataset.samples)
    units = _units(pool.samples)
    if len(units) < max(folds, 4):
        raise CoverslipError(f"{dataset.root} has only {len(units)} patients or slides, too few for {folds} folds.")
    chosen = _choices(_loads(pool, units), np.full(folds, 1 / folds), 0)
    fold_of = {i: fold for unit, fold in zip(units, chosen, strict=True) for i in unit}
    return [
        with_splits(
            replace(
                pool,
                samples=[
                    replace(s, split="test" if fold_of[i] == fold else "train") for i, s in enumerate(pool.samples)
                ],
            ),
            0,
        )
        for fold in range(folds)
    ]


def scorable(samples: Sequence[Sample], learnt_from: Sequence[Sample]) -> tuple[list[Sample], dict[str, str]]:
    """Those of `samples` that a model may be scored on, and the reason for each other one, by its file."""
    pictures = {sample.picture for sample in learnt_from}
    groups = {sample.group for sample in learnt_from} - {None}
    kept: dict[object, Sample] = {}
    reasons = {}
    for sample in samples:
        if sample.picture in pictures:
            reasons[sample.file] = "it, or a copy of it, was used in training or tuning"
        elif sample.group in groups:
            reasons[sample.file] = "its patient or slide was used in training"
        elif kept.setdefault(sample.fingerprint or sample, sample) is not sample:
            reasons[sample.file] = f"it is a copy of {kept[sample.fingerprint].file}"
    return list(kept.values()), reasons


def related(samples: Sequence[Sample], learnt_from: Sequence[Sample]) -> list[Sample]:
    """Those of `samples` that share a patient or a field with one of `learnt_from`."""
    shared = {key for sample in learnt_from for key in (sample.group, sample.picture)} - {None}
    return [sample for sample in samples if shared & {sample.group, sample.picture}]


def _units(samples: Sequence[Sample]) -> list[list[int]]:
    """The sets of samples that must not be parted."""
    first: dict[str | int, int] = {}
    pairs = [
        (first.setdefault(key, i), i) for i, s in enumerate(samples) for key in (s.group, s.picture) if key is not None
    ]
    units = defaultdict(list)
    for i, leader in enumerate(connected(len(samples), pairs)):
        units[leader].append(i)
    return list(units.values())


def _loads(dataset: Dataset, units: list[list[int]]) -> np.ndarray:
    return np.array([[len(unit), *dataset.counts([dataset.samples[i] for i in unit]).values()] for unit in units])


def _choices(loads: np.ndarray, shares: np.ndarray, seed: int) -> np.ndarray:
    """Give each row of counts to the split that most lacks what it holds, the rarest holdings first."""
    choices = np.zeros(len(loads), int)
    if len(loads) < 2:
        return choices
    loads = loads / np.maximum(loads.sum(axis=0), 1)
    luck = np.random.default_rng(seed).uniform(0.5, 1, len(loads))
    held = np.zeros((len(shares), loads.shape[1]))
    for row in np.argsort(-loads.max(axis=1) * luck):
        choices[row] = ((held / shares[:, None]) @ loads[row]).argmin()
        held[choices[row]] += loads[row]
    for empty in set(range(len(shares))) - set(choices):
        spare = np.flatnonzero(choices == np.bincount(choices).argmax())
        choices[spare[loads[spare, 0].argmin()]] = empty
    return choices
