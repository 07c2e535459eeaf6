"""What an amended report says has changed, from the signatures to its first page."""

import pytest
from reports import document_of, words_in
from serving import made_up_case

from coverslip.cases.reviewed import ReviewedCase
from coverslip.cases.saving import case_folder
from coverslip.cases.signatures import Signature
from coverslip.cases.signing import sign
from coverslip.cases.versions import last_signed
from coverslip.language.lab import load_lab

NILM = {"conclusion": ["NILM"], "adequacy": ["satisfactory"], "recommendation": ["routine"]}


def stored(folder, *content):
    with case_folder(made_up_case(*content), folder):
        pass
    return ReviewedCase.open(folder)


def signed(case, answers, language="en"):
    """The document of the new version."""
    documents = []

    def write(result, folder):
        with case_folder(result, folder):
            documents.append(document_of(result))

    signature = Signature(0, case.catch_up().revision, "", "Dr A", "", answers, language)
    sign(case.stored, signature, load_lab(language=language), write)
    return documents[0]


@pytest.fixture
def smear(tmp_path):
    case = stored(tmp_path / "smear", "pap", ["LSIL", "negative"])
    signed(case, NILM)
    return case


def test_another_answer_is_a_change_of_the_result(smear):
    amended = signed(smear, NILM | {"recommendation": ["colposcopy"], "organisms": ["trichomonas"]}).heading.amended
    assert amended[1:] == [
        "Organisms: “Trichomonas vaginalis” was added.",
        "Recommendation: was “Routine screening”, is now “Colposcopy”.",
    ]


def test_a_translation_is_no_change_of_the_conclusion(smear):
    assert signed(smear, NILM, "it").heading.amended[1:] == ["La versione precedente era in un'altra lingua."]


def test_cells_that_she_overruled_stay_off_the_first_page(smear):
    smear.edit({"object/1/0": {"label": "negative"}}, smear.catch_up().revision)
    document = signed(smear, NILM)
    assert document.heading.amended[1:] == ["Counts were corrected.", "The appendix lists all changes."]
    assert "Count of LSIL: was “1”, is now “0”." in words_in(document.appendix)


@pytest.mark.parametrize(("conclusion", "grade"), [("eosinophilic", "4+"), ("normal", None)])
def test_a_later_visit_quotes_no_grade_that_the_signer_overruled(tmp_path, conclusion, grade):
    signed(stored(tmp_path / "case", "nasal", *[["eosinophil"] * 5] * 10), {"conclusion": [conclusion]})
    assert last_signed(tmp_path / "case").as_visit().grades.get("eosinophil") == grade
