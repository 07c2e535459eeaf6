"""What a reviewer changed, and how far they agreed with the model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from coverslip.core.corrections import Corrections
from coverslip.core.findings import Findings
from coverslip.core.result import Field


def account_of_review(originals: Sequence[Field], corrections: Corrections, labels: Sequence[str]) -> dict[str, Any]:
    """Agreement is over the fields that are counted in the end."""
    changes: Counter[str] = Counter()
    agreement = {name: {"model": 0, "kept": 0, "signed": 0} for name in labels}
    for number, original in enumerate(originals, 1):
        final = corrections.applied(number, original)
        if final.status != original.status:
            changes["Fields brought back" if final.status == "ok" else "Fields left out"] += 1
        for before, after, reshaped in _verdicts(number, original, final, corrections) if final.status == "ok" else []:
            if before:
                agreement[before]["model"] += 1
                agreement[before]["kept"] += before == after
            if after:
                agreement[after]["signed"] += 1
            if before != after:
                changes[
                    f"{before} changed to {after}"
                    if before and after
                    else f"{before} rejected"
                    if before
                    else f"{after} added"
                ] += 1
            elif reshaped and after:
                changes["Shapes adjusted"] += 1
    return {
        "changes": [{"what": what, "count": count} for what, count in changes.most_common()],
        "agreement": agreement,
        "confirmed": [name for name in labels if name in corrections.confirmed],
        "fields_reviewed": sum(bool(choices.get("reviewed")) for choices in corrections.fields.values()),
    }


def _verdicts(
    number: int, original: Field, final: Field, corrections: Corrections
) -> Iterator[tuple[str | None, str | None, bool]]:
    """For each object, or for a classified field: the model's class, the reviewer's, and whether its box changed."""
    if final.label:
        yield original.label if original.probabilities else None, final.label, False
    found, passing, objects = (
        Findings.joined([original.findings, original.candidates]),
        original.passing,
        corrections.objects[number],
    )
    for row, name in enumerate(found.names):
        before, value = name if passing[row] else None, objects.get(row)
        yield (
            (before, value["label"], not np.allclose(value["box"], found.boxes[row], atol=0.5))
            if value
            else (before, before, False)
        )
    yield from ((None, value["label"], False) for row, value in objects.items() if row >= len(found))
