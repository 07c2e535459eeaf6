"""Which statement leads, and how urgent a case is."""

import json

import pytest
from summaries import UNPROVEN, field_of, rules_of, summary_of

from coverslip import load_assay
from coverslip.assays.rules import ALL_FLAGS
from coverslip.core.field import Reason
from coverslip.core.notes import Note, NoteCode
from coverslip.inference.proof import rules_for

OFF_SCALE = Note(NoteCode.OFF_SCALE, {"scale": 1.7})
STAIN = Note(NoteCode.UNFAMILIAR_STAIN)
SMEAR = [["neutrophil"] * 8 + ["epithelial"] * 2] * 10


def test_a_smear_whose_fields_are_all_excluded_is_above_normal_ones():
    excluded = summary_of("pap", *[field_of("pap", ["HSIL"] * 71, unfit=Reason.OTHER_SPECIMEN)] * 4)
    falsely_flagged = summary_of("pap", *[field_of("pap", ["ASC-US"] * 3, score=0.3)] * 4)
    assert excluded.conclusion.text == "4 fields need a human look"
    assert "284 suspicious cells" in excluded.conclusion.detail
    assert "4 fields look like another kind of specimen" in excluded.cautions[0]
    assert excluded.priority > 0.9 and excluded.urgent and not falsely_flagged.urgent


def test_a_pap_case_s_priority_rises_with_the_grade_and_the_number_of_its_flags():
    cases = [[], ["LSIL"], ["LSIL"] * 3, ["HSIL"], ["HSIL"] * 9]
    priorities = [summary_of("pap", ["negative", *cells]).priority for cells in cases]
    assert priorities == sorted(set(priorities)) and priorities[0] == 0 and priorities[-1] <= 1


@pytest.mark.parametrize(("assay", "content"), [("pap", ["negative"]), ("oscc", "normal")])
def test_one_excluded_field_keeps_a_clean_case_from_reassuring(assay, content):
    summary = summary_of(assay, content, content, field_of(assay, content, unfit=Reason.BLURRED))
    assert summary.conclusion.text == "1 field needs a human look" and summary.urgent


@pytest.mark.parametrize(("assay", "content"), [("pap", []), ("nasal", []), ("keratin", []), ("oscc", "uncertain")])
def test_a_case_that_no_model_has_seen_says_so(assay, content):
    summary = rules_for(load_assay(assay), None).summary([field_of(assay, content)])
    assert summary.conclusion.code == "no_model" and summary.urgent


def test_raised_grades_lead_where_no_pattern_is_reached():
    summary = summary_of("nasal", *[["neutrophil"] * 3 + ["eosinophil"] + ["epithelial"] * 16] * 50)
    assert summary.conclusion.text == "Neutrophil 4+, eosinophil 4+"


def test_a_finding_is_never_both_stated_and_withheld():
    oral = summary_of("oscc", "oscc", weak={"oscc": UNPROVEN}).conclusion
    assert oral.text == "Carcinoma pattern flagged in 1 of 1 field" and "not assessed" not in oral.detail.lower()
    flags = {"high grade": UNPROVEN}
    assert (
        summary_of("pap", ["HSIL!", "HSIL!", "LSIL"], flags=flags).conclusion.emphasis == "2 high grade, 1 low grade."
    )
    assert summary_of("pap", ["HSIL"], flags=flags).conclusion.emphasis.startswith("1 possibly high grade")
    mixed = summary_of("pap", ["HSIL!", "HSIL", "SCC"], flags=flags)
    assert mixed.conclusion.emphasis.startswith("1 high grade, 2 possibly high grade")


def test_a_model_that_is_blind_to_flags_never_says_that_none_was_flagged():
    assert summary_of("pap", ["negative"], flags={ALL_FLAGS: UNPROVEN}).conclusion.code == "not_assessed"
    assert summary_of("oscc", "normal", weak={"oscc": UNPROVEN}).conclusion.code == "not_assessed"


def test_a_smear_far_off_scale_is_urgent_and_still_shows_its_flags():
    clean = summary_of("pap", ["negative"], notes=[OFF_SCALE])
    assert clean.conclusion.code == "off_scale" and "Enlarged nuclei" in clean.conclusion.detail and clean.urgent
    flagged = summary_of("pap", ["LSIL"], notes=[OFF_SCALE])
    assert flagged.conclusion.code == "cells_flagged" and "1.7 times" in flagged.cautions[0] and flagged.urgent
    small = summary_of("pap", ["negative"], notes=[Note(NoteCode.OFF_SCALE, {"scale": 0.6})])
    assert small.urgent and "Enlarged nuclei" not in small.conclusion.detail


def test_no_error_rate_is_quoted_for_a_stain_on_which_it_was_not_measured():
    rules = rules_of("pap").model_copy(update={"false_flags_per_field": 2.5})
    fields = [field_of("pap", ["LSIL"])]
    assert "2.5 flags" in rules.summary(fields).conclusion.detail
    assert "2.5 flags" not in rules.summary(fields, notes=[STAIN]).conclusion.detail


@pytest.mark.parametrize(("assay", "fields"), [("nasal", SMEAR), ("pap", [["negative"]]), ("oscc", ["normal"])])
def test_an_unfamiliar_stain_gives_no_grade_pattern_or_negative(assay, fields):
    summary = summary_of(assay, *fields, notes=[STAIN])
    assert summary.conclusion.code == "unfamiliar_stain" and "coverslip adapt" in summary.conclusion.detail
    assert "flagged" not in summary.conclusion.detail
    assert {row["grade"] for row in summary.get("grades", {}).values()} <= {"not assessed"}
    assert {row["status"] for row in summary.get("patterns", {}).values()} <= {"not assessed"}


def test_a_model_adapted_on_normal_cases_says_that_its_sensitivity_is_unmeasured():
    summary = summary_of("pap", ["negative"], notes=[Note(NoteCode.ADAPTED)])
    assert summary.conclusion.text == "No cell was flagged in 1 field" and "unmeasured" in summary.cautions[0]


def test_the_summary_is_indexed_as_its_json():
    summary = summary_of("nasal", *SMEAR)
    assert json.loads(json.dumps(dict(summary))) == summary
    assert summary["conclusion"] == {"code": "pattern", "text": "Neutrophilic pattern"}
    assert summary["grades"]["neutrophil"] == {"count": 80, "scaled_count": 400, "grade": "4+"}
