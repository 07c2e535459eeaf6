"""What a signed report says of its review."""

from dataclasses import asdict
from typing import Any

from coverslip.cases.signatures import Change, Review
from coverslip.core.intervals import wilson
from coverslip.report.phrases import plural


def worded_review(typed: Review | None) -> dict[str, Any]:
    if not typed:
        return {"status": "Draft, not signed", "review": None}
    review = asdict(typed) | asdict(typed.signature)
    when = review["time"][:16].replace("T", " ")
    return {
        "status": f"Signed by {review['name']}, {when}"
        + (f" (version {review['number']})" if review["number"] > 1 else ""),
        "review": {
            "comment": review["comment"],
            "changes": [f"{_what(change)}: {change.count:,}" for change in typed.changes] or ["Nothing was changed."],
            "thoroughness": f"{plural(review['fields_reviewed'], 'field')} marked as fully reviewed.",
            "confirmed": review["confirmed"]
            and f"The reviewer looked for, and confirms: {', '.join(review['confirmed'])}.",
            "scope": f"Agreement is over the {plural(review['fields_compared'], 'counted field')} that the reviewer "
            "corrected or marked as fully reviewed."
            if review["fields_compared"]
            else "No agreement is given: no counted field was corrected or marked as fully reviewed.",
            "agreement": [
                [name, f"{row['model']:,}", f"{row['kept']:,}", f"{row['signed']:,}", _share(row["kept"], row["model"])]
                for name, row in review["agreement"].items()
                if row["model"] or row["signed"]
            ],
            "headings": ["Class", "The model's", "Of those kept", "Signed", "Agreement (95% interval)"],
        },
    }


def _what(change: Change) -> str:
    words = {
        "added": f"{change.after} added",
        "rejected": f"{change.before} rejected",
        "relabelled": f"{change.before} changed to {change.after}",
        "reshaped": "Shapes adjusted",
        "field_left_out": "Fields left out",
        "field_brought_back": "Fields brought back",
    }[change.kind]
    return words if change.counted or change.kind == "field_left_out" else f"{words}, in a field that is not counted"


def _share(kept: int, total: int) -> str:
    return "{:.0%} ({:.0%}–{:.0%})".format(kept / total, *wilson(kept, total)) if total else ""
