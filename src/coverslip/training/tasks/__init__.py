"""What training does for each task. A task is a module here, and a line in `TASKS`."""

from collections.abc import Callable
from typing import Any

from coverslip.training.job import Job
from coverslip.training.tasks.base import TrainingTask
from coverslip.training.tasks.classify import ClassifyTask
from coverslip.training.tasks.detect import DetectTask
from coverslip.training.tasks.regions import RegionTask
from coverslip.training.tasks.segment import SegmentTask

# Each is made from a job, and a recipe for that task.
TASKS: dict[str, Callable[[Job, Any], TrainingTask]] = {
    "detect": DetectTask,
    "segment": SegmentTask,
    "classify": ClassifyTask,
    "regions": RegionTask,
}
