"""What `adapt` changed, old against new. The terminal, the page and a notebook all show these sentences."""

from collections.abc import Iterator, Sequence
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.core.findings import Findings
from coverslip.images.stain import StainChange
from coverslip.inference.adapting.adapter import Adapted
from coverslip.inference.adapting.evidence import ALL_FLAGGED
from coverslip.inference.adapting.material import ReadField
from coverslip.inference.adapting.retyping import FEWEST_EXAMPLES
from coverslip.inference.adapting.threshold import sensitivity_at
from coverslip.inference.fitness import mostly_familiar

_FEW_CASES = 3


def described(adapted: Adapted, lost: Sequence[str], unread: int) -> dict[str, Any]:
    """`lost` are the classes that the old model assessed and the new one does not."""
    return {
        "rows": [{"what": what, "old": old, "new": new} for what, old, new in _rows(adapted)],
        "changes": list(_changes(adapted)) or ["The model already suits this microscope."],
        "cautions": list(_cautions(adapted, lost, unread)),
        "no_longer_assessed": list(lost),
    }


def _rows(adapted: Adapted) -> Iterator[tuple[str, str, str]]:
    assay = adapted.old.assay
    old, new = (_counted(fields) for fields in (adapted.before, adapted.after))
    yield "Fields counted", f"{len(old)} of {len(adapted.before)}", f"{len(new)} of {len(adapted.after)}"
    if assay.flagged:
        yield "Flags per field", _flags_per_field(adapted.before, assay), _flags_per_field(adapted.after, assay)
    else:
        old_counts, new_counts = (_found(fields).counts() for fields in (adapted.before, adapted.after))
        for name, was, now in zip(assay.class_names, old_counts, new_counts, strict=True):
            if was or now:
                yield f"Counted as {name}", f"{was:,}", f"{now:,}"
    for key, now_right in adapted.new_tallies.items():
        if now_right.cells:
            what = "Reviewed abnormal cells: flagged" if key == ALL_FLAGGED else f"Reviewed as {key}: agreed"
            yield (
                what,
                f"{adapted.old_tallies[key].right} of {now_right.cells}",
                f"{now_right.right} of {now_right.cells}",
            )


def _changes(adapted: Adapted) -> Iterator[str]:
    microscope = adapted.new.card.microscope
    assert microscope
    if microscope.enlargement != 1:
        yield f"Cells in this lab's photographs are {microscope.enlargement:.2g} times as large as in the model's."
    if microscope.camera:
        yield f"A pixel of a photograph is {microscope.camera.mpp:g} µm."
    if microscope.stain != StainChange():
        yield "The lab's stain is brought to the colours that the model knows."
    if len(adapted.new.profiles) > len(adapted.old.profiles):
        yield "Fields that look like these are taken as the model's own specimen."
    if microscope.retyping:
        names = ", ".join(name for name in microscope.retyping.outcomes if name)
        yield f"The typing was refitted to the corrections of: {names}. Each reviewed cell was scored as if unseen."
    yield from _threshold_changes(adapted)


def _threshold_changes(adapted: Adapted) -> Iterator[str]:
    assay = adapted.old.assay
    if not (adapted.threshold and (old := adapted.old.card.flagging_for(assay))):
        return
    if adapted.threshold.value == old.threshold:
        yield f"The threshold for a flag stays at {old.threshold:.2f}."
        return
    before = f"{old.threshold:.2f}"
    after = f"{adapted.threshold.value:.2f}"
    yield f"The threshold for a flag rose {'by less than 0.01' if before == after else f'from {before} to {after}'}."
    was = sensitivity_at(old.threshold, old)
    now = sensitivity_at(adapted.threshold.value, old)
    if was and now:
        yield (
            f"In the model's own lab, that flags {now[0]:.0%} of {list(assay.flagged_groups)[-1]} cells in place of "
            f"{was[0]:.0%}, and {now[1]:.0%} of all abnormal cells in place of {was[1]:.0%}."
        )


def _cautions(adapted: Adapted, lost: Sequence[str], unread: int) -> Iterator[str]:
    microscope = adapted.new.card.microscope
    assert microscope
    if lost:
        yield f"The new model no longer assesses: {', '.join(lost)}. It finds too few of the reviewed cells."
    worse = [
        key or "abnormal"
        for key, now in adapted.new_tallies.items()
        if adapted.old_tallies[key].right - now.right > max(1, 0.1 * now.cells)
    ]
    if worse:
        yield f"The new model agrees less often than the old on: {', '.join(worse)}."
    reviewed = sum(tally.cells for tally in adapted.new_tallies.values())
    if adapted.old.assay.screening and not microscope.sensitivity_measured:
        yield "Sensitivity on this microscope is unmeasured until abnormal cases have been reviewed."
    elif not reviewed:
        yield "Accuracy on this microscope is unmeasured until cases have been reviewed."
    if reviewed and not adapted.old.typer:
        yield "This model cannot refit its typing. To teach it from corrections, use `coverslip train --from`."
    elif reviewed and not microscope.retyping:
        yield (
            "The typing stays as it was, since no refit did better on held-out cells. "
            f"A refit needs at least {FEWEST_EXAMPLES} cells in each of two classes."
        )
    if microscope.retyping and microscope.retyping.unconfirmed:
        yield (
            f"You took cells away from {', '.join(microscope.retyping.unconfirmed)}, and confirmed hardly any. "
            "The new model keeps those that it is sure of, and may miss others. Review a case that has some."
        )
    if adapted.threshold and adapted.threshold.at_its_bound:
        yield "These cases ask for a higher threshold, which would miss too many abnormal cells. Are they all normal?"
    if adapted.threshold and len({field.source.case for field in adapted.after}) < _FEW_CASES:
        yield "A threshold from so few cases is rough. Five normal cases give a better one."
    if unread:
        yield f"Photographs that could not be read: {unread:,}."


def _counted(fields: Sequence[ReadField]) -> list[ReadField]:
    among_familiar = mostly_familiar([field.appearance for field in fields])
    return [field for field in fields if not field.appearance.unfit(among_familiar)]


def _found(fields: Sequence[ReadField]) -> Findings:
    return Findings.joined([field.objects[field.objects.counted] for field in fields])


def _flags_per_field(fields: Sequence[ReadField], assay: Assay) -> str:
    return f"{_found(fields).are(assay.flagged).sum() / len(fields):.1f}"
