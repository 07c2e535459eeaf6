"""A draft speaks for the model, and a signed report for its signer."""

import re
from dataclasses import replace

import numpy as np
import pytest
from reports import PATIENT, document_of, first_page, revised, words_in
from serving import made_up_case
from summaries import PROVEN, UNPROVEN

from coverslip.cases.signatures import Amendment, Difference, Visit
from coverslip.core.field import Reason
from coverslip.core.notes import Note, NoteCode
from coverslip.report.case.blocks import ScaleBar
from coverslip.report.case.writing import write_reports

SMEAR = [["neutrophil"] * 3 + ["eosinophil"] + ["epithelial"] * 6] * 10


def test_a_case_signed_as_negative_shows_nothing_of_the_model_s_flags():
    case = made_up_case("pap", ["negative", "LSIL", "ASC-H"], ["ASC-US"])
    signed = revised(case, "NILM", reviewed=[2])
    words, pictures = first_page(signed)
    assert "Negative for intraepithelial lesion" in words and "did not look at 2 flagged cells" in words
    assert not pictures and not any(name in words for name in ("LSIL", "ASC-", "not sought", "not assessed"))
    assert "ASC-H" in words_in(document_of(signed).appendix)


def test_only_cells_that_she_saw_and_that_her_conclusion_allows_are_pictured():
    case = made_up_case("pap", ["HSIL", "HSIL", "LSIL", "SCC"], ["HSIL"])
    words, pictures = first_page(revised(case, "HSIL", reviewed=[1], weak={"HSIL": UNPROVEN}))
    assert [(picture.number, picture.title) for picture in pictures] == [(1, "HSIL"), (1, "HSIL"), (1, "LSIL")]
    assert "HSIL, seen by the signer 2" in words and "SCC" not in words and "%" not in words


def test_a_cell_whose_class_is_not_assessed_is_captioned_with_its_group():
    case = made_up_case("pap", ["SCC", "LSIL"])

    def captions(flags, **changes):
        rules = case.rules.model_copy(update={"flags": flags})
        pictures = first_page(revised(replace(case, rules=rules), weak={"SCC": UNPROVEN}, **changes))[1]
        return [picture.title for picture in pictures]

    assert captions({"high grade": PROVEN}) == ["high grade", "LSIL"]
    assert captions({"high grade": UNPROVEN}) == ["possibly high grade", "LSIL"]
    assert captions({"high grade": UNPROVEN}, reviewed=[1]) == ["SCC", "LSIL"]


def test_the_page_marks_such_a_cell_with_its_group_too(tmp_path):
    case = made_up_case("pap", ["SCC", "LSIL"])
    rules = case.rules.model_copy(update={"flags": {"high grade": PROVEN}})
    write_reports(revised(replace(case, rules=rules), weak={"SCC": UNPROVEN}), tmp_path)
    fields = (tmp_path / "report.html").read_text().partition('id="fields"')[2]
    assert sorted(re.findall('data-tag="(.*?)"', fields)) == ["LSIL", "high grade"]
    assert "</i>SCC" not in fields


def test_a_signed_report_needs_no_further_confirmation():
    case = made_up_case("oscc", "oscc", "normal")
    assert "to be confirmed" in first_page(case)[0]
    words, pictures = first_page(revised(case, "no-carcinoma", reviewed=[1, 2]))
    assert "research and decision support" in words and "to be confirmed" not in words
    assert [picture.number for picture in pictures] == [2] and "flagged" not in words


def test_counts_that_contradict_the_signer_move_to_the_appendix():
    case = made_up_case("nasal", *SMEAR)
    assert "4+" in first_page(revised(case, "neutrophilic"))[0]
    normal = revised(case, "normal")
    assert "4+" not in first_page(normal)[0] and "4+" in words_in(document_of(normal).appendix)


def test_classes_that_are_not_assessed_share_one_line():
    weak = dict.fromkeys(["mast cell", "lymphocyte", "bacteria"], UNPROVEN)
    case = made_up_case("nasal", *SMEAR)
    table = document_of(revised(case, weak=weak)).first_page[0]
    assert not {"Mast cell", "Lymphocyte", "Bacteria"} & {row.cells[0] for row in table.rows}
    assert table.notes[0] == "Not assessed, which does not mean absent: mast cell, lymphocyte, bacteria."
    looked = revised(case, "mixed", reviewed=[1, 2, 3], confirmed=["mast cell"], weak=weak)
    assert "Mast cell none seen in 3 fields" in first_page(looked)[0]


def test_a_draft_shows_the_fields_that_need_a_look_with_their_suspects():
    words, pictures = first_page(made_up_case("pap", ["negative"], ["SCC"], unfit={2: Reason.BLURRED}))
    assert "1 field needs a human look" in words and "chance that it is abnormal" in words
    assert [(picture.number, picture.is_cut_out) for picture in pictures] == [(2, True), (2, False)]


@pytest.mark.parametrize(("mpp", "bar"), [(None, None), (0.5, ScaleBar(round(10 / (0.5 * 55.2), 4), "10 µm"))])
def test_a_picture_has_a_scale_bar_only_where_the_pixel_size_is_known(mpp, bar):
    case = made_up_case("nasal", ["neutrophil"])
    [picture] = first_page(revised(case, fields=[replace(case.fields[0], mpp=mpp)]))[1]
    assert picture.box[2] - picture.box[0] == pytest.approx(55.2) and picture.scale == bar


def test_an_amendment_says_what_it_supersedes_and_what_changed():
    renamed = Difference("detail", "patient_name", "Zoe Muller", "Zoë Müller")
    amendment = Amendment(1, "2026-01-01T09:00:00+00:00", [renamed])
    heading = document_of(revised(made_up_case("oscc", "oscc"), "carcinoma", amendment=amendment)).heading
    assert heading.status == "Amended report, version 2"
    assert heading.amended == [
        "Amended report: this version 2 supersedes version 1, signed on 2026-01-01 09:00 UTC.",
        "Patient: was “Zoe Muller”, is now “Zoë Müller”.",
    ]


def test_earlier_visits_stand_beside_today_s_result():
    answers = {"conclusion": ["eosinophilic"]}
    visit = Visit("0311", "", "2025-06-01", "Dr B", "Quadro eosinofilo", answers, {}, {}, {"eosinophil": "2+"})
    signed = revised(made_up_case("nasal", *SMEAR), "mixed", info=PATIENT, earlier=[visit])
    table = document_of(signed).first_page[1]
    assert table.headings[3:] == ["Neutrophil", "Eosinophil", "Mast cell"]
    assert [row.cells for row in table.rows] == [
        ["2025-06-01", "0311", "Eosinophilic pattern", "–", "2+", "–"],
        ["2025-12-30", "This report", "Inflammatory cells, with no predominant pattern", "4+", "4+", "0"],
    ]


def test_an_unfamiliar_stain_is_counted_with_no_share_grade_or_zero():
    words, pictures = first_page(revised(made_up_case("nasal", *SMEAR), notes=[Note(NoteCode.UNFAMILIAR_STAIN)]))
    assert "Unproven counts" in words and "Neutrophil 30 candidates" in words and "coverslip adapt" in words
    assert pictures and not any(text in words for text in ("+", "30.0%", "not reached", "Mast cell 0"))


def test_a_smear_with_no_usable_field_shows_its_fields_and_why():
    _, pictures = first_page(made_up_case("nasal", ["neutrophil"], [], unfit={1: Reason.DARK, 2: Reason.BLANK}))
    assert [picture.lines for picture in pictures] == [["It is too dark."], ["It is blank."]]


def test_no_table_denies_what_the_signer_says_is_there():
    case = made_up_case("nasal", *SMEAR)
    weak = {"mast cell": UNPROVEN, "lymphocyte": UNPROVEN}
    words, _ = first_page(revised(case, "mast-cell", answers={"also": ["bacteria"]}, weak=weak))
    assert "absent: lymphocyte." in words and "Also seen Bacteria" in words and "Bacteria 0" not in words


def test_a_signer_who_saw_no_pearl_says_in_how_many_fields_she_looked():
    case = made_up_case("keratin", [], [], ["keratin pearl"])
    fields = [replace(field, tissue=5e5) for field in case.fields]
    blind = {"keratin pearl": UNPROVEN}
    none = revised(case, "absent", reviewed=[1, 2], fields=fields[:2], weak=blind)
    assert "Count none seen in 2 fields" in first_page(none)[0]
    assert "Count at least 1" in first_page(revised(case, "present", reviewed=[3], fields=fields, weak=blind))[0]


def test_a_count_per_field_says_so_when_the_photographs_are_no_standard_fields():
    case = made_up_case("keratin", ["keratin pearl"])

    def words(area):
        return first_page(revised(case, fields=[replace(case.fields[0], tissue=5e5, area=area)]))[0]

    assert "Per field 1.0" in words(1)
    assert "Per standard field 2.0" in words(0.5)


def test_a_picture_s_number_says_what_it_is_the_chance_of():
    [cell] = first_page(made_up_case("pap", ["HSIL"]))[1]
    assert cell.title == "HSIL" and cell.lines[0].endswith("% abnormal")
    assert "The model's chance: carcinoma 90%" in first_page(made_up_case("oscc", "oscc"))[0]


def on_screen(case):
    """As if she had looked at every cell and field, and done nothing."""
    fields = [
        replace(field, seen=True, objects=field.objects.with_data(seen=np.ones(len(field.objects), bool)))
        for field in case.fields
    ]
    return replace(case, fields=fields)


@pytest.mark.parametrize("conclusion", ["other", "AGC"])
def test_under_a_conclusion_that_names_no_class_only_her_own_cells_are_shown(conclusion):
    case = on_screen(made_up_case("pap", ["HSIL"], ["ASC-US"]))
    words, pictures = first_page(revised(case, conclusion, "Reactive changes only", reviewed=[2]))
    assert "HSIL" not in words and [picture.title for picture in pictures] == ["ASC-US"]
    assert "1 flagged cell on which this conclusion does not rest" in words


def test_under_her_own_words_only_fields_that_she_has_reviewed_are_shown():
    case = on_screen(made_up_case("oscc", "oscc", "normal"))
    assert [picture.number for picture in first_page(revised(case, "other", "An ulcer", reviewed=[2]))[1]] == [2]


def test_a_cell_that_she_only_saw_does_not_get_a_class_that_is_not_assessed():
    case = on_screen(made_up_case("pap", ["HSIL", "ASC-US"], ["ASC-US", "ASC-US"]))
    case = replace(case, rules=case.rules.model_copy(update={"flags": {"low grade": PROVEN}}))
    words, pictures = first_page(revised(case, "HSIL", reviewed=[1], weak={"ASC-US": UNPROVEN}))
    assert "ASC-US, seen by the signer 1" in words and "Low grade with no exact type, seen by the signer 2" in words
    assert "For 2 of these cells, the types are the software's" in words
    assert sorted(picture.title for picture in pictures) == ["ASC-US", "HSIL", "low grade", "low grade"]


def test_no_predominant_pattern_disagrees_with_counts_that_show_one():
    mixed = revised(made_up_case("nasal", *[["neutrophil"] * 9 + ["epithelial"]] * 10), "mixed")
    assert mixed.summary.disagreements == ["The counts show the neutrophilic pattern."]
    assert not revised(made_up_case("nasal", *SMEAR), "mixed").summary.disagreements


def test_what_she_also_saw_is_nowhere_said_to_be_absent():
    case = made_up_case("nasal", *SMEAR)
    looked = {"confirmed": ["bacteria"], "weak": {"bacteria": UNPROVEN}}
    assert "Bacteria none seen" in words_in(document_of(revised(case, "mixed", **looked)))
    signed = revised(case, "mixed", answers={"also": ["bacteria"]}, **looked)
    assert "Bacteria none seen" not in words_in(document_of(signed))


def test_counts_are_called_corrected_only_if_they_were():
    signed = revised(made_up_case("nasal", *SMEAR), "mixed")
    assert "as corrected by the signer" in first_page(signed)[0]
    words = words_in(document_of(replace(signed, review=replace(signed.review, changes=[]))))
    assert "The signer changed none" in words and "corrected by" not in words and "the corrections" not in words


def test_a_pearl_that_is_marked_with_a_point_is_counted_but_not_measured():
    case = made_up_case("keratin", ["keratin pearl"] * 2)
    [field] = case.fields
    objects = replace(field.objects, boxes=np.array([[9.0, 9, 9, 9], [20, 20, 60, 60]]))
    words, _ = first_page(revised(case, "present", reviewed=[1], fields=[replace(field, objects=objects, tissue=1e5)]))
    assert "Count 2" in words and "40 to 40 pixels" in words and "Ø 0" not in words


def test_a_signed_count_says_what_its_shares_leave_over():
    signed = revised(made_up_case("nasal", *SMEAR), "mixed", weak={"eosinophil": UNPROVEN})
    assert "Candidates of these types in the total: 10." in first_page(signed)[0]
