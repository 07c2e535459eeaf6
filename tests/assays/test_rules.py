import pytest
from summaries import field_of, summary_of

from coverslip import load_assay
from coverslip.assays.rules import ALL_FLAGS, Evidence

NASAL = load_assay("nasal")


def summary(fields=50, weak=None, **counts):
    cells = [name.replace("_", " ") for name, count in counts.items() for _ in range(count)]
    return summary_of(NASAL, cells, *[field_of(NASAL)] * (fields - 1), weak=weak)


@pytest.mark.parametrize(
    ("name", "grades"),
    [
        ("eosinophil", {0: "0", 1: "1+", 5: "1+", 6: "2+", 10: "2+", 11: "3+", 30: "3+", 31: "4+"}),
        ("neutrophil", {20: "1+", 21: "2+", 40: "2+", 41: "3+", 100: "3+", 101: "4+"}),
        ("muciparous", {100: "1+", 101: "2+", 200: "2+", 201: "3+", 300: "3+", 301: "4+"}),
    ],
)
def test_grades_follow_the_grid(name, grades):
    assert {n: summary(epithelial=9, **{name: n})["grades"][name]["grade"] for n in grades} == grades


def test_ciliated_cells_are_graded_with_epithelial_ones():
    assert summary(epithelial=60, ciliated=41)["grades"]["epithelial with ciliated"]["grade"] == "2+"


@pytest.mark.parametrize(("fields", "seen", "scaled"), [(25, 3, 6), (20, 1, 3), (100, 11, 6), (200, 1, 1), (62, 7, 6)])
def test_totals_are_scaled_to_fifty_fields_and_never_to_zero(fields, seen, scaled):
    result = summary(fields, eosinophil=seen)
    assert result["grades"]["eosinophil"]["scaled_count"] == scaled
    assert (result["grading"]["scaled"], result["grading"]["provisional"]) == (True, fields < 50)


@pytest.mark.parametrize(("photographs", "area", "grade"), [(50, 0.5, "3+"), (25, 2, "2+"), (50, 0.1, None)])
def test_grades_go_by_the_area_that_was_read(photographs, area, grade):
    fields = [field_of(NASAL, ["eosinophil"] * 8, area=area), *[field_of(NASAL, area=area)] * (photographs - 1)]
    assert summary_of(NASAL, *fields)["grades"]["eosinophil"]["grade"] == grade


def test_what_a_reviewer_marked_is_counted_though_the_model_is_blind_to_it():
    result = summary_of(NASAL, ["mast cell!"] * 2 + ["epithelial"] * 90, weak={"mast cell": Evidence(3, 0)})
    mast_cells = result["classes"]["mast cell"]
    assert (mast_cells["count"], mast_cells["status"], mast_cells["at_least"]) == (2, "assessed", True)
    assert result["patterns"]["mast-cell"]["status"] == "not assessed"


def test_nine_fields_give_no_grade_and_ten_a_provisional_one():
    assert summary(9, eosinophil=4)["grades"]["eosinophil"]["grade"] is None
    assert summary(10, eosinophil=4)["grades"]["eosinophil"]["grade"] == "3+"


def test_no_cells_give_no_grade_and_no_pattern():
    result = summary(artifact=7)
    assert {row["grade"] for row in result["grades"].values()} == {None}
    assert {pattern["status"] for pattern in result["patterns"].values()} == {"not assessed"}


@pytest.mark.parametrize(
    ("eosinophils", "status"), [(300, "present"), (210, "borderline"), (190, "borderline"), (100, "absent")]
)
def test_a_share_whose_interval_spans_the_cut_off_is_borderline(eosinophils, status):
    result = summary(eosinophil=eosinophils, epithelial=1000 - eosinophils, erythrocyte=5000)
    assert result["patterns"]["eosinophilic"]["status"] == status
    assert result["classes"]["eosinophil"]["percent"] == eosinophils / 10


def test_the_joint_pattern_needs_both_shares():
    joint = "eosinophilic and mast-cell"
    assert summary(eosinophil=400, mast_cell=200, epithelial=400)["patterns"][joint]["status"] == "present"
    assert summary(eosinophil=400, mast_cell=10, epithelial=400)["patterns"][joint]["status"] == "absent"


@pytest.mark.parametrize("evidence", [Evidence(19, 1.0), Evidence(500, 0.49)])
def test_an_unproven_class_never_reads_as_absent(evidence):
    result = summary(epithelial=500, weak={"mast cell": evidence})
    assert (result["classes"]["mast cell"]["status"], result["classes"]["mast cell"]["percent"]) == (
        "not assessed",
        None,
    )
    assert result["grades"]["mast cell"]["grade"] == "not assessed"
    assert result["patterns"]["mast-cell"]["status"] == "not assessed"
    assert result["patterns"]["eosinophilic"]["status"] == "absent"


@pytest.mark.parametrize(
    ("confirmed", "recall", "status"),
    [(["HSIL"], 0.9, "assessed"), (["HSIL"], 0.1, "not assessed"), (["ASC-H", "HSIL", "SCC"], 0.1, "assessed")],
)
def test_a_group_is_assessed_by_its_flags_or_by_the_reviewer_s_confirmations(confirmed, recall, status):
    weak = dict.fromkeys(load_assay("pap").class_names, Evidence(100, 0.1))
    flags = dict.fromkeys([ALL_FLAGS, "high grade"], Evidence(100, recall))
    screening = summary_of("pap", [], weak=weak, flags=flags, confirmed=confirmed)["screening"]
    assert screening["groups"]["high grade"]["status"] == status


def test_a_handful_of_cells_makes_no_pattern():
    assert summary(eosinophil=2)["patterns"]["eosinophilic"]["status"] == "not assessed"
    assert summary(epithelial=35)["patterns"]["mast-cell"]["status"] == "absent"
