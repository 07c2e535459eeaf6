"""What a reviewer changed, and how far she agreed with the model."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from coverslip.assays.assay import UNCERTAIN
from coverslip.cases.corrections import Corrections, FieldCorrections
from coverslip.cases.result import CaseResult
from coverslip.cases.signatures import Agreement, Change, ChangeKind, Review, Signature
from coverslip.core.field import Field, Reason


class _Outcome(NamedTuple):
    """Of an object, or of a classified field."""

    before: str | None  # the model's class
    after: str | None  # the reviewer's
    reshaped: bool = False

    @property
    def change(self) -> ChangeKind | None:
        if self.before == self.after:
            return "reshaped" if self.reshaped and self.after else None
        if self.before and self.after:
            return "relabelled"
        return "rejected" if self.before else "added"


def account_of_review(
    signature: Signature, originals: Mapping[int, Field], corrections: Corrections, final: CaseResult
) -> Review:
    """Changes are of all fields. Agreement is over the counted ones that were corrected or fully reviewed."""
    changes: Counter[tuple[ChangeKind, str | None, str | None, bool]] = Counter()
    compared: list[_Outcome] = []
    fields_compared = 0
    strokes = []
    for field in final.fields:
        if not (own := corrections.fields.get(field.id)):
            continue
        counted = field.reason is None
        if field.reason is Reason.REVIEWER:
            changes["field_left_out", None, None, False] += 1
        elif field.restored:
            changes["field_brought_back", None, None, True] += 1
        for stroke in own.strokes.values():
            if not (field.region and stroke in strokes):  # on a slide, one may cross several fields
                strokes.append(stroke)
                changes["region_drawn" if stroke["label"] else "region_removed", None, stroke["label"], counted] += 1
        if not (own.objects or own.choices.get("label") or field.reviewed):
            continue
        outcomes = list(_outcomes(originals[field.id], field, own))
        for outcome in outcomes:
            if outcome.change == "reshaped":
                changes["reshaped", None, None, counted] += 1
            elif outcome.change:
                changes[outcome.change, outcome.before, outcome.after, counted] += 1
        if counted:
            compared += outcomes
            fields_compared += 1
    model = Counter(outcome.before for outcome in compared)
    kept = Counter(outcome.before for outcome in compared if outcome.before == outcome.after)
    signed = Counter(outcome.after for outcome in compared)
    return Review(
        signature,
        changes=[Change(*change, count) for change, count in changes.most_common()],
        agreement={name: Agreement(model[name], kept[name], signed[name]) for name in final.assay.class_names},
        confirmed=list(final.confirmed),
        fields_reviewed=sum(field.reviewed for field in final.fields),
        fields_compared=fields_compared,
        fields_seen=sum(field.seen for field in final.counted_fields),
        unseen_flags=final.summary.unseen_flags,
        unseen_fields=final.summary.unseen_fields,
    )


def _outcomes(original: Field, final: Field, corrections: FieldCorrections) -> Iterator[_Outcome]:
    if original.probabilities:
        yield _Outcome(original.label, final.label)
    elif final.label not in (None, UNCERTAIN):  # no model looked
        yield _Outcome(None, final.label)
    found = original.objects
    added = dict(corrections.objects)
    for finding, name, counted, box in zip(found.ids.tolist(), found.names, found.counted, found.boxes, strict=True):
        before = name if counted else None
        if value := added.pop(finding, None):
            yield _Outcome(before, value["label"], not np.allclose(value["box"], box, atol=0.5))
        else:
            yield _Outcome(before, before)
    for value in added.values():
        yield _Outcome(None, value["label"])
