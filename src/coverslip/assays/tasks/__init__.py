"""The rules of each task. A new one is a file in this folder, and a line here."""

from coverslip.assays.assay import Assay
from coverslip.assays.tasks.base import AssayTask
from coverslip.assays.tasks.classify import Classify
from coverslip.assays.tasks.detect import Detect
from coverslip.assays.tasks.regions import Map
from coverslip.assays.tasks.segment import Segment

TASKS: dict[str, AssayTask] = {
    "detect": Detect(),
    "segment": Segment(),
    "classify": Classify(),
    "regions": Map(),
}


def task_of(assay: Assay) -> AssayTask:
    return TASKS[assay.task]


def check_task(assay: Assay) -> None:
    """Raise a ValueError that starts with the key at fault, unless the assay suits its task."""
    task = task_of(assay)
    for other in TASKS.values():
        for key in other.sections:
            if key not in task.sections and getattr(assay, key):
                raise ValueError(f'{key}: does not apply to the task "{assay.task}"')
    task.check(assay)
