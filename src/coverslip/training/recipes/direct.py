"""A recipe that fits its network in one go, outside the training loop."""

from abc import abstractmethod
from typing import Any

from coverslip.core.progress import Progress
from coverslip.training.recipes.base import Recipe


class Direct(Recipe):
    @abstractmethod
    def learn(self, network: Any, task: Any, progress: Progress) -> list[dict[str, float]]:
        """Fit `network` in place. Returns the rows of its learning curves, each with an "epoch"."""
