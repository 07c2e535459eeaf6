"""The labels of a model that outlines objects. It can be scored on boxes too."""

from collections.abc import Sequence

from coverslip.datasets.dataset import Dataset, Sample
from coverslip.datasets.tasks.detect import ObjectLabels

_MOSTLY = 0.9


class OutlineLabels(ObjectLabels):
    def suits(self, samples: Sequence[Sample]) -> bool:
        outlined = sum(bool(outline) for sample in samples for outline in sample.findings.outlines or ())
        return outlined > _MOSTLY * sum(len(sample.findings) for sample in samples)

    def require_to_learn(self, dataset: Dataset) -> None:
        dataset.require_outlines()
