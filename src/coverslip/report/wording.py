"""The sentences and table cells of a case's report. The page, the PDF and the terminal all print these."""

import re
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.assays.rules import NOT_ASSESSED
from coverslip.core.result import Result

SYNTHETIC = "Synthetic case: these fields were drawn by a program. They show the report, not the model's accuracy."


def worded(result: Result, assay: Assay, model_terms: str) -> dict[str, Any]:
    summary, counted = result.summary, len(result.counted_fields)
    whole = f"{summary['denominator']['count']:,} {summary['denominator']['name']}"
    left_out = [{"name": f.name, "reason": " ".join(f.notes)} for f in result.fields if f.status != "ok"]
    cautions = [SYNTHETIC] * result.synthetic + result.notes
    if unreadable := len(result.unreadable):
        cautions.append(f"{plural(unreadable, 'photograph')} could not be read or counted.")
    headline, others = _headline(result, assay)
    return {
        "title": assay.title or assay.name,
        "case": result.case,
        "identity": " · ".join([f"Case {result.case}", *(f"{_heading(k)} {v}" for k, v in result.identifiers.items())]),
        "facts": [
            *([_heading(key), value] for key, value in result.info.items()),
            ["Analysed", result.date],
            ["Fields", f"{counted} counted" + (f", {len(left_out)} left out" if left_out else "")],
            ["Model", f"{result.model_name} ({result.model_sha256[:12]})"],
        ],
        "cautions": cautions,
        "headline": headline,
        "subline": f"{whole} in {plural(counted, 'field')}. {others}".strip(),
        "share_heading": f"Share of {whole} (95% interval)",
        "classes": _class_rows(result, assay),
        **_grades(result, assay),
        "patterns": _pattern_rows(result, assay),
        "notes": _notes(result, assay),
        "left_out": left_out,
        "disclaimer": assay.wording.disclaimer,
        "model": f"Model {result.model_name}, SHA-256 {result.model_sha256}. {model_terms}".strip(),
    }


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tags(names: tuple[str, ...]) -> dict[str, str]:
    """A short, distinct tag for each class, so that colour is never the only cue."""
    for length in range(3, 7):
        if len({name[:length] for name in names}) == len(names):
            return {name: name[:length] for name in names}
    return {name: name for name in names}


def _heading(key: str) -> str:
    words = re.sub(r"\bid\b", "ID", key.replace("_", " "))
    return words[:1].upper() + words[1:]


def _headline(result: Result, assay: Assay) -> tuple[str, str]:
    """The answer, and what it leaves open."""
    summary = result.summary
    if not summary["fields_counted"]:
        return "No usable field", "Nothing can be concluded from these photographs."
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
    return headline[0].upper() + headline[1:], unknown and f"Patterns {words.not_assessed}: {unknown}."


def _class_rows(result: Result, assay: Assay) -> list[dict[str, Any]]:
    rows, short = [], tags(assay.class_names)
    for name, entry in result.summary["classes"].items():
        assessed = entry["status"] != NOT_ASSESSED
        row = {"name": name, "tag": short[name], "color": assay.colors[name], "assessed": assessed}
        row |= {"count": f"{entry['count']:,}", "percent": "", "interval": "", "bar": entry["percent"] or 0}
        if not assessed:
            label = result.classes.index(name)
            weak = sum(int(field.candidates.counts()[label]) for field in result.counted_fields)
            parts = [plural(entry["count"], "candidate")] if entry["count"] else []
            parts += [f"{weak} weaker" if parts else plural(weak, "weak candidate")] if weak else []
            row |= {"count": assay.wording.not_assessed, "interval": ", ".join(parts)}
        elif entry["percent"] is not None:
            row |= {"percent": f"{entry['percent']:.1f}%", "interval": "({:.1f}–{:.1f})".format(*entry["interval"])}
        rows.append(row)
    return sorted(rows, key=lambda row: not row["assessed"])


def _grades(result: Result, assay: Assay) -> dict[str, Any]:
    if not (grading := result.summary.get("grading")):
        return {"grades": [], "grades_title": "", "grades_line": "", "grades_note": "", "grades_heading": ""}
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
        "grades_line": given and f"{title}: {given}.",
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
    notes = []
    if any(entry["status"] == NOT_ASSESSED for entry in result.summary["classes"].values()):
        notes.append(
            f"“{assay.wording.not_assessed.capitalize()}” does not mean absent: the model was measured on fewer than "
            f"{assay.proof.min_examples} examples of that type, or found under {assay.proof.min_recall:.0%} of them. "
            "Look at its candidates and at the fields."
        )
    unproven = [e for n, e in result.summary["classes"].items() if n in assay.whole.classes and e["reason"]]
    if included := sum(entry["count"] for entry in unproven):
        notes.append(f"The {assay.whole.name} include the {plural(included, 'candidate')} that passed a threshold.")
    if outside := [name for name in assay.class_names if name not in assay.whole.classes]:
        notes.append(f"Shares and patterns are of all {assay.whole.name}, which leaves out: {', '.join(outside)}.")
    if assay.patterns:
        notes.append(f"A share whose interval spans its cut-off is {assay.wording.borderline}.")
    return [*notes, *assay.wording.notes]
