"""How a count is written in a table."""

from collections.abc import Mapping
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.assays.phrases import fields_of
from coverslip.assays.rules import Count
from coverslip.assays.summary import Summary
from coverslip.language import Language, capitalised
from coverslip.report.case.blocks import Row


def is_given(count: Count) -> bool:
    """Whether it has a row of its own. The others share one line."""
    return count.assessed or count.marked > 0


def count_text(count: Count, summary: Summary) -> str:
    language = summary.language
    if count.doubt and count.marked:
        return language.say("at least {value}", value=count.marked)
    if count.count and count.doubt and count.doubt == summary.facts.void:
        return candidates_text(count.count, language)
    if count.doubt:
        return language.term(summary.facts.assay.wording.not_assessed)
    if count.confirmed and not count.count:
        if reviewed := summary.facts.counted.how_many(lambda field: field.reviewed):
            return language.say("none seen in {fields}", fields=fields_of(reviewed, language))
        return language.say("none seen, with no field fully reviewed")
    return language.number(count.count)


def candidates_text(count: int, language: Language) -> str:
    return language.count("{n} candidate", "{n} candidates", count)


def share_text(count: Count, language: Language) -> str:
    return "" if count.percent is None else language.percent(count.percent)


def interval_text(interval: list[float] | None, language: Language) -> str:
    return "–".join(language.number(end, 1) for end in interval or [])


def chance_text(chance: float, language: Language) -> str:
    """No model is certain."""
    if chance < 0.01:
        return f"<{language.percent(1, 0)}"
    return f">{language.percent(99, 0)}" if chance > 0.99 else language.percent(100 * chance, 0)


def interval_row(name: str, color: str, count: Count, summary: Summary) -> Row:
    """Its name, count, share and interval."""
    language = summary.language
    cells = [count_text(count, summary), share_text(count, language), interval_text(count.interval, language)]
    return Row([capitalised(name), *cells], color)


def panel_row(name: str, color: str, count: Count, summary: Summary) -> dict[str, Any]:
    """For the terminal, and for the panel beside a review."""
    return {
        "name": name,
        "color": color,
        "assessed": is_given(count),
        "count": count_text(count, summary),
        "percent": share_text(count, summary.language) if len(summary.classes) > 1 else "",
    }


def not_assessed_line(counts: Mapping[str, Count], assay: Assay, language: Language, candidates: bool) -> list[str]:
    """One line for all of `counts` that have no row, or nothing. The keys are their names as printed."""
    names = []
    for name, count in counts.items():
        if is_given(count):
            continue
        if candidates and count.count:
            name = language.count("{name} ({n} candidate)", "{name} ({n} candidates)", count.count, name=name)
        names.append(name)
    if not names:
        return []
    line = language.say(
        "{not_assessed}, which does not mean absent: {names}.",
        not_assessed=capitalised(language.term(assay.wording.not_assessed)),
        names=", ".join(names),
    )
    return [line]


def why_not_assessed(summary: Summary) -> list[str]:
    language = summary.language
    assay = summary.facts.assay
    doubts = {count.doubt for count in summary.classes.values() if count.doubt and not count.assessed}
    if not doubts:
        return []
    cause = language.say(
        "the model was measured on fewer than {examples} examples of that type, or found under {share} of them",
        examples=assay.proof.min_examples,
        share=language.percent(100 * assay.proof.min_recall, 0),
    )
    if len(doubts) == 1:
        cause = doubts.pop().text(language)
    words = capitalised(language.term(assay.wording.not_assessed))
    return [language.say("“{not_assessed}” means that {cause}.", not_assessed=words, cause=cause)]
