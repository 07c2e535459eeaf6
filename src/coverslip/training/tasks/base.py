"""What training needs to know of a task: its examples, how to follow progress, and how to finish the card."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from coverslip.inference.card import Card
from coverslip.inference.network import Network
from coverslip.inference.profiles import Profile
from coverslip.training.export import Outputs


class Example(Protocol):
    @property
    def pixels(self) -> np.ndarray: ...


class Examples(Protocol):
    """What the training loop needs."""

    @property
    def examples_per_epoch(self) -> float: ...

    def example(self, rng: np.random.Generator) -> Example:
        """A random, augmented training example."""

    def validate(self, network: Network) -> dict[str, float]:
        """Figures on the validation split. Higher is better, unless a figure's name ends in "loss"."""


class TrainingTask(Examples, Protocol):
    @property
    def outputs(self) -> Outputs: ...

    @property
    def side(self) -> int | None:
        """Of the only images that the network takes, if it takes only one size."""

    def examples_for_losses(self) -> Sequence[Example]:
        """Held-out examples without augmentation, for the validation losses. None, if `validate` gives a loss."""

    def probes(self) -> list[np.ndarray]:
        """A few of the network's inputs, to check an export on."""

    def profiles(self, network: Network) -> list[Profile]:
        """What the training fields are like."""

    def card(self, network: Network, common: dict[str, Any]) -> Card:
        """Tune on the validation split, and add the outcome to the keys that every card has."""


@runtime_checkable
class CrossValidated(Protocol):
    """A task that can be trained with `--folds`."""

    def held_out(self, network: Network) -> Sequence[Any]:
        """What the network makes of each of the job's validation images."""

    def tuned_card(self, folds: Sequence[Sequence[Any]], common: dict[str, Any]) -> Card:
        """As `TrainingTask.card`, from what `held_out` gave in each fold."""

    def forget_images(self) -> None:
        """Free the memory of the images that were kept."""
