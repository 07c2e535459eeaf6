"""What each task needs of a dataset. A task is a module here, and a line in `TASKS`."""

from collections.abc import Sequence

from coverslip.assays.assay import Task
from coverslip.datasets.dataset import Sample
from coverslip.datasets.tasks.base import TaskLabels
from coverslip.datasets.tasks.classify import ClassLabels
from coverslip.datasets.tasks.detect import ObjectLabels
from coverslip.datasets.tasks.regions import AreaLabels
from coverslip.datasets.tasks.segment import OutlineLabels

TASKS: dict[Task, TaskLabels] = {
    "classify": ClassLabels(),
    "regions": AreaLabels(),
    "segment": OutlineLabels(),
    "detect": ObjectLabels(),
}


def task_suiting(samples: Sequence[Sample]) -> Task:
    """The first task in `TASKS` that these labels suit."""
    return next(name for name, task in TASKS.items() if task.suits(samples))
