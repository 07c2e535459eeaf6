from dataclasses import replace

import pytest
from PIL import Image
from pypdf import PdfReader
from reports import PATIENT, printed, revised
from serving import made_up_case

from coverslip import CoverslipError
from coverslip.cases.signatures import Amendment, Difference
from coverslip.core.field import Reason
from coverslip.core.notes import Note, NoteCode
from coverslip.language.lab import load_lab

LAB = 'name = "Example Cytology"\naddress = """\n1 Example Road\nExampleton"""\nlogo = "logo.jpg"\npaper = "Letter"\n'


@pytest.fixture
def lab(tmp_path):
    Image.new("CMYK", (3000, 400), "navy").save(tmp_path / "logo.jpg")
    (tmp_path / "lab.toml").write_text("\ufeff" + LAB, encoding="utf-8", newline="\r\n")
    return tmp_path / "lab.toml"


def test_the_pdf_is_archival_and_has_the_lab_s_letterhead_and_paper(lab, tmp_path):
    pages = printed(revised(made_up_case("oscc", "normal"), "no-carcinoma", lab=load_lab(lab), info=PATIENT), tmp_path)
    assert pages[0].startswith("Example Cytology 1 Example Road Exampleton")
    assert all("Zoë Müller" in page and "P-77" in page for page in pages)
    reader = PdfReader(tmp_path / "report.pdf")
    assert (reader.xmp_metadata.pdfaid_part, reader.xmp_metadata.pdfaid_conformance) == ("2", "B")
    assert list(reader.pages[0].mediabox) == [0, 0, 612, 792]
    assert [image.image.size for image in reader.pages[0].images] == [(720, 96)]


def test_the_signature_stays_on_the_first_page_however_long_the_rest_is(lab, tmp_path):
    info = dict.fromkeys([*PATIENT, "site", "referrer"], "Long " * 60) | {f"key {n}": "x" * 150 for n in range(30)}
    differences = [Difference("comment", "", "Before " * 500, "After " * 500)] * 9
    comment = "".join(f"Line {number} of the comment.\n" for number in range(200))
    case = made_up_case("pap", ["HSIL"] * 30, ["SCC"], unfit={2: Reason.DARK})
    amendment = Amendment(1, "2026-01-01T09:00:00+00:00", differences)
    first, *appendix = printed(
        revised(case, "HSIL", comment, reviewed=[1], lab=load_lab(lab), info=info, amendment=amendment), tmp_path
    )
    assert "intraepithelial lesion (HSIL)" in first and "Dr A" in first and "Line 0 of" in first
    assert appendix[0].startswith("Appendix")
    assert all(words in " ".join(appendix) for words in ("Cells seen by the signer", "Line 199 of", "Key 29"))


def test_an_accession_number_that_is_broken_over_two_lines_gains_no_hyphen(tmp_path):
    accession = "-".join(["2027"] * 12)
    result = revised(made_up_case("oscc", "normal"), lab=load_lab(language="pt"), info={"accession": accession})
    assert accession in printed(result, tmp_path)[0].replace(" ", "").partition("Data")[0]


def test_a_character_that_no_font_has_is_spelt_out_with_a_notice(tmp_path):
    case = made_up_case("oscc", "normal")
    first = printed(replace(case, info={"patient_name": "Жанна \U00011f04", "site": "left\tcheek\r\n"}), tmp_path)[0]
    assert "Жанна [U+11F04]" in first and "no font for some characters" in first
    assert first.count("[U+") == 3  # in the details, the notice and the footer
    assert "\U00011f04" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('adress = "x"', "adress: no such key"),
        ('paper = "A3"', "paper"),
        ('logo = "missing.png"', "does not exist"),
        ('logo = "lab.toml"', "PNG or JPEG"),
        ('language = "xx"', "en, it, pt"),
        ("name = Example", "not valid TOML"),
    ],
)
def test_a_mistake_in_the_lab_s_file_is_named(tmp_path, text, words):
    (tmp_path / "lab.toml").write_text(text)
    with pytest.raises(CoverslipError, match=words):
        load_lab(tmp_path / "lab.toml")


def test_pictures_shrink_so_that_the_positive_field_stays_on_a_crowded_first_page(lab, tmp_path):
    case = made_up_case("oscc", "oscc", "uncertain", "normal", "normal", unfit={4: Reason.OTHER_SPECIMEN})
    notes = [Note(NoteCode.SPECIMEN_UNCHECKED)] * 3
    first = printed(revised(case, lab=load_lab(lab), info=PATIENT, notes=notes), tmp_path)[0]
    assert "Fields that need a human look" in first and "The most suspicious fields" in first
