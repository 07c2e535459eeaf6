"""From classified fields to what a report may say."""

from collections.abc import Mapping, Sequence
from typing import Any

from coverslip.assays.assay import UNCERTAIN, Assay
from coverslip.assays.rules import Evidence, counted, doubt


def label_for(chances: Mapping[str, float], thresholds: Mapping[str, float]) -> str:
    """The most probable of the classes that reach their thresholds."""
    sure = [name for name, chance in chances.items() if chance >= thresholds[name]]
    return max(sure, key=chances.__getitem__, default=UNCERTAIN)


def suspicion(assay: Assay, chances: Mapping[str, float]) -> float:
    """From 0 to 1: the chance of anything but the negative class, or else how far along the classes a field lies."""
    if not chances:  # no model looked
        return 0
    if assay.decision and assay.decision.negative:
        return 1 - chances[assay.decision.negative]
    return sum(rank * chances[name] for rank, name in enumerate(assay.class_names)) / (len(chances) - 1)


def mapped_class(assay: Assay, chances: Mapping[str, float]) -> str:
    """The class whose evidence a field's map shows: the likeliest, other than the negative one."""
    return max(
        (name for name in chances if not (assay.decision and name == assay.decision.negative)), key=chances.__getitem__
    )


def summarize_fields(
    assay: Assay, counts: Mapping[str, int], evidence: Mapping[str, Evidence], grade_withheld: bool = False
) -> dict[str, Any]:
    """`counts` are the fields of each class, and the uncertain ones."""
    total = sum(counts.values())
    classes = {name: counted(counts[name], total, doubt(assay, [name], evidence)) for name in assay.class_names}
    summary = {"fields_counted": total, "classes": classes | {UNCERTAIN: counted(counts[UNCERTAIN], total, None)}}
    if assay.decision and assay.decision.graded:
        unproven = [name for name in assay.class_names if grade_withheld or classes[name]["reason"]]
        return summary | _grades(assay.class_names, counts, unproven)
    return summary


def _grades(names: Sequence[str], counts: Mapping[str, int], unproven: Sequence[str]) -> dict[str, str | None]:
    """None where a class that the model cannot see, or the uncertain fields, could change the answer."""
    if not (seen := [name for name in reversed(names) if counts[name]]):  # worst first, so that a tie goes to the worse
        return {"predominant": None, "worst": None}
    most = max(seen, key=counts.__getitem__)
    settled = counts[most] >= max(counts[name] for name in names if name != most) + counts[UNCERTAIN]
    return {
        "predominant": most if settled and not unproven else None,
        "worst": None if set(unproven) & set(names[names.index(seen[0]) :]) else seen[0],
    }
