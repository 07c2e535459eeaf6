"""Refits the typing of cells to a reviewer's corrections, as far as held-out cells bear that out."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.optimize import minimize

from coverslip.core.findings import Findings
from coverslip.core.probability import softmax
from coverslip.inference.microscope import Retyping, chances_of, with_constant

FEWEST_EXAMPLES = 3  # of an outcome. One with fewer is left as it was, so that a class is never lost for being absent.
_PENALTIES = (1, 0.1, 0.01, 0.001)  # on the square of the weights, from the most cautious
_FOLDS = 5
# Corrections are mostly the model's mistakes. The cells that she left alone hold the rest of the typing in place.
_WEIGHT_OF_THE_REST = 0.5  # all of them together, against all examples together
_MOST_OF_THE_REST = 2000

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Examples:
    found: Findings  # as the model scores them, with their embeddings
    answers: np.ndarray  # the reviewer's class for each, or None for "no cell"
    fields: np.ndarray  # the field that each lies in


@dataclass(frozen=True, eq=False)
class Refit:
    retyping: Retyping | None  # None if no refit beats the model as it is
    held_out: Findings  # the examples, each as it is scored by a refit that did not learn from its field


def refit(examples: Examples, rest: Findings) -> Refit:
    """`rest` are the cells of the same cases that have no answer."""
    best = Refit(None, examples.found)
    confirmed = _frequent(examples.answers.tolist())
    unconfirmed = [name for name in _frequent(examples.found.names) if name not in confirmed]
    outcomes = confirmed + unconfirmed
    if len(outcomes) < 2 or not confirmed:
        return best

    def fitted(used: np.ndarray, penalty: float) -> Retyping:
        weights = _weights(examples, used, rest, outcomes, penalty)
        return Retyping(outcomes=outcomes, weights=weights.round(4).tolist(), unconfirmed=unconfirmed)

    rest = rest[:: max(1, len(rest) // _MOST_OF_THE_REST)]
    folds = _folds(examples.fields)
    order = np.argsort(np.argsort(folds, kind="stable"))
    best_penalty = None
    for penalty in _PENALTIES:
        parts = [fitted(folds != fold, penalty)(examples.found[folds == fold]) for fold in np.unique(folds)]
        held_out = Findings.joined(parts)[order]
        if _surprise(held_out, examples.answers) < _surprise(best.held_out, examples.answers):
            best = Refit(None, held_out)
            best_penalty = penalty
    if best_penalty is None:
        return best
    return Refit(fitted(np.ones(len(folds), bool), best_penalty), best.held_out)


def _frequent(outcomes: Iterable[T]) -> list[T]:
    return [outcome for outcome, count in Counter(outcomes).items() if count >= FEWEST_EXAMPLES]


def _folds(fields: np.ndarray) -> np.ndarray:
    """By field, or by cell where all lie in one field."""
    numbers = np.unique(fields, return_inverse=True)[1]
    return (numbers if numbers.any() else np.arange(len(fields))) % _FOLDS


def _surprise(found: Findings, answers: np.ndarray) -> float:
    """The mean log loss."""
    outcomes = [*found.classes, None]
    columns = [outcomes.index(answer) for answer in answers]
    return float(-np.log(chances_of(found, outcomes)[np.arange(len(found)), columns]).mean())


def _weights(
    examples: Examples, used: np.ndarray, rest: Findings, outcomes: list[str | None], penalty: float
) -> np.ndarray:
    """Multinomial logistic regression, with the model's own log chances as an offset."""
    wanted = (examples.answers[used, None] == np.array(outcomes, object)).astype(float)
    unchanged = chances_of(rest, outcomes)
    weight = min(1, _WEIGHT_OF_THE_REST * len(wanted) / max(len(rest), 1))
    targets = np.vstack([wanted, weight * unchanged])
    cells = Findings.joined([examples.found[used], rest])
    assert cells.embeddings is not None
    inputs = with_constant(cells.embeddings)
    offsets = np.log(chances_of(cells, outcomes))

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(len(outcomes), -1)
        chances = softmax(offsets + inputs @ weights.T)
        errors = chances * targets.sum(axis=1, keepdims=True) - targets
        loss = -(targets * np.log(chances + 1e-12)).sum() + penalty / 2 * (weights**2).sum()
        return loss, (errors.T @ inputs + penalty * weights).ravel()

    start = np.zeros(len(outcomes) * inputs.shape[1])
    solved = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 100})
    return solved.x.reshape(len(outcomes), -1)
