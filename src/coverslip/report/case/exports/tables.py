"""A case's CSV files. Their headings and class names are the same in every language."""

from pathlib import Path

from coverslip.files.tables import write_table
from coverslip.report.case.tasks.base import Sheet, TaskReport

FILES: tuple[str, ...] = ("findings.csv",)
OCCASIONAL: tuple[str, ...] = ("counts.csv", "flagged.csv", "fields.csv")


def write(report: TaskReport, folder: Path) -> None:
    sheets = report.sheets()
    if report.result.scan:
        sheets.append(_fields_of_slide(report))
    for sheet in sheets:
        rows = ([report.result.case, *row] for row in sheet.rows)
        # Without the mark, Excel garbles accents.
        write_table(folder / sheet.name, ["case", *sheet.header], rows, encoding="utf-8-sig")


def _fields_of_slide(report: TaskReport) -> Sheet:
    fields = report.result.fields
    header = ["field", "x0", "y0", "x1", "y1", "status", "notes", report.result_in(fields[0])[0]]
    rows = (
        [number, *field.box, field.status, report.notes_on(field), report.result_in(field)[1]]
        for number, field in enumerate(fields, 1)
    )
    return Sheet("fields.csv", header, rows)
