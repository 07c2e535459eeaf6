"""How each task is reported. A new one is a file in this folder, and a line here."""

from coverslip.cases.result import CaseResult
from coverslip.report.case.tasks.base import TaskReport
from coverslip.report.case.tasks.classify import FieldReport
from coverslip.report.case.tasks.detect import object_report
from coverslip.report.case.tasks.regions import RegionReport

TASKS = {
    "detect": object_report,
    "segment": object_report,
    "classify": FieldReport,
    "regions": RegionReport,
}


def report_of(result: CaseResult) -> TaskReport:
    return TASKS[result.assay.task](result)
