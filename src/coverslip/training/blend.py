"""Weighs a finder's opinion of a cell against its typer's, in a way that folds into one linear layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from coverslip.core.findings import Findings
from coverslip.inference.typer import Head
from coverslip.training.tuning import logistic_fit

OPINIONS = "opinions"  # in `Findings.data`: (n, 2, classes + 1), the typer's logits and the finder's
_ENOUGH = 100  # labelled cells of a class, for its count to be balanced
_MOST_SHIFT = 1.5  # of a logit
_BALANCING_ROUNDS = 40
_EVEN = np.array([0.5, 0.5])


@dataclass(frozen=True, eq=False)
class Blend:
    weights: np.ndarray  # (2, classes + 1): of the typer's logits and of the finder's
    offsets: np.ndarray  # (classes + 1,)

    @classmethod
    def of(cls, found: Sequence[Findings], true_labels: np.ndarray) -> Self:
        opinions = np.concatenate([findings.data[OPINIONS] for findings in found])
        real = true_labels >= 0
        *presence_weights, presence_offset = logistic_fit(opinions[..., -1], real, _EVEN)
        class_weights, class_offsets = _class_fit(opinions[real, :, :-1], true_labels[real])
        weights = np.column_stack([*[class_weights] * len(class_offsets), presence_weights])
        return cls(weights, np.append(class_offsets, presence_offset))

    @classmethod
    def for_counting(cls, found: Sequence[Findings], true_labels: np.ndarray) -> Self:
        """A cell counts as its likeliest class, which starves a rarer class that resembles a common one.

        So the offsets are moved until each class wins as many of the labelled cells as it has.
        """
        blend = cls.of(found, true_labels)
        real = true_labels >= 0
        opinions = np.concatenate([findings.data[OPINIONS] for findings in found])[real]
        logits = ((opinions * blend.weights).sum(axis=1) + blend.offsets)[:, :-1]
        classes = logits.shape[1]
        labelled = np.bincount(true_labels[real], minlength=classes)
        common = labelled >= _ENOUGH
        shifts = np.zeros(classes)
        for _ in range(_BALANCING_ROUNDS if common.sum() > 1 else 0):
            won = np.bincount((logits + shifts).argmax(axis=1), minlength=classes)
            shifts += 0.5 * common * np.log((labelled + 1) / (won + 1))
            shifts = (shifts - common * shifts[labelled.argmax()]).clip(-_MOST_SHIFT, _MOST_SHIFT)
        return cls(blend.weights, blend.offsets + np.append(shifts, 0))

    @classmethod
    def even(cls, classes: int) -> Self:
        return cls(np.full((2, classes + 1), 0.5), np.zeros(classes + 1))

    def __call__(self, found: Findings) -> Findings:
        answers = len(self.offsets)
        head = self.head(Head(np.eye(answers), np.zeros(answers)))
        return found.rescored(head.scores(found.data[OPINIONS].reshape(-1, 2 * answers)))

    def head(self, typer: Head) -> Head:
        """For whole embeddings, from the typer's own last layer."""
        of_typer, of_finder = self.weights
        weights = np.hstack([of_typer[:, None] * typer.weights, np.diag(of_finder)])
        return Head(weights, of_typer * typer.bias + self.offsets)


def with_opinions(found: Findings, typer: Head) -> Findings:
    """With `OPINIONS`, which unlike embeddings mean the same in every fold."""
    assert found.embeddings is not None
    features, finder = np.split(found.embeddings, [typer.weights.shape[1]], axis=1)
    return found.with_data(**{OPINIONS: np.stack([typer.logits(features), finder], axis=1)})


def _class_fit(logits: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two weights and the offsets that make the labels most probable. Training favoured the rare classes."""
    classes = logits.shape[2]
    start = np.append(_EVEN, np.zeros(classes))
    wanted = np.eye(classes)[labels]

    def loss_and_gradient(line: np.ndarray) -> tuple[float, np.ndarray]:
        chances = log_softmax(np.einsum("noc,o->nc", logits, line[:2]) + line[2:], axis=1)
        errors = np.exp(chances) - wanted
        gradient = np.append(np.einsum("noc,nc->o", logits, errors), errors.sum(axis=0))
        return -(chances * wanted).sum() + ((line - start) ** 2).sum(), gradient + 2 * (line - start)

    line = minimize(loss_and_gradient, start, jac=True, bounds=[(0, 5)] * 2 + [(None, None)] * classes).x
    return line[:2], line[2:]
