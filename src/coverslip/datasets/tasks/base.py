"""What training and scoring need to know of a task's labels."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from coverslip.core.findings import Findings
from coverslip.datasets.dataset import Dataset, Sample


class TaskLabels(ABC):
    learns_background = True  # from whatever has no label, so a slide must mark where its labels are complete
    marks_areas = False  # whether a label is an area of tissue, whatever lies in it, and not one object
    finest_mpp = 0.0  # microns per pixel. A sharper slide is read at this, so that a window shows enough.

    @abstractmethod
    def suits(self, samples: Sequence[Sample]) -> bool:
        """Whether labels of this kind mean this task, where the user names none."""

    @abstractmethod
    def require_to_score(self, dataset: Dataset) -> None:
        """Refuse a dataset whose labels cannot measure this task's models."""

    def require_to_learn(self, dataset: Dataset) -> None:
        self.require_to_score(dataset)

    def examples(self, samples: Sequence[Sample]) -> list[Sample]:
        """What a network learns from or is scored on, one at a time."""
        return list(samples)

    def missing_classes(self, classes: Sequence[str], examples: Sequence[Sample]) -> list[str]:
        """The classes that training needs in each of its splits, and that these examples lack."""
        return []

    def region(self, example: Sample) -> Findings:
        """The part of its image that an example is about, or no object if it is about all of it."""
        return example.findings[:0]
