"""A result with all that its report needs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.assays.notes import note_text
from coverslip.assays.summary import Rules
from coverslip.core.result import Result
from coverslip.images.slide import Slide


@dataclass(frozen=True, eq=False)
class Analysis(Result):
    rules: Rules
    model_terms: str
    review: dict[str, Any] = field(default_factory=dict)  # of a signed one: by whom, what changed, and the agreement
    slide: Slide | None = None  # where a slide's pictures are read from

    @property
    def assay(self) -> Assay:
        return self.rules.assay

    def to_json(self) -> dict[str, Any]:
        document = super().to_json()
        document["notes"] = [note_text(note) for note in self.notes]
        document["model"]["terms"] = self.model_terms
        return (
            document | {"rules": self.rules.model_dump(mode="json")} | ({"review": self.review} if self.review else {})
        )

    def save(self, out: str | Path) -> Path:
        """Write the page, the PDF and the tables to the folder `out`. Returns the page's path."""
        from coverslip.report.case_files import write_case

        return write_case(self, Path(out))
