"""The sentences of a report, in the reader's language. Each language is one gettext catalogue in this folder.

The code gives every sentence whole and in English, with names in braces for what is filled in:

    language.say("Signed by {name}", name=signer)
    language.count("{n} field", "{n} fields", len(fields))
"""

from __future__ import annotations

import datetime


class Language:
    """English, which needs no catalogue, so that Babel is imported only for another language."""

    code = "en"
    name = "English"
    by_a_model = False  # whether a model translated it, which a report then says

    def say(self, message: str, /, **values: object) -> str:
        """A sentence of the code's. Whole numbers among `values` are written the language's way."""
        return self._filled(self.term(message), values)

    def count(self, singular: str, plural: str, n: int, /, **values: object) -> str:
        """The form of a sentence that suits the number `n`, which it may name as `{n}`."""
        return self._filled(self.form(singular, plural, n), values | {"n": n})

    def untranslated(self) -> list[str]:
        return []

    def term(self, text: str) -> str:
        """An assay's own words, such as the name of a class. Those that the catalogue lacks stay as they are."""
        return text

    def number(self, value: float, decimals: int = 0) -> str:
        return f"{value:,.{decimals}f}"

    def rounded(self, value: float, digits: int = 3) -> str:
        """To so many significant digits, without trailing zeros."""
        written = f"{float(f'{value:.{digits}g}'):f}".rstrip("0")
        return self.number(float(written), len(written.partition(".")[2]))

    def percent(self, value: float, decimals: int = 1) -> str:
        """`value` is from 0 to 100."""
        return f"{self.number(value, decimals)}%"

    def date(self, day: datetime.date) -> str:
        return day.isoformat()

    def listed(self, items: list[str]) -> str:
        """As in "a, b and c"."""
        if len(items) < 2:
            return "".join(items)
        return f"{', '.join(items[:-1])} and {items[-1]}"

    def form(self, singular: str, plural: str, n: int) -> str:
        """Like `term`, for a noun of an assay's that follows the number `n`."""
        return singular if n == 1 else plural

    def _filled(self, message: str, values: dict[str, object]) -> str:
        return message.format_map(
            {name: self.number(value) if isinstance(value, int) else value for name, value in values.items()}
        )


ENGLISH = Language()


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def translatable(text: str) -> str:
    """Puts a constant in the catalogues. `Language.term` translates it where it is printed."""
    return text
