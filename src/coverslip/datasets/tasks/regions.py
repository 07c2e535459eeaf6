"""The labels of a model that maps regions: areas, each with a class."""

from collections.abc import Sequence

from coverslip.core import geometry, outlines
from coverslip.core.errors import CoverslipError
from coverslip.datasets.dataset import Dataset, Sample
from coverslip.datasets.tasks.base import TaskLabels

_WIDE = 0.5  # of the image's side
_RAGGED = 0.85  # of its convex hull. A cell fills more.


class AreaLabels(TaskLabels):
    marks_areas = True
    finest_mpp = 1.0

    def suits(self, samples: Sequence[Sample]) -> bool:
        """Most of what is outlined sprawls over its image, in a shape that no cell has."""
        sprawling = 0.0
        outlined = 0.0
        for sample in samples:
            found = sample.findings
            wide = geometry.sizes(found.boxes).max(axis=1) > _WIDE * min(sample.header.width, sample.header.height)
            for row, outline in enumerate(found.outlines or ()):
                area = outlines.area(outline) if outline else 0
                outlined += area
                if outline and wide[row] and area < _RAGGED * outlines.to_shape(outline).convex_hull.area:
                    sprawling += area
        return sprawling > outlined / 2

    def require_to_score(self, dataset: Dataset) -> None:
        dataset.require_objects()
        if all(sample.findings.is_point.all() for sample in dataset.samples):
            raise CoverslipError(f"{dataset.root} has only points, and this task needs areas. Give masks or polygons.")
