"""What a signed report says of its review."""

from typing import Any

from coverslip.core.intervals import wilson
from coverslip.report.phrases import plural


def worded_review(review: dict[str, Any]) -> dict[str, Any]:
    if not review:
        return {"status": "Draft, not signed", "review": None}
    when = review["time"][:16].replace("T", " ")
    return {
        "status": f"Signed by {review['name']}, {when}"
        + (f" (version {review['number']})" if review["number"] > 1 else ""),
        "review": {
            "comment": review["comment"],
            "changes": [f"{change['what']}: {change['count']:,}" for change in review["changes"]]
            or ["Nothing was changed."],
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


def _share(kept: int, total: int) -> str:
    return "{:.0%} ({:.0%}–{:.0%})".format(kept / total, *wilson(kept, total)) if total else ""
