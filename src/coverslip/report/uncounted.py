"""What is suspicious in the fields that are not counted. Leaving a field out must not hide cancer."""

from typing import Any

import numpy as np

from coverslip.assays.assay import UNCERTAIN, Assay
from coverslip.core.field import Field, Reason
from coverslip.core.findings import By
from coverslip.core.result import Result
from coverslip.report.phrases import capitalised, plural


def unjudged_fields(result: Result) -> int:
    """How many need a human look: the model could not judge them, and no reviewer has left them out."""
    return sum(
        field.status in ("excluded", "unreadable") and field.reason is not Reason.REVIEWER for field in result.fields
    )


def held_flags(field: Field, assay: Assay) -> np.ndarray:
    """Which of an excluded field's candidates would be flagged if it were counted."""
    return field.candidates.are(assay.flagged) & (
        field.objects.by_reviewer if field.shows_nothing else field.objects.counted
    )


def uncounted_positives(result: Result, assay: Assay) -> list[str]:
    """The class of each positive cell or field that a reviewer marked and did not count, or chose to leave out.

    The model's own, in a field that nobody has looked at, are left to "needs a human look".
    """
    names: list[str] = []
    for field in result.fields:
        if field.status != "excluded":
            continue
        left_out = field.reason is Reason.REVIEWER
        if assay.screening:
            names += field.candidates[held_flags(field, assay) & (field.objects.by_reviewer | left_out)].names
        elif field.label and (field.label_by is By.REVIEWER or (left_out and not field.shows_nothing)):
            names += [field.label] * _would_worsen(field.label, result, assay)
    return names


def with_uncounted(text: dict[str, Any], result: Result, assay: Assay) -> dict[str, Any]:
    """A report's `text`, with a caution on what the reviewer did not count, and no headline that belies it."""
    excluded = [field for field in result.fields if field.status == "excluded"]
    if not (assay.screening or assay.task == "classify"):
        marked = sum(int(field.objects.by_reviewer.sum()) for field in excluded)
        caution = f"Not counted: {plural(marked, 'object')} that the reviewer marked in fields that are left out."
        return text | {"cautions": text["cautions"] + [caution] * bool(marked)}

    left_out, names = sum(field.reason is Reason.REVIEWER for field in excluded), uncounted_positives(result, assay)
    cautions = text["cautions"] + [f"The reviewer left out {plural(left_out, 'field')}."] * bool(left_out)
    if not names:
        return text | {"cautions": cautions}
    worst_first = [entry for entry in reversed(assay.classes) if entry.name in names]
    if assay.screening:
        listed = ", ".join(f"{names.count(entry.name):,} {entry.name}" for entry in worst_first)
        found = f"{plural(len(names), 'cell')} flagged as {assay.screening.name} outside the counted fields ({listed})"
        leads = not result.summary["screening"]["flagged"]["count"]
    else:
        found = "; ".join(
            f"{entry.wording or entry.name} in {plural(names.count(entry.name), 'uncounted field')}"
            for entry in worst_first
        )
        leads = not any(result.counts[name] for name in assay.class_names if name != _negative(assay))
    if not leads:
        emphasis = text["emphasis"] and f"In the counted fields: {text['emphasis'][0].lower()}{text['emphasis'][1:]}"
        return text | {"cautions": [*cautions, f"{capitalised(found)}."], "emphasis": emphasis}
    counted = f"None was flagged in {plural(len(result.counted_fields), 'counted field')}."
    return text | {
        "cautions": cautions,
        "headline": capitalised(found),
        "emphasis": "",
        "subline": counted if result.counted_fields else "No field was counted.",
    }


def _would_worsen(label: str, result: Result, assay: Assay) -> bool:
    if label == UNCERTAIN or not assay.decision:
        return False
    if not assay.decision.graded:
        return _negative(assay) not in (None, label)
    counts, names = result.counts, assay.class_names
    return label != _negative(assay) and not any(counts[name] for name in names[names.index(label) :])


def _negative(assay: Assay) -> str | None:
    return assay.decision.negative if assay.decision else None
