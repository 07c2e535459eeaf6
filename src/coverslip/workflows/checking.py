"""`check`: what a dataset holds, and what is wrong with it."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.assays.storage import load_assay
from coverslip.core import geometry
from coverslip.core.progress import Progress, silent
from coverslip.datasets.checks import checked
from coverslip.datasets.dataset import SPLITS, Dataset, Problem
from coverslip.datasets.reading import read_dataset
from coverslip.report.study.check import in_notebook, write_check


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    dataset: Dataset

    def __repr__(self) -> str:
        return f"Check({self.dataset.in_brief()})"

    def _repr_html_(self) -> str:
        return in_notebook(self.dataset, self.to_json())

    @property
    def problems(self) -> list[Problem]:
        return self.dataset.problems

    def to_json(self) -> dict[str, Any]:
        """`objects` and `classes` count the labels as the files give them, with those that were `left_out`."""
        dataset = self.dataset
        usable = sum(len(sample.findings) for sample in dataset.samples)
        splits = {name or "none": members for name in (*SPLITS, None) if (members := dataset.split(name))}
        return {
            "format": dataset.format,
            "images": len(dataset.samples),
            "objects": usable + dataset.left_out.total(),
            "left_out": dataset.left_out.total(),
            "ignored": sum(len(sample.ignored) for sample in dataset.samples),
            "classes": {name: count + dataset.left_out[name] for name, count in dataset.counts().items()},
            "splits": {name: {"images": len(s), "classes": dataset.counts(s)} for name, s in splits.items()},
            "groups": len({sample.group for sample in dataset.samples} - {None}),
            "image_sizes": dict(Counter(f"{s.header.width}×{s.header.height}" for s in dataset.samples).most_common(5)),
            "object_sizes": _object_sizes(dataset),
            "problems": [problem.to_json() for problem in dataset.problems],
        }

    def save(self, out: str | Path) -> Path:
        """Write `check.html`, with the contact sheet, to the folder `out`. Returns its path."""
        return write_check(self.dataset, self.to_json(), Path(out))


def check(
    dataset: str | Path,
    *,
    assay: Assay | str | Path | None = None,
    format: str | None = None,
    progress: Progress = silent,
) -> Check:
    """Read a dataset, decode every image, and look for what would mislead training or a measurement.

    Args:
        dataset: The folder of images and labels.
        assay: Count in this assay's classes, through its aliases.
        format: The label format, where the folder holds several; or `classes:COLUMN` for a table's column.
        progress: Is called with a stage, the share of it that is done, and a remark.

    Example:
        for problem in coverslip.check("smears").problems:
            print(problem.file, problem.message)
    """
    rules = None if assay is None else load_assay(assay)
    read = read_dataset(dataset, format, rules)
    return Check(checked(read.under(rules) if rules else read, progress))


def _object_sizes(dataset: Dataset) -> dict[str, dict[str, float]]:
    """Per class, the side of a square with the box's area."""
    sides = np.sqrt(np.concatenate([[], *(geometry.areas(sample.findings.boxes) for sample in dataset.samples)]))
    labels = np.concatenate([[], *(sample.findings.labels for sample in dataset.samples)])
    return {
        name: dict(zip(("min", "median", "max"), np.percentile(own, [0, 50, 100]).round(1).tolist(), strict=True))
        for label, name in enumerate(dataset.classes)
        if len(own := sides[(labels == label) & (sides > 0)])
    }
