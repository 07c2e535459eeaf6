"""Noun phrases that many sentences share."""

from collections.abc import Iterable, Mapping

from coverslip.language import Language


def fields_of(count: int, language: Language) -> str:
    return language.count("{n} field", "{n} fields", count)


def counts_of(counts: Mapping[str, int], language: Language) -> str:
    """As in "2 HSIL, 1 LSIL". Those with none are left out."""
    return ", ".join(f"{language.number(count)} {language.term(name)}" for name, count in counts.items() if count)


def names_of(names: Iterable[str], language: Language) -> str:
    return ", ".join(map(language.term, names))


def nothing_follows(language: Language) -> str:
    return language.say("Nothing can be concluded from these fields.")


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
