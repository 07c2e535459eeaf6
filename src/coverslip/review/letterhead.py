"""The lab's file, as the browser reads and edits it."""

import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from coverslip.core.errors import CoverslipError, mistakes_by_key
from coverslip.files.output import replacing
from coverslip.files.settings import read_settings
from coverslip.language.catalogue import built_in_language, built_in_languages
from coverslip.language.lab import Lab, LabFile, load_lab, read_logo

LAB_FILE = "lab.toml"
_LOGO = "lab-logo.png"


class Letterhead:
    def __init__(self, path: Path) -> None:
        self._path = path

    def lab(self) -> Lab:
        return load_lab(self._path) if self._path.exists() else Lab()

    def for_case(self, own: Lab) -> Lab:
        """The lab's file gives the letterhead, if there is one. A case keeps the language that it was given."""
        if not self._path.exists():
            return own
        if own == Lab():
            return self.lab()
        return replace(self.lab(), language=own.language, catalogue=own.catalogue)

    def described(self) -> dict[str, Any]:
        """A file with a mistake is shown as far as it can be, so that the page can mend it."""
        keys = self._keys()
        described = keys.model_dump() | {"logo": bool(keys.logo), "languages": self._languages(keys), "error": None}
        try:
            self.lab()
        except CoverslipError as error:
            described["error"] = str(error)
        return described

    def save(self, **changed: str) -> None:
        if "name" not in changed and self._path.exists():  # a logo alone must not replace a file that has a mistake
            read_settings(self._path, LabFile)
        keys = self._keys()
        if changed.get("language", keys.language) not in self._languages(keys):
            raise CoverslipError(f'There is no language "{changed["language"]}".')
        try:
            keys = LabFile.model_validate(keys.model_dump() | changed)
        except ValidationError as error:
            raise CoverslipError(f"Nothing was saved. {mistakes_by_key(error)}.") from error
        with replacing(self._path) as scratch:
            scratch.write_text(tomli_w.dumps(keys.model_dump(), multiline_strings=True), encoding="utf-8")

    def save_logo(self, content: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (sent := Path(folder) / "logo").write_bytes(content)
            try:
                logo = read_logo(sent)
            except CoverslipError as error:
                raise CoverslipError("That file cannot be read as a logo. Save it as a PNG or JPEG file.") from error
        with replacing(self._path.with_name(_LOGO)) as scratch:
            scratch.write_bytes(logo)
        self.save(logo=_LOGO)

    def remove_logo(self) -> None:
        self.save(logo="")
        self._path.with_name(_LOGO).unlink(missing_ok=True)

    def is_logo(self, path: Path) -> bool:
        return path.name == _LOGO or path == (self._path.parent / self._keys().logo).resolve()

    def _keys(self) -> LabFile:
        with suppress(CoverslipError):
            return read_settings(self._path, LabFile)
        return LabFile()

    def _languages(self, keys: LabFile) -> dict[str, str]:
        return {keys.language: keys.language} | language_names()


def language_names() -> dict[str, str]:
    return {code: built_in_language(code).name for code in built_in_languages()}
