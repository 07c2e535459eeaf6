"""A result that can write its own report."""

from pathlib import Path

from coverslip.cases.result import CaseResult


class Analysis(CaseResult):
    def save(self, out: str | Path) -> Path:
        """Write the page, the PDF and the tables to the folder `out`. Returns the page's path."""
        from coverslip.report.case.writing import write_case

        return write_case(self, Path(out))
