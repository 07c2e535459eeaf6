"""The wording of a report on counted objects: their shares, grades and patterns."""

from typing import Any

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.assays.rules import NOT_ASSESSED
from coverslip.core.result import Result
from coverslip.inference.counting import CANDIDATE_SCORE
from coverslip.report.phrases import capitalised, count_row, plural, tags, why_not_assessed


def worded_counts(result: Result, assay: Assay) -> dict[str, Any]:
    whole = f"{result.summary['denominator']['count']:,} {assay.whole.name}"
    headline, others = _headline(result, assay)
    return {
        "headline": headline,
        "subline": f"{whole} in {plural(len(result.counted_fields), 'field')}. {others}".strip(),
        "share_heading": f"Share of {whole} (95% interval)",
        "classes": _class_rows(result, assay),
        **_grades(result, assay),
        "patterns": _pattern_rows(result, assay),
        "notes": _notes(result, assay),
    }


def _headline(result: Result, assay: Assay) -> tuple[str, str]:
    """The answer, and what it leaves open."""
    summary = result.summary
    if summary["mostly_unfit"] and all(entry["reason"] for entry in summary["classes"].values()):
        return "Most of the fields are unfit", "No grade or pattern is given."
    if not summary["denominator"]["count"]:
        return f"No {assay.whole.name} were found", "Nothing can be concluded from these fields."
    if not assay.patterns:
        return f"{summary['denominator']['count']:,} {assay.whole.name} counted", ""
    if summary["denominator"]["count"] < assay.whole.min_for_patterns:
        return assay.wording.too_few, f"A pattern needs at least {assay.whole.min_for_patterns}."
    named = {
        status: [name for name, pattern in summary["patterns"].items() if pattern["status"] == status]
        for status in ("present", "borderline", "absent", NOT_ASSESSED)
    }
    words = assay.wording
    found = [f"{name} pattern" for name in named["present"]]
    found += [f"{name} pattern {words.borderline}" for name in named["borderline"]]
    headline = "; ".join(found) or (words.no_pattern if named["absent"] else f"patterns {words.not_assessed}")
    unknown = "; ".join(named[NOT_ASSESSED])
    return capitalised(headline), unknown and f"Patterns {words.not_assessed}: {unknown}."


def _class_rows(result: Result, assay: Assay) -> list[dict[str, Any]]:
    rows, short = [], tags(assay.class_names)
    candidates = (field.candidates for field in result.counted_fields)
    labels = np.concatenate([np.empty(0, np.intp), *(c.labels[c.scores >= CANDIDATE_SCORE] for c in candidates)])
    weak = dict(zip(result.classes, np.bincount(labels, minlength=len(result.classes)).tolist(), strict=True))
    for name, entry in result.summary["classes"].items():
        rows.append(count_row(name, assay.colors[name], entry, assay, weak[name]) | {"tag": short[name]})
    if assay.screening:  # the worst class first
        return rows[::-1]
    return sorted(rows, key=lambda row: not row["assessed"])


def _grades(result: Result, assay: Assay) -> dict[str, Any]:
    if not (grading := result.summary.get("grading")):
        return {"grades": [], "grades_title": "", "grades_note": "", "grades_heading": ""}
    counted, protocol = result.summary["fields_counted"], grading["protocol_fields"]
    note = f"Grades follow {grading['source']}."
    if grading["withheld"]:
        note = f"No grade is given: {grading['withheld']}."
    elif grading["scaled"]:
        note = f"Totals are scaled from {plural(counted, 'field')} to the protocol's {protocol}. {note}"
    rows = [
        {
            "name": name,
            "count": "" if row["scaled_count"] is None else f"{row['scaled_count']:,}",
            "grade": assay.wording.not_assessed if row["grade"] == NOT_ASSESSED else row["grade"],
            "assessed": row["grade"] != NOT_ASSESSED,
        }
        for name, row in result.summary["grades"].items()
    ]
    rows = [] if grading["withheld"] else rows
    title = "Provisional grades" if grading["provisional"] else "Grades"
    given = ", ".join(f"{row['name']} {row['grade']}" for row in rows if row["assessed"])
    return {
        "grades": rows,
        "grades_title": title,
        "emphasis": given and f"{title}: {given}.",
        "grades_heading": f"In {protocol} fields",
        "grades_note": note,
    }


def _pattern_rows(result: Result, assay: Assay) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "rule": " and ".join(f"{cells} over {cut:g}%" for cells, cut in pattern["over_percent"].items()),
            "status": getattr(assay.wording, pattern["status"].replace(" ", "_")),
            "assessed": pattern["status"] != NOT_ASSESSED,
            "found": pattern["status"] in ("present", "borderline"),
        }
        for name, pattern in result.summary["patterns"].items()
    ]


def _notes(result: Result, assay: Assay) -> list[str]:
    notes = why_not_assessed(result.summary["classes"], assay)
    unproven = [e for n, e in result.summary["classes"].items() if n in assay.whole.classes and e["reason"]]
    if included := sum(entry["count"] for entry in unproven):
        notes.append(f"The {assay.whole.name} include the {plural(included, 'candidate')} that passed a threshold.")
    if outside := [name for name in assay.class_names if name not in assay.whole.classes]:
        notes.append(f"Shares and patterns are of all {assay.whole.name}, which leaves out: {', '.join(outside)}.")
    if assay.patterns:
        notes.append(f"A share whose interval spans its cut-off is {assay.wording.borderline}.")
    return [*notes, *assay.wording.notes]
