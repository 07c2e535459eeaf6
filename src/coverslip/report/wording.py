"""The sentences and table cells of a case's report. The page, the PDF and the terminal all print these."""

import re
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.assays.notes import note_text
from coverslip.core.result import Result
from coverslip.report.analysis import Analysis
from coverslip.report.count_wording import worded_counts
from coverslip.report.field_wording import worded_fields
from coverslip.report.phrases import plural
from coverslip.report.review_wording import worded_review
from coverslip.report.screening_wording import worded_screening
from coverslip.report.size_wording import worded_sizes
from coverslip.report.slide_wording import with_slide
from coverslip.report.uncounted import unjudged_fields, with_uncounted

SYNTHETIC = "Synthetic case: these fields were drawn by a program. They show the report, not the model's accuracy."


def worded(result: Analysis) -> dict[str, Any]:
    assay = result.assay
    left_out = [{"name": f.name, "reason": " ".join(f.notes)} for f in result.fields if f.status != "ok"]
    cautions = (
        _unseen(result, assay)
        + _mostly_unfit(result)
        + [SYNTHETIC] * result.synthetic
        + [note_text(note) for note in result.notes]
    )
    text = {
        "title": assay.title or assay.name,
        "case": result.case,
        "identity": " · ".join(
            [f"Case {result.case}", *(f"{_heading(k)} {v}" for k, v in result.details.identifiers.items())]
        ),
        "facts": [
            *([_heading(key), value] for key, value in result.info.items()),
            ["Analysed", result.date],
            ["Fields", f"{len(result.counted_fields)} counted" + (f", {len(left_out)} left out" if left_out else "")],
            ["Model", f"{result.model_name} ({result.model_sha256[:12]})" if result.model_sha256 else "none"],
        ],
        "cautions": cautions,
        "emphasis": "",
        "statements": [],
        "groups": [],
        "sizes": [],
        "left_out": left_out,
        "disclaimer": assay.wording.disclaimer,
        "model": result.model_sha256
        and f"Model {result.model_name}, SHA-256 {result.model_sha256}. {result.model_terms}".strip(),
        **worded_review(result.review),
    }
    if assay.task == "classify":
        text |= worded_fields(result, assay)
    else:
        text |= worded_counts(result, assay)
        text |= worded_sizes(result, assay) if assay.sizes else {}
        text |= worded_screening(result, assay) if assay.screening else {}
    if not result.counted_fields:
        text |= {
            "headline": "No usable field",
            "emphasis": "",
            "subline": f"Nothing can be concluded from {'this slide' if result.scan else 'these photographs'}.",
        }
    return with_slide(with_uncounted(text, result, assay), result, assay)


def _unseen(result: Result, assay: Assay) -> list[str]:
    """Where one field can hold a cancer, a field that the model did not judge comes before all else."""
    if assay.screening or assay.task == "classify":
        count = unjudged_fields(result)
        need = f"{plural(count, 'field')} need{'s' * (count == 1)} a human look"
        return [f"{need}: the model could not judge {'it' if count == 1 else 'them'}."] * bool(count)
    unread = plural(len(result.unreadable), "field" if result.scan else "photograph")
    return [f"{unread} could not be read or counted."] * bool(result.unreadable)


def _mostly_unfit(result: Result) -> list[str]:
    unfit, total = result.summary["fields_unfit"], result.summary["fields_unfit"] + len(result.counted_fields)
    advice = "Check the specimen, the stain, the focus and the magnification."
    return [
        f"This case is mostly unfit for the model: {unfit:,} of {plural(total, 'field')}. {advice}"
    ] * result.summary["mostly_unfit"]


def _heading(key: str) -> str:
    words = re.sub(r"\bid\b", "ID", key.replace("_", " "))
    return words[:1].upper() + words[1:]
