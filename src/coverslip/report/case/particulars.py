"""Whose specimen it is, as a report prints it."""

import datetime
import re

from coverslip.cases.result import CaseResult
from coverslip.core.details import Day
from coverslip.language import Language, capitalised

Entry = tuple[str, str]
"""A label and its value."""

_MOST_OTHERS = 6  # details under keys of the lab's own that the first page has room for
_LONGEST = 200  # characters of one of them


def label_of(key: str, language: Language) -> str:
    labels = {
        "patient_name": language.say("Patient"),
        "patient_id": language.say("Patient ID"),
        "birth_date": language.say("Date of birth"),
        "accession": language.say("Accession no."),
        "site": language.say("Site"),
        "collected": language.say("Collected"),
        "referrer": language.say("Referred by"),
        "case": language.say("Case"),
        "sex": language.say("Sex"),
        "age": language.say("Age"),
        "note": language.say("Note"),
        "notes": language.say("Notes"),
    }
    return labels.get(key.lower()) or language.term(capitalised(re.sub(r"\bid\b", "ID", key.replace("_", " "))))


def day_text(day: Day, language: Language) -> str:
    """A date that could mean several days stays as it was typed."""
    return language.date(day) if isinstance(day, datetime.date) else day


def iso_day_text(iso: str, language: Language) -> str:
    return language.date(datetime.date.fromisoformat(iso[:10]))


def shortened(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def patient(result: CaseResult) -> list[Entry]:
    return _given(result, "patient_name", "patient_id", "birth_date", "referrer")


def specimen(result: CaseResult) -> list[Entry]:
    language = result.summary.language
    return [
        (label_of("case", language), result.case),
        *_given(result, "accession", "site", "collected"),
        (language.say("Analysed"), iso_day_text(result.date, language)),
    ]


def others(result: CaseResult) -> tuple[list[Entry], list[Entry]]:
    """The lab's own details: those for the first page, and those for the appendix."""
    first: list[Entry] = []
    later: list[Entry] = []
    for key, value in result.details.other.items():
        fits = len(first) < _MOST_OTHERS and len(key) + len(value) <= _LONGEST
        (first if fits else later).append((label_of(key, result.summary.language), value))
    return first, later


def identity(result: CaseResult) -> str:
    """One line, by which a loose page is known."""
    entries = [(label_of("case", result.summary.language), result.case), *_given(result, "patient_id", "accession")]
    parts = [f"{label} {shortened(value, 60)}" for label, value in entries]
    return " · ".join(filter(None, [shortened(result.details.patient_name, 60), *parts]))


def _given(result: CaseResult, *keys: str) -> list[Entry]:
    language = result.summary.language
    values = {key: getattr(result.details, key) for key in keys}
    return [(label_of(key, language), day_text(value, language)) for key, value in values.items() if value]
