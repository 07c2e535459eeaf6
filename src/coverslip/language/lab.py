"""A lab's letterhead, language and paper, from its TOML file."""

from __future__ import annotations

import base64
import io
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from coverslip.core.errors import CoverslipError
from coverslip.core.schema import Schema
from coverslip.files.reading import read_text
from coverslip.files.settings import read_settings
from coverslip.language import Language
from coverslip.language.catalogue import built_in_language, translation

Paper = Literal["a4", "letter"]
_LOGO_PIXELS = 720, 240  # 300 dots an inch at the size that it is printed
_ADDRESS_LINES = 6


class LabFile(Schema):
    """The keys of the file. A path in it starts from the file's own folder."""

    name: str = Field(default="", max_length=200)
    address: str = Field(default="", max_length=500)
    logo: str = ""
    language: str = "en"  # a code, or the path of a .po file
    paper: Paper = "a4"

    @field_validator("address", mode="before")
    @classmethod
    def _as_lines(cls, address: Any) -> Any:
        lines = address.strip().splitlines() if isinstance(address, str) else address
        if not isinstance(lines, list):
            return address
        if len(lines) > _ADDRESS_LINES:
            raise ValueError(f"a letterhead has room for {_ADDRESS_LINES} lines")
        return "\n".join(str(line).strip() for line in lines)

    @field_validator("paper", mode="before")
    @classmethod
    def _in_either_case(cls, paper: Any) -> Any:
        return paper.lower() if isinstance(paper, str) else paper


@dataclass(frozen=True)
class Lab:
    """It refers to no file, so a case keeps it and is signed under it on any machine."""

    name: str = ""
    address: str = ""
    logo: bytes = b""  # a PNG
    language: str = "en"
    paper: Paper = "a4"
    catalogue: str = ""  # the text of the lab's own .po file, if `language` is that one's

    @property
    def speech(self) -> Language:
        return translation(self.catalogue) if self.catalogue else built_in_language(self.language)

    def speaking(self, language: str | Path, folder: Path = Path()) -> Lab:
        """The same letterhead in another language: a code such as "it", or the path of a .po file."""
        if language == self.language:
            return self
        if Path(language).suffix.lower() not in (".po", ".pot"):
            code = str(language).lower().replace("_", "-").partition("-")[0]  # "pt-BR" is "pt"
            return replace(self, language=built_in_language(code).code, catalogue="")
        path = folder / language
        text = read_text(path)
        try:
            return replace(self, language=translation(text).code, catalogue=text)
        except ValueError as error:
            raise CoverslipError(f"{path} cannot be used as a language: {error}.") from error

    def to_json(self) -> dict[str, str]:
        return asdict(self) | {"logo": base64.b64encode(self.logo).decode()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Lab:
        return replace(cls(**stored), logo=base64.b64decode(stored.get("logo", "")))


def load_lab(lab: Lab | str | Path | None = None, language: str | Path | None = None) -> Lab:
    """Open a lab's file. `language` replaces the one in it. With neither, reports are in English on plain A4."""
    if lab is None:
        lab = Lab()
    elif not isinstance(lab, Lab):
        path = Path(lab)
        keys = read_settings(path, LabFile)
        logo = read_logo(path.parent / keys.logo) if keys.logo else b""
        lab = Lab(keys.name, keys.address, logo, paper=keys.paper).speaking(keys.language, path.parent)
    return lab.speaking(language) if language else lab


def read_logo(path: Path) -> bytes:
    """A small PNG, without the file's metadata."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as image:
            logo = ImageOps.exif_transpose(image).convert("RGBA")
    except FileNotFoundError as error:
        raise CoverslipError(f"The logo {path} does not exist. Its path starts from the lab's file.") from error
    except (OSError, Image.DecompressionBombError) as error:
        raise CoverslipError(f"The logo {path} cannot be read. Save it as a PNG or JPEG file.") from error
    logo.thumbnail(_LOGO_PIXELS)
    logo.info.clear()
    stream = io.BytesIO()
    logo.save(stream, "PNG")
    return stream.getvalue()
