"""Languages other than English. Each is a gettext catalogue: one of those in this folder, or a lab's own."""

import datetime
import functools
import gettext
import io
from pathlib import Path
from string import Formatter
from typing import TYPE_CHECKING

from coverslip.core.errors import CoverslipError
from coverslip.language import ENGLISH, Language

if TYPE_CHECKING:
    from babel.messages import Catalog

FOLDER = Path(__file__).parent
TEMPLATE = FOLDER / "template.pot"  # every sentence, with no translation


def built_in_languages() -> list[str]:
    return [ENGLISH.code, *sorted(path.stem for path in FOLDER.glob("*.po"))]


@functools.cache
def built_in_language(code: str) -> Language:
    if code == ENGLISH.code:
        return ENGLISH
    if code not in built_in_languages():
        known = ", ".join(built_in_languages())
        raise CoverslipError(f'There is no language "{code}". Give one of {known}, or the path of a .po file.')
    return translation((FOLDER / f"{code}.po").read_text(encoding="utf-8"))


@functools.lru_cache(8)
def translation(text: str) -> "Translation":
    """From the text of a .po file. Raises a ValueError that says what is wrong with it."""
    from babel import UnknownLocaleError
    from babel.messages.pofile import PoFileError, read_po

    try:
        return Translation(read_po(io.StringIO(text), abort_invalid=True))
    except (PoFileError, UnknownLocaleError) as error:
        raise ValueError(str(error)) from error


class Translation(Language):
    def __init__(self, catalogue: "Catalog") -> None:
        if catalogue.locale is None:
            raise ValueError('its header names no known language. Add a line such as "Language: de\\n"')
        self._locale = catalogue.locale
        self._plural = gettext.c2py(catalogue.plural_expr)
        self._forms: dict[str, tuple[str, ...]] = {}
        self.code = str(self._locale).replace("_", "-")
        self.name = (self._locale.get_display_name() or self.code).capitalize()
        self.by_a_model = catalogue.last_translator.startswith("Model-translated")
        for message in catalogue:
            sources = _as_tuple(message.id)
            forms = _as_tuple(message.string or "")
            if sources[0] and all(forms) and not message.fuzzy:
                _require_known_names(sources, forms)
                self._forms[sources[0]] = forms

    def untranslated(self) -> list[str]:
        """The sentences of the template that it lacks. A report gives those in English."""
        from babel.messages.pofile import read_po

        with TEMPLATE.open("rb") as stream:
            sources = [_as_tuple(message.id)[0] for message in read_po(stream)]
        return [source for source in sources if source and source not in self._forms]

    def term(self, text: str) -> str:
        return self._forms.get(text, (text,))[0]

    def number(self, value: float, decimals: int = 0) -> str:
        from babel.numbers import format_decimal

        pattern = f"#,##0.{'0' * decimals}".rstrip(".")
        return format_decimal(round(value, decimals), pattern, locale=self._locale)

    def date(self, day: datetime.date) -> str:
        from babel.dates import format_date

        return format_date(day, "medium", locale=self._locale)

    def listed(self, items: list[str]) -> str:
        from babel.lists import format_list

        return format_list(items, locale=self._locale)

    def form(self, singular: str, plural: str, n: int) -> str:
        if singular not in self._forms:
            return super().form(singular, plural, n)
        forms = self._forms[singular]
        return forms[min(self._plural(n), len(forms) - 1)]


def _as_tuple(text: str | tuple[str, ...] | list[str]) -> tuple[str, ...]:
    return (text,) if isinstance(text, str) else tuple(text)


def _require_known_names(sources: tuple[str, ...], forms: tuple[str, ...]) -> None:
    """A mistake in braces would otherwise stop the first report that needs the sentence."""
    known = _names_in(sources)
    try:
        unknown = _names_in(forms) - known
    except ValueError as error:
        raise ValueError(f'the translation of "{sources[0]}" has an unpaired brace') from error
    if unknown:
        raise ValueError(f'the translation of "{sources[0]}" has {{{min(unknown)}}}, which the English has not')


def _names_in(texts: tuple[str, ...]) -> set[str]:
    parts = [part for text in texts for part in Formatter().parse(text)]
    return {f"{name}{spec or ''}{conversion or ''}" for _, name, spec, conversion in parts if name is not None}
