"""What a reviewer changed, and how far they agreed with the model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from coverslip.assays.assay import UNCERTAIN
from coverslip.core.corrections import Corrections
from coverslip.core.field import Field, Reason


def account_of_review(originals: Sequence[Field], corrections: Corrections, labels: Sequence[str]) -> dict[str, Any]:
    """Changes are of all fields. Agreement is over the counted ones that the reviewer is known to have looked at."""
    changes: Counter[str] = Counter()
    agreement = {name: {"model": 0, "kept": 0, "signed": 0} for name in labels}
    compared = 0
    for number, original in enumerate(originals, 1):
        final, choices = corrections.applied(number, original), corrections.fields[number]
        if final.reason is Reason.REVIEWER:
            changes["Fields left out"] += 1
        elif final.status != original.status:
            changes["Fields brought back"] += 1
        if not (corrections.objects[number] or choices.get("label") or choices.get("reviewed")):
            continue
        counted = final.status == "ok"
        compared += counted
        for before, after, reshaped in _verdicts(number, original, final, corrections):
            if change := _change(before, after, reshaped):
                changes[change if counted else f"{change}, in a field that is not counted"] += 1
            if counted and before:
                agreement[before]["model"] += 1
                agreement[before]["kept"] += before == after
            if counted and after:
                agreement[after]["signed"] += 1
    return {
        "changes": [{"what": what, "count": count} for what, count in changes.most_common()],
        "agreement": {name: row for name, row in agreement.items() if name != UNCERTAIN},
        "confirmed": [name for name in labels if name in corrections.confirmed],
        "fields_reviewed": sum(bool(choices.get("reviewed")) for choices in corrections.fields.values()),
        "fields_compared": compared,
    }


def _change(before: str | None, after: str | None, reshaped: bool) -> str | None:
    if before == after:
        return "Shapes adjusted" if reshaped and after else None
    if before and after:
        return f"{before} changed to {after}"
    return f"{before} rejected" if before else f"{after} added"


def _verdicts(
    number: int, original: Field, final: Field, corrections: Corrections
) -> Iterator[tuple[str | None, str | None, bool]]:
    """For each object, or for a classified field: the model's class, the reviewer's, and whether its box changed."""
    if original.probabilities:
        yield original.label, final.label, False
    elif final.label not in (None, UNCERTAIN):  # no model looked
        yield None, final.label, False
    found, passing = original.objects, original.objects.counted
    objects = corrections.objects[number]
    for row, name in enumerate(found.names):
        before = name if passing[row] else None
        if value := objects.get(row):
            yield before, value["label"], not np.allclose(value["box"], found.boxes[row], atol=0.5)
        else:
            yield before, before, False
    yield from ((None, value["label"], False) for row, value in objects.items() if row >= len(found))
