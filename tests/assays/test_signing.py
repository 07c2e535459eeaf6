import pytest
from summaries import field_of, summary_of

from coverslip import CoverslipError, load_assay
from coverslip.assays.form import Verdict
from coverslip.assays.signing import checked, form_of, headline_of
from coverslip.assays.storage import assay_for
from coverslip.core.field import Reason
from coverslip.files.shipped import built_in_assays


def conclusions(assay):
    return [choice.code for choice in form_of(assay)[0].choices]


@pytest.mark.parametrize("name", built_in_assays())
def test_an_assay_that_was_stored_without_conclusions_gets_the_built_in_ones(name):
    stored = load_assay(name).model_copy(update={"signing": None, "name": "ours"})
    assert form_of(stored) == form_of(load_assay(name))


def test_a_pap_model_with_grouped_classes_is_signed_in_bethesda_s_terms():
    grouped = load_assay("pap").grouped("grade").model_copy(update={"signing": None})
    assert "HSIL" in conclusions(grouped) and "HSIL" in conclusions(load_assay("pap-sipakmed"))
    assert summary_of(grouped, ["high grade"], signed="NILM").disagreements


def test_a_lab_s_own_assay_is_signed_by_its_rules():
    assert conclusions(assay_for("blood", ["red", "white"])) == ["normal", "inadequate", "other"]
    assert conclusions(assay_for("skin", ["naevus", "wart"], "classify"))[1:3] == ["naevus", "wart"]


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ({}, "Conclusion: choose one"),
        ({"conclusion": ["NILM"]}, "Adequacy: choose one"),
        ({"conclusion": ["NILM", "HSIL"], "adequacy": ["satisfactory"]}, "only one"),
        ({"conclusion": ["CIN"]}, "not one of"),
        ({"colour": ["red"]}, "no question"),
        ({"conclusion": ["NILM"], "adequacy": ["blood"]}, "does not go with"),
        ({"conclusion": ["other"], "adequacy": ["satisfactory"]}, "Write your conclusion"),
    ],
)
def test_answers_that_are_missing_or_at_odds_are_refused(answers, words):
    with pytest.raises(CoverslipError, match=words):
        checked(load_assay("pap"), Verdict(answers))


def test_a_grade_or_her_own_words_are_in_the_headline():
    oral = load_assay("oscc")
    graded = checked(oral, Verdict({"conclusion": ["carcinoma"], "grade": ["poor"]}))
    assert headline_of(oral, graded) == "Squamous cell carcinoma, poorly differentiated"
    assert headline_of(oral, Verdict({"conclusion": ["other"]}, "Lichen planus\nSee note.")) == "Lichen planus"


@pytest.mark.parametrize(
    ("assay", "content", "signed", "words"),
    [
        ("pap", ["LSIL", "HSIL"], "NILM", "HSIL: 1; LSIL: 1"),
        ("pap", ["LSIL", "SCC"], "LSIL", "SCC: 1"),
        ("pap", ["LSIL"], "HSIL", "Nothing that is counted supports"),
        ("pap", ["LSIL", "HSIL"], "HSIL", ""),
        ("pap", ["HSIL"], "AGC", ""),
        ("oscc", "oscc", "no-carcinoma", "carcinoma pattern flagged: 1"),
        ("oscc", "normal", "carcinoma", "Nothing that is counted supports"),
        ("nasal", ["eosinophil"] * 50, "normal", "show the eosinophilic pattern"),
        ("nasal", ["epithelial"] * 50, "eosinophilic", "do not reach"),
        ("nasal", ["eosinophil", "mast cell"] * 30, "eosinophilic-mast-cell", ""),
        ("keratin", ["keratin pearl"], "absent", "keratin pearl: 1"),
    ],
)
def test_a_conclusion_is_checked_against_what_still_counts(assay, content, signed, words):
    summary = summary_of(assay, content, signed=signed)
    assert summary["conclusion"]["code"] == signed
    assert words in " ".join(summary.disagreements) and bool(words) == bool(summary.disagreements)


def test_a_signed_summary_says_what_was_not_looked_at():
    blurred = field_of("pap", ["HSIL"], unfit=Reason.BLURRED)
    summary = summary_of("pap", ["LSIL", "HSIL!"], field_of("pap", ["LSIL"], reviewed=True), blurred, signed="HSIL")
    assert summary.cautions == [
        "The signer did not look at 2 flagged cells.",
        "The signer did not look at 1 field that the model could not judge.",
    ]
