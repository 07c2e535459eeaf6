import html
import re
from dataclasses import replace

import pytest
import sentences
from babel.messages import Catalog
from babel.messages.pofile import read_po
from reports import PATIENT, document_of, printed, revised, words_in
from serving import made_up_case
from summaries import UNPROVEN

from coverslip import CoverslipError
from coverslip.cases.signatures import Amendment, Difference, Visit
from coverslip.core.field import Reason
from coverslip.core.notes import Note, NoteCode
from coverslip.language.catalogue import FOLDER, TEMPLATE, built_in_language, built_in_languages
from coverslip.language.lab import load_lab

PLACEHOLDER = re.compile(r"\{\w+\}")
UPDATE = "Run scripts/update_languages, and translate what it adds."
CASES = {
    "nasal": ([["neutrophil"] * 9 + ["mast cell", "lymphocyte?"]] * 10, "neutrophilic"),
    "pap": ([["negative", "LSIL", "HSIL", "SCC?"]] * 2, "HSIL"),
    "pap-sipakmed": ([["parabasal", "koilocytotic"]] * 2, "NILM"),
    "keratin": ([["keratin pearl"]] * 6, "present"),
    "oscc": (["oscc", "uncertain", "normal"], "carcinoma"),
    "oscc-grade": (["well", "poor", "well"], "poor"),
}
# What is the same in every language: the made-up case's own names, units, and the names of files and commands.
UNTRANSLATED = {"made", "up", "synthetic", "jpg", "Dr", "UTC", "px", "mm"}


def messages(path):
    with path.open("rb") as stream:
        return [message for message in read_po(stream) if message.id]


def test_the_template_has_every_sentence_of_the_code_and_of_the_built_in_assays():
    assert {m.id for m in messages(TEMPLATE)} == {m.id for m in sentences.template() if m.id}, UPDATE


@pytest.mark.parametrize("code", built_in_languages()[1:])
def test_a_built_in_language_translates_every_sentence_with_all_its_values(code):
    assert built_in_language(code).untranslated() == [], UPDATE
    for message in messages(FOLDER / f"{code}.po"):
        pairs = zip(message.id, message.string, strict=True) if message.pluralizable else [(message.id, message.string)]
        assert all(set(PLACEHOLDER.findall(a)) == set(PLACEHOLDER.findall(b)) for a, b in pairs), message.id


@pytest.fixture(scope="module")
def wordless(tmp_path_factory):
    """A lab's own language, which has no Latin letter, so that any which a report prints is untranslated."""
    catalogue = Catalog(locale="ja", charset="utf-8", fuzzy=False)
    for message in messages(TEMPLATE):
        source = message.id[0] if message.pluralizable else message.id
        text = " ".join(["§", *PLACEHOLDER.findall(source)])
        catalogue.add(message.id, (text,) if message.pluralizable else text)
    path = tmp_path_factory.mktemp("language") / "ours.po"
    sentences.save(catalogue, path)
    return load_lab(language=path)


def versions(assay, lab):
    """A draft with every kind of note and of field, and the same case signed."""
    fields, conclusion = CASES[assay]
    unfit = dict(enumerate([Reason.DARK, Reason.BLURRED, Reason.OTHER_SPECIMEN], len(fields) + 1))
    case = made_up_case(assay, *fields, *fields[:1] * 3, unfit=unfit)
    case = replace(case, fields=[replace(field, tissue=5e5, mpp=0.5) for field in case.fields], lab=lab)
    values = {"scale": 2, "mpp": 0.5, "score": 0.3, "count": 1, "fields": 2, "folders": "1"}
    notes = [Note(code, values) for code in NoteCode if code is not NoteCode.TEXT]
    amendment = Amendment(1, "2026-01-01T09:00:00+00:00", [Difference("detail", "accession", "1", "2")])
    visit = Visit("1", "", "2025-06-01", "", "", {}, {}, {}, {})
    yield revised(case, weak={case.assay.class_names[-1]: UNPROVEN})
    yield revised(case, notes=notes)
    yield revised(case, conclusion, reviewed=[1], confirmed=case.classes[:1], amendment=amendment, earlier=[visit])


@pytest.mark.parametrize("assay", CASES)
def test_no_report_has_a_word_that_is_not_in_the_catalogue(assay, wordless):
    for result in versions(assay, wordless):
        words = set(re.findall("[A-Za-z]{2,}", words_in(document_of(result))))
        assert words <= UNTRANSLATED


def test_nor_do_the_page_and_the_pdf_add_one(wordless, tmp_path):
    pages = printed(list(versions("nasal", wordless))[-1], tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    visible = html.unescape(re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL))
    assert set(re.findall("[A-Za-z]{2,}", " ".join([*pages, visible]))) <= UNTRANSLATED


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("it", ["Quadro neutrofilo", "21 mar 1974", "1.080 90,0%", "in 1 campo", "tradotti", "Pagina 1 di"]),
        ("pt", ["Padrão neutrofílico", "21 de mar. de 1974", "1.080 90,0%", "em 1 campo", "traduzidos"]),
    ],
)
def test_numbers_dates_and_plurals_are_the_language_s_and_it_is_said_to_be_translated(code, expected, tmp_path):
    case = made_up_case("nasal", ["neutrophil"] * 1080 + ["epithelial"] * 120)
    words = words_in(document_of(revised(case, lab=load_lab(language=code), info=PATIENT)))
    words += built_in_language(code).say("Page {page} of {pages}", page=1, pages=2)
    assert [text for text in expected if text not in words] == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('msgid "Case"\nmsgstr "Fall"', "Language: de"),
        ('msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "Field {number}"\nmsgstr "Feld {Nummer}"', "{Nummer}"),
        ('msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "Field {number}"\nmsgstr "Feld {number"', "unpaired brace"),
        ("Case = Fall", "cannot be used as a language"),
    ],
)
def test_a_mistake_in_a_lab_s_own_language_is_named_before_any_report(tmp_path, text, words):
    (tmp_path / "de.po").write_text(text)
    with pytest.raises(CoverslipError, match=re.escape(words)):
        load_lab(language=tmp_path / "de.po")
