"""The wording of a report on classified fields."""

from typing import Any

from coverslip.assays.assay import UNCERTAIN, Assay, Decision
from coverslip.assays.decisions import mapped_class, suspicion
from coverslip.core.field import Field
from coverslip.core.findings import By
from coverslip.core.result import Result
from coverslip.report.phrases import capitalised, count_row, plural, why_not_assessed
from coverslip.report.uncounted import unjudged_fields


def worded_fields(result: Result, assay: Assay) -> dict[str, Any]:
    summary, decision = result.summary, assay.decision or Decision()
    said = {entry.name: entry.wording or entry.name for entry in assay.classes} | {UNCERTAIN: UNCERTAIN}
    colors, classes = assay.colors, summary["classes"]
    unproven = [name for name in assay.class_names if classes[name]["reason"] and name != decision.negative]
    if decision.negative and unproven:  # the model's blindness is no negative
        said[decision.negative] = f"{', '.join(unproven)} {assay.wording.not_assessed}"
        classes = classes | {decision.negative: classes[unproven[0]] | {"count": classes[decision.negative]["count"]}}

    ranked = [(number, field) for number, field in enumerate(result.fields, 1) if field.status == "ok"]
    if decision.negative or decision.graded:
        ranked.sort(key=lambda entry: _gravity(entry[1], assay, decision), reverse=True)
    rows = sorted(classes, key=lambda name: (name != decision.negative, name != UNCERTAIN))[::-1]
    return _answer(result, assay, said, unproven) | {
        "share_heading": f"Share of {plural(summary['fields_counted'], 'field')} (95% interval)",
        "classes": [count_row(said[name], colors[name], classes[name], assay) for name in rows],
        "order": "Most suspicious first." if decision.negative else "Worst first." if decision.graded else "",
        "fields": [_field(number, field, assay, said, colors) for number, field in ranked],
        "unjudged": [
            _field(n, field, assay, said, colors)
            for n, field in enumerate(result.fields, 1)
            if field.status == "excluded"
        ],
        "notes": [
            "Probabilities are calibrated on the model's own validation images, and depend on how common each class "
            f"was there. A field that reaches no class's threshold is {UNCERTAIN}.",
            *why_not_assessed(summary["classes"], assay),
            *assay.wording.notes,
        ],
    }


def _gravity(field: Field, assay: Assay, decision: Decision) -> tuple[float, float]:
    """By its label first, since a reviewer's may go against the model's probabilities."""
    names, suspected = assay.class_names, suspicion(assay, field.probabilities or {})
    if field.label == decision.negative:
        return -2, suspected
    if field.label in names:
        return names.index(field.label), suspected
    return -1 if decision.negative else suspected * (len(names) - 1), suspected


def _answer(result: Result, assay: Assay, said: dict[str, str], unproven: list[str]) -> dict[str, str]:
    counts, decision, total = result.counts, assay.decision or Decision(), len(result.counted_fields)
    of_all, doubtful = f"of {plural(total, 'field')}", counts[UNCERTAIN]
    verbs = f"is {UNCERTAIN}, and needs" if doubtful == 1 else f"are {UNCERTAIN}, and need"
    look = f"{doubtful:,} {of_all} {verbs} a human look"
    seen = [name for name in reversed(assay.class_names) if counts[name] and name != decision.negative]
    unknown = f"{capitalised(assay.wording.not_assessed)}: {', '.join(unproven)}." if unproven else ""
    if decision.graded and result.summary["mostly_unfit"] and not result.summary["worst"]:
        return {"headline": "Most of the fields are unfit", "subline": "No grade is given."}
    if not seen and (doubtful or not decision.negative):
        return {"headline": look, "subline": unknown}
    unjudged = unjudged_fields(result)
    if not seen:
        negative, looked_at = capitalised(said[decision.negative or ""]), plural(total, "field")
        if unjudged:
            headline = f"{plural(unjudged, 'field')} could not be judged"
            return {"headline": headline, "subline": f"{negative}, in the other {looked_at}."}
        return {"headline": negative, "subline": f"{looked_at} looked at."}
    headline = "; ".join(f"{said[name]} in {counts[name]:,} {of_all}" for name in seen)
    if decision.graded and (worst := result.summary["worst"]):
        at_least = "at least " * bool((doubtful or unjudged) and worst != assay.class_names[-1])
        mostly = f"predominantly {said[most]}" if (most := result.summary["predominant"]) else "no predominant grade"
        headline = f"{mostly}; worst: {at_least}{said[worst]} ({counts[worst]:,} {of_all})"
    elif decision.graded:
        headline, unknown = f"grade {assay.wording.not_assessed}", f"{unknown} Candidates: {headline}."
    return {"headline": capitalised(headline), "emphasis": f"{look}." * bool(doubtful), "subline": unknown}


def _field(number: int, field: Field, assay: Assay, said: dict[str, str], colors: dict[str, str]) -> dict[str, Any]:
    chances, label = field.probabilities or {}, field.label or UNCERTAIN
    given = " · ".join(f"{name} {_percent(chances[name])}" for name in reversed(assay.class_names) if chances)
    relabelled = field.label_by is By.REVIEWER
    return {
        "number": number,
        "name": field.name,
        "label": capitalised(said[label]) + " (reviewer)" * relabelled,
        "color": colors[label],
        "chances": f"The model gave: {given}" if given and (relabelled or field.status != "ok") else given,
        "map": f"Bright: what speaks for {mapped_class(assay, chances)}. Hatched: under 50%" if chances else "",
        "notes": " ".join(field.notes),
        "maps": list(field.maps),
    }


def _percent(chance: float) -> str:
    """No model is certain."""
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"
