"""The labels of a model that finds objects: boxes, points, or outlines taken as their boxes."""

from collections.abc import Sequence

from coverslip.datasets.dataset import Dataset, Sample
from coverslip.datasets.tasks.base import TaskLabels


class ObjectLabels(TaskLabels):
    def suits(self, samples: Sequence[Sample]) -> bool:
        return not any(sample.label for sample in samples)

    def require_to_score(self, dataset: Dataset) -> None:
        dataset.require_objects()
