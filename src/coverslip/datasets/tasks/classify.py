"""The labels of a classifier: a class for each image, or for each outlined region."""

from collections.abc import Sequence

from coverslip.core.findings import Findings
from coverslip.datasets.dataset import Dataset, Sample
from coverslip.datasets.regions import by_region
from coverslip.datasets.tasks.base import TaskLabels


class ClassLabels(TaskLabels):
    learns_background = False

    def suits(self, samples: Sequence[Sample]) -> bool:
        return any(sample.label for sample in samples)

    def require_to_score(self, dataset: Dataset) -> None:
        dataset.require_labels()

    def examples(self, samples: Sequence[Sample]) -> list[Sample]:
        return by_region(samples)

    def missing_classes(self, classes: Sequence[str], examples: Sequence[Sample]) -> list[str]:
        present = {example.label for example in examples}
        return [name for name in classes if name not in present]

    def region(self, example: Sample) -> Findings:
        return example.findings
