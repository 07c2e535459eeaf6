"""From a case's fields to its `summary`. Analysis and review both go through here."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field as Key

from coverslip.assays.assay import UNCERTAIN, Assay
from coverslip.assays.decisions import summarize_fields
from coverslip.assays.rules import Evidence, summarize, summarize_screening
from coverslip.assays.sizes import summarize_sizes
from coverslip.core.field import Field
from coverslip.core.result import count
from coverslip.core.schema import Schema

MOSTLY_UNFIT = "most of the fields are unfit"
_FEW_GREY = 0.1  # with a larger share of grey fields, nothing is assessed


class Rules(Schema):
    """An assay, with what a model has shown that it can see. A result carries its own, so a review needs no model."""

    assay: Assay
    evidence: dict[str, Evidence]
    flags: dict[str, Evidence] = Key(default_factory=dict)  # for each flagged group, and for `ALL_FLAGS`
    flag_threshold: float | None = None
    false_flags_per_field: float | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        """All that a result counts."""
        return self.assay.class_names + (UNCERTAIN,) * (self.assay.task == "classify")

    def summary(self, fields: Sequence[Field], confirmed: Collection[str] = ()) -> dict[str, Any]:
        """`confirmed` are the classes that a reviewer has looked for."""
        counted, counts = [field for field in fields if field.status == "ok"], count(self.labels, fields)
        unfit = sum(field.status == "excluded" and bool(field.unfit) for field in fields)
        grey = sum(field.grey for field in counted) > _FEW_GREY * len(counted)
        void = MOSTLY_UNFIT if unfit > len(counted) else "the photographs are grey" if grey else None

        def here(shown: Mapping[str, Evidence]) -> dict[str, Evidence]:
            return {name: replace(e, void=e.void or void, confirmed=name in confirmed) for name, e in shown.items()}

        common = {"fields_unfit": unfit, "mostly_unfit": void == MOSTLY_UNFIT}
        if self.assay.task == "classify":
            withheld = void == MOSTLY_UNFIT and not set(self.assay.class_names) <= set(confirmed)
            return summarize_fields(self.assay, counts, here(self.evidence), withheld) | common
        summary = summarize(self.assay, counts, len(counted), here(self.evidence)) | common
        if self.assay.sizes:
            summary["sizes"] = summarize_sizes(counted)
        if self.assay.screening:
            summary["screening"] = summarize_screening(self.assay, counts, here(self.evidence), here(self.flags)) | {
                "threshold": self.flag_threshold,
                "false_flags_per_field": self.false_flags_per_field,
            }
        return summary
