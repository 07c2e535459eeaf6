"""Whose specimen a case is: the typed form of what a user gives as `info`."""

from __future__ import annotations

import datetime
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

Day = datetime.date | str
"""A date, or the text as it was typed where that can mean several days, as 03/04/1970 can. Empty if not given."""

IDENTIFIERS = ("patient_id", "patient_name", "birth_date", "accession")
_NUMBER = "(id|no|nr|num|number|code|ref|reference|identifier)?"
# Each detail, with the keys that mean it. Case, spaces and punctuation in a key do not matter.
_KEYS = {
    "patient_id": f"patient{_NUMBER}|mrn",
    "patient_name": "patient(full)?name|name",
    "birth_date": "(patient)?(birthdate|dateofbirth|dob)|born",
    "accession": f"accession{_NUMBER}",
    "site": "(specimen)?site",
    "collected": "collected|collectedon|collectiondate|datecollected",
    "referrer": "referrer|referredby|referring(doctor|physician|clinician)",
}
NAMES = tuple(_KEYS)


@dataclass(frozen=True)
class Details:
    patient_id: str = ""
    patient_name: str = ""
    birth_date: Day = ""
    accession: str = ""
    site: str = ""
    collected: Day = ""
    referrer: str = ""
    other: dict[str, str] = field(default_factory=dict)  # the rest of `info`, under its own keys

    @classmethod
    def of(cls, info: Mapping[str, str]) -> Details:
        """`Details.of({"Patient ID": "17", "patient_sex": "F"})` is of patient 17, with the sex in `other`."""
        known: dict[str, str] = {}
        other = {}
        for key, value in info.items():
            name = _detail_named(key)
            if name and name not in known and (key == name or name not in info):
                known[name] = value.strip()
            else:
                other[key] = value
        return cls(
            patient_id=known.get("patient_id", ""),
            patient_name=known.get("patient_name", ""),
            birth_date=_day(known.get("birth_date", "")),
            accession=known.get("accession", ""),
            site=known.get("site", ""),
            collected=_day(known.get("collected", "")),
            referrer=known.get("referrer", ""),
            other=other,
        )

    @property
    def given(self) -> dict[str, str]:
        """The typed details that have a value, as text."""
        return {name: str(getattr(self, name)) for name in NAMES if getattr(self, name)}

    @property
    def identifiers(self) -> dict[str, str]:
        """Those of `given` that say whose specimen it is."""
        return {name: value for name, value in self.given.items() if name in IDENTIFIERS}

    @property
    def info(self) -> dict[str, str]:
        """All details, the typed ones under their standard keys."""
        return self.other | self.given

    def conflicts(self, other: Details) -> list[str]:
        """The identifiers that both give, and give differently."""
        theirs = other.identifiers
        shared = {name: value for name, value in self.identifiers.items() if name in theirs}
        return [name for name, value in shared.items() if comparable(value) != comparable(theirs[name])]


def comparable(text: str) -> str:
    """The same for a name or number however it was typed: in either case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).split())


def _detail_named(key: str) -> str | None:
    letters = re.sub(r"[\W_]", "", key.casefold())
    return next((name for name, pattern in _KEYS.items() if re.fullmatch(pattern, letters)), None)


def _day(text: str) -> Day:
    days = set()
    for order in "%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y":
        with suppress(ValueError):
            days.add(datetime.datetime.strptime(re.sub("[./]", "-", text), order).date())
    return days.pop() if len(days) == 1 else text
