"""How a study's pages show each task. A task is a module here, with its templates, and a line in `TASKS`."""

from coverslip.report.study.tasks.base import TaskPages
from coverslip.report.study.tasks.classify import ClassPages
from coverslip.report.study.tasks.detect import ObjectPages
from coverslip.report.study.tasks.regions import RegionPages

TASKS: dict[str, TaskPages] = {
    "detect": ObjectPages(),
    "segment": ObjectPages(matched_by=" between outlines"),
    "classify": ClassPages(),
    "regions": RegionPages(),
}
