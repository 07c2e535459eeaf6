"""How each task is scored. A task is a module here, and a line in `TASKS`."""

from coverslip.metrics.tasks.base import Scores
from coverslip.metrics.tasks.classify import ClassScores
from coverslip.metrics.tasks.detect import ObjectScores
from coverslip.metrics.tasks.regions import RegionScores

TASKS: dict[str, type[Scores]] = {
    "detect": ObjectScores,
    "segment": ObjectScores,  # findings and labels that both have outlines are matched by them
    "classify": ClassScores,
    "regions": RegionScores,
}
