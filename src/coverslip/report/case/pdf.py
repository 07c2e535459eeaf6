"""`report.pdf`, set by Typst as PDF/A. All text goes in as JSON, so none of it can act as markup."""

import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import typst

from coverslip.language.lab import Lab
from coverslip.report.case.blocks import Picture, Room
from coverslip.report.case.document import Document
from coverslip.report.case.pictures import Jpegs, pictures_in

ON_PAPER = Room(printed=True, of_a_class=9, suspects=48, fields=24, rows=300)
_TEMPLATE = Path(__file__).parent / "templates" / "report.typ"
_STANDARD: Any = "a-2b"
_UNUSUAL = re.compile(r"[^\t\r\n -~\xa0-\u017f\u2010-\u2027]")  # beyond what Typst's own fonts are known to have


def write_pdf(document: Document, lab: Lab, jpegs: Jpegs, path: Path) -> None:
    language = lab.speech
    jpegs.make(pictures_in(document.first_page + document.appendix))
    with tempfile.TemporaryDirectory(dir=path.parent) as name:
        folder = Path(name)
        files: dict[bytes, str] = {}

        def plain(part: object) -> dict[str, Any]:
            if not isinstance(part, Picture):
                return vars(part)
            file = files.setdefault(jpegs[part], f"{len(files)}.jpg")
            return vars(part) | {"jpeg": file, "aspect": part.aspect}

        data = {
            "document": document,
            "lab": {"name": lab.name, "address": lab.address, "logo": bool(lab.logo), "paper": lab.paper},
            "language": language.code.partition("-")[0],
            "page": language.say("Page {page} of {pages}", page="{page}", pages="{pages}"),
            "unprintable": "",
        }
        data = json.loads(json.dumps(data, default=plain))
        for jpeg, file in files.items():
            (folder / file).write_bytes(jpeg)
        (folder / "logo.png").write_bytes(lab.logo)
        shutil.copyfile(_TEMPLATE, folder / _TEMPLATE.name)

        # Searching the system's fonts can take longer than all the rest, and one font has all that is usual.
        unusual = sorted(set(_UNUSUAL.findall("".join(_texts(data)))))
        fonts = typst.Fonts(include_system_fonts=False)
        if missing := _unprintable(unusual, fonts):
            fonts = typst.Fonts()
            missing = _unprintable(missing, fonts)
        if missing:
            data = _spelt_out(data, {ord(character): f"[U+{ord(character):04X}]" for character in missing})
            data["unprintable"] = language.say(
                "This computer has no font for some characters. They are printed as their numbers, such as {example}. "
                "The file report.html shows them.",
                example=f"[U+{ord(missing[0]):04X}]",
            )
        (folder / "data.json").write_text(json.dumps(data))
        compiler = typst.Compiler(folder / _TEMPLATE.name, font_paths=fonts)
        compiler.compile(output=path, pdf_standards=[_STANDARD], pdf_tags=False)


def _unprintable(characters: list[str], fonts: typst.Fonts) -> list[str]:
    """PDF/A forbids an empty box in place of a character, so Typst refuses each that no font has."""
    if not characters:
        return []
    source = b'#set document(date: datetime(year: 2000, month: 1, day: 1))\n#json(bytes(sys.inputs.text)).join(" ")'
    try:
        compiler = typst.Compiler(source, font_paths=fonts, sys_inputs={"text": json.dumps(characters)})
        compiler.compile(pdf_standards=[_STANDARD], pdf_tags=False)
    except typst.TypstError:
        if len(characters) == 1:
            return characters
        half = len(characters) // 2
        return _unprintable(characters[:half], fonts) + _unprintable(characters[half:], fonts)
    return []


def _texts(data: Any) -> list[str]:
    if isinstance(data, dict):
        data = list(data.values())
    if isinstance(data, list):
        return [text for part in data for text in _texts(part)]
    return [data] if isinstance(data, str) else []


def _spelt_out(data: Any, table: dict[int, str]) -> Any:
    if isinstance(data, dict):
        return {key: _spelt_out(value, table) for key, value in data.items()}
    if isinstance(data, list):
        return [_spelt_out(part, table) for part in data]
    return data.translate(table) if isinstance(data, str) else data
