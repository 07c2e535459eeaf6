"""A recipe that fits its network in one go, outside the training loop."""

from abc import abstractmethod
from typing import Any

from coverslip.core.progress import Progress
from coverslip.training.field_course import FieldCourse
from coverslip.training.recipes.base import Recipe


class Direct(Recipe):
    @abstractmethod
    def learn(self, network: Any, course: FieldCourse, progress: Progress) -> list[dict[str, float]]:
        """Fit `network` in place. Returns the rows of its learning curves, each with an "epoch"."""
