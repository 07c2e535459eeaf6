"""From counts to what a report may say: the `summary` of a result."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from coverslip.assays.assay import Assay, Grading, Pattern
from coverslip.core.intervals import wilson

NOT_ASSESSED = "not assessed"
ALL_FLAGS = ""  # stands for all flagged groups as one


@dataclass(frozen=True)
class Evidence:
    """How a model did on one class when it was measured."""

    examples: int
    recall: float
    void: str | None = None  # why that says nothing about this case
    confirmed: bool = False  # whether a reviewer has looked for the class, which makes the rest moot


def summarize(assay: Assay, counts: Mapping[str, int], fields: int, evidence: Mapping[str, Evidence]) -> dict[str, Any]:
    """Percentages, grades and patterns for `counts` over `fields` counted fields."""
    total = sum(counts[name] for name in assay.whole.classes)
    classes = {
        name: counted(counts[name], total if name in assay.whole.classes else 0, doubt(assay, [name], evidence))
        for name in assay.class_names
    }
    summary: dict[str, Any] = {
        "fields_counted": fields,
        "denominator": {"name": assay.whole.name, "count": total},
        "classes": classes,
        "patterns": {pattern.name: _pattern(assay, pattern, classes, total) for pattern in assay.patterns},
    }
    if assay.grading:
        summary |= _graded(assay, assay.grading, counts, fields, total, evidence)
    return summary


def summarize_screening(
    assay: Assay, counts: Mapping[str, int], evidence: Mapping[str, Evidence], flags: Mapping[str, Evidence]
) -> dict[str, Any]:
    """Counts by group. `flags` is how well each flagged group was flagged, and `ALL_FLAGS` together.

    A group that is not in `flags` is as proven as its classes are. Once a reviewer has confirmed one of them, either
    evidence will do.
    """
    assert assay.screening
    total = sum(counts[name] for name in assay.whole.classes)

    def row(key: str, names: Sequence[str]) -> dict[str, Any]:
        reason = doubt(assay, names, evidence)
        if key in flags and (reason or not any(evidence[name].confirmed for name in names)):
            reason = doubt(assay, [key], flags)
        return counted(sum(counts[name] for name in names), total, reason)

    return {
        "name": assay.screening.name,
        "grouping": assay.screening.grouping,
        "flagged": row(ALL_FLAGS, assay.flagged),
        "groups": {g: row(g, names) | {"flagged": g in assay.flagged_groups} for g, names in assay.groups.items()},
        "adequacy": NOT_ASSESSED,
    }


def counted(count: int, total: int, reason: str | None) -> dict[str, Any]:
    """A count with its share of `total`, unless there is a `reason` not to trust it."""
    shared = total > 0 and not reason and count <= total
    return {
        "count": count,
        "status": NOT_ASSESSED if reason else "assessed",
        "reason": reason,
        "percent": round(100 * count / total, 1) if shared else None,
        "interval": [round(100 * end, 1) for end in wilson(count, total)] if shared else None,
    }


def scaled_count(count: int, fields: int, protocol_fields: int) -> int:
    """`count` as if over the protocol's fields: to the nearest cell, halves up, and never 0 if one was seen."""
    return max((2 * count * protocol_fields + fields) // (2 * fields), min(count, 1))


def doubt(assay: Assay, names: Sequence[str], evidence: Mapping[str, Evidence]) -> str | None:
    """Why the model cannot be trusted to have seen these classes, taken together. None if it can."""
    if not (names := [name for name in names if not evidence[name].confirmed]):
        return None
    if void := evidence[names[0]].void:
        return void
    examples = sum(evidence[name].examples for name in names)
    if examples < assay.proof.min_examples:
        return f"the model was measured on {examples} of the {assay.proof.min_examples} examples needed"
    recall = sum(evidence[name].examples * evidence[name].recall for name in names) / max(examples, 1)
    if recall < assay.proof.min_recall:
        return f"the model found only {recall:.0%} of them when it was measured"
    return None


def _graded(
    assay: Assay, grading: Grading, counts: Mapping[str, int], fields: int, total: int, evidence: Mapping[str, Evidence]
) -> dict[str, Any]:
    withheld = None
    if not total:
        withheld = f"no {assay.whole.name} were found"
    elif fields < grading.min_fields:
        withheld = f"grading needs at least {grading.min_fields} fields"
    grades = {}
    for row in grading.rows:
        count = sum(counts[name] for name in row.classes)
        scaled, grade = None, None
        if doubt(assay, row.classes, evidence):
            grade = NOT_ASSESSED
        elif not withheld:
            scaled = scaled_count(count, fields, grading.fields)
            grade = f"{bisect_left(row.limits, scaled) + 1}+" if scaled else "0"
        grades[row.name] = {"count": count, "scaled_count": scaled, "grade": grade}
    return {
        "grading": {
            "source": grading.source,
            "protocol_fields": grading.fields,
            "scaled": not withheld and fields != grading.fields,
            "provisional": not withheld and fields < grading.fields,
            "withheld": withheld,
        },
        "grades": grades,
    }


def _pattern(assay: Assay, pattern: Pattern, classes: Mapping[str, Mapping[str, Any]], total: int) -> dict[str, Any]:
    status = NOT_ASSESSED
    enough = total >= assay.whole.min_for_patterns
    if enough and all(classes[name]["percent"] is not None for name in pattern.over_percent):
        spans = [(wilson(classes[name]["count"], total), cut / 100) for name, cut in pattern.over_percent.items()]
        if any(high <= cut for (_, high), cut in spans):
            status = "absent"
        else:
            status = "present" if all(low > cut for (low, _), cut in spans) else "borderline"
    return {"status": status, "over_percent": pattern.over_percent}
