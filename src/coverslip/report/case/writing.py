"""Writes all the reports of a case."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path

from coverslip.cases.result import CaseResult
from coverslip.cases.saving import case_folder, check_case_folder
from coverslip.report.case.document import documents_of
from coverslip.report.case.exports import EXPORTS
from coverslip.report.case.page import Page, room_on_page
from coverslip.report.case.pdf import ON_PAPER, write_pdf
from coverslip.report.case.pictures import Jpegs
from coverslip.report.case.tasks import report_of

PAGE = "report.html"
PDF = "report.pdf"
FILES = (PAGE, PDF, *(name for export in EXPORTS for name in export.FILES))
_OCCASIONAL = tuple(name for export in EXPORTS for name in export.OCCASIONAL)


def check_report_folder(out: Path) -> None:
    """Call before long work."""
    check_case_folder(out, FILES)


def write_case(result: CaseResult, out: Path) -> Path:
    """Write the case and its reports to the folder `out`, whole or not at all. Returns the page's path."""
    check_report_folder(out)
    with case_folder(result, out, _OCCASIONAL) as folder:
        write_reports(result, folder)
    return out / PAGE


def write_reports(result: CaseResult, folder: Path) -> None:
    report = report_of(result)
    printed, on_page = documents_of(report, ON_PAPER, room_on_page(result))
    page = Page.of(report, on_page)
    jpegs = Jpegs(result)
    jpegs.make(page.own_pictures)
    with ThreadPoolExecutor(1) as beside:  # decoding and typesetting release the interpreter's lock
        pdf = beside.submit(copy_context().run, write_pdf, printed, result.lab, jpegs, folder / PDF)
        page.write(jpegs, folder / PAGE)
        for export in EXPORTS:
            export.write(report, folder)
        pdf.result()
