"""A result that can write its own report, and show itself in a notebook."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from coverslip.cases.result import CaseResult
from coverslip.core.notebook import html_paragraphs, html_table

if TYPE_CHECKING:
    import pandas
    from PIL import Image


class Analysis(CaseResult):
    def save(self, out: str | Path) -> Path:
        """Write the page, the PDF and the tables to the folder `out`. Returns the page's path.

        Example:
            page = result.save("reports/0417")
        """
        from coverslip.report.case.writing import write_case

        return write_case(self, Path(out))

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each counted finding, or for each counted field where fields have a class.

        Its column `field` is the index in `fields`.

        Example:
            result.to_pandas().groupby("label").size()
        """
        from coverslip.report.notebook import findings_table

        return findings_table(self)

    def plot(self, field: int = 0) -> Image.Image:
        """A picture of one of `fields`, by its index, with its counted findings drawn on it.

        Example:
            result.plot(0).save("first-field.png")
        """
        from coverslip.report.notebook import marked_picture

        return marked_picture(self, field)

    def __repr__(self) -> str:
        counted = f"{len(self.counted_fields)} of {len(self.fields)} fields counted"
        return f"Result({self.case!r}, {self.assay_name}, {counted}: {self.summary.conclusion.text})"

    def _repr_html_(self) -> str:
        summary = self.summary
        rows = [[name, entry["count"], entry["status"]] for name, entry in summary["classes"].items()]
        said = html_paragraphs([f"{self.case}: {summary.conclusion.text}", *summary.cautions])
        return said + html_table([["class", "count", "status"], *rows])
