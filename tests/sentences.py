"""Every sentence that a report can hold. Run as a module, it rewrites the template and updates the catalogues."""

import ast
import datetime
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

import coverslip
from coverslip.assays.signing import form_of, signing_of
from coverslip.files.shipped import built_in_assays
from coverslip.language.catalogue import FOLDER, TEMPLATE

SOURCE = Path(coverslip.__file__).parent
SENTENCES = {"say": 1, "count": 2, "translatable": 1}  # how many of each function's first arguments are sentences
HEADER = """\
# The sentences of coverslip's reports. For a new language, copy this file to de.po or the like, add a line such as
# "Language: de\\n" to its header, and fill in each msgstr. Keep the names in {braces}. Pass the file as --language.
#"""


def sentences_in(path):
    """Babel's own extractor passes over calls inside an f-string."""
    calls = [node for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda node: (node.lineno, node.col_offset)):
        wanted = SENTENCES.get(getattr(call.func, "attr", None) or getattr(call.func, "id", None))
        texts = [node.value for node in call.args[:wanted] if isinstance(node, ast.Constant)]
        if len(texts) == wanted:
            yield texts[0] if wanted == 1 else tuple(texts)


def words_of(assay):
    yield from (assay.title, signing_of(assay).title, assay.whole.name, *assay.class_names, *assay.groups)
    yield from (words for entry in assay.classes for words in (entry.title, entry.wording))
    yield from (pattern.name for pattern in assay.patterns)
    yield from assay.wording.model_dump(exclude={"notes"}).values()
    yield from assay.wording.notes
    if assay.grading:
        yield from (assay.grading.source, *(row.name for row in assay.grading.rows))
    if assay.screening:
        yield from (assay.screening.name, *assay.screening.statements)
        yield from (group for grouping in assay.screening.flag for group in assay.groupings[grouping])
    for question in form_of(assay):
        yield from (question.label, *(choice.text for choice in question.choices))


def template():
    catalogue = Catalog(project="coverslip", header_comment=HEADER, fuzzy=False, charset="utf-8")
    for folder in "assays", "report/case":
        for path in sorted((SOURCE / folder).rglob("*.py")):
            for message in sentences_in(path):
                catalogue.add(message)
    pages = [("*.html", "jinja2.ext:babel_extract")]
    for _, _, message, *_ in extract_from_dir(SOURCE / "report/case/templates", pages, keywords={"say": (1,)}):
        catalogue.add(message)
    assays = [coverslip.load_assay(name) for name in built_in_assays()]
    for assay in assays:
        if assay.sizes:
            catalogue.add((assay.sizes.noun, f"{assay.sizes.noun}s"))
    for words in filter(None, (words for assay in assays for words in words_of(assay))):
        catalogue.add(words)
    return catalogue


def save(catalogue, path):
    catalogue.creation_date = datetime.datetime(2027, 1, 2, 1, 15, tzinfo=datetime.UTC)  # or every merge conflicts
    for message in catalogue:
        message.flags.discard("python-format")
    with path.open("wb") as stream:
        write_po(stream, catalogue, width=120, ignore_obsolete=True, no_location=True)


if __name__ == "__main__":
    save(template(), TEMPLATE)
    for path in FOLDER.glob("*.po"):
        with path.open("rb") as stream:
            catalogue = read_po(stream)
        catalogue.update(template(), no_fuzzy_matching=True)
        save(catalogue, path)
