"""The tasks `detect` and `segment`, whose report depends on what the assay does with the objects."""

from coverslip.cases.result import CaseResult
from coverslip.report.case.tasks.base import TaskReport
from coverslip.report.case.tasks.counting import CountReport
from coverslip.report.case.tasks.screening import ScreeningReport


def object_report(result: CaseResult) -> TaskReport:
    return ScreeningReport(result) if result.assay.screening else CountReport(result)
