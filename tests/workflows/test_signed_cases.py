"""What other commands make of a Pap case once it is signed."""

from dataclasses import replace

import pytest
from reports import revised
from serving import made_up_case, sign
from summaries import PROVEN, UNPROVEN

import coverslip
from coverslip.assays.form import Verdict
from coverslip.assays.signing import checked


@pytest.fixture
def smear(tmp_path):
    case = made_up_case("pap", ["negative", "ASC-US", "ASC-US", "LSIL"])
    rules = case.rules.model_copy(update={"flags": {"low grade": PROVEN, "high grade": UNPROVEN}})
    return revised(replace(case, rules=rules), weak={"ASC-US": UNPROVEN}).save(tmp_path / "cases" / "smear").parent


def test_a_case_that_was_signed_as_abnormal_is_not_learnt_from_as_normal(smear, tmp_path):
    sign(smear, conclusion="LSIL")
    with pytest.raises(coverslip.CoverslipError, match="smear was signed as “Low-grade"):
        coverslip.adapt(smear, "pap", tmp_path / "ours", normal=True)


def test_the_export_has_flagged_cells_whose_class_is_not_assessed(smear, tmp_path):
    [row] = coverslip.export(smear.parent, tmp_path / "table.csv").rows
    assert [row[name] for name in ("ASC-US", "LSIL", "low grade")] == ["not assessed", 1, 3]
    assert row["high grade"] == "not assessed"


def test_a_high_grade_lesion_is_not_sent_back_to_routine_screening():
    answers = {"conclusion": ["HSIL"], "adequacy": ["satisfactory"], "recommendation": ["routine"]}
    with pytest.raises(coverslip.CoverslipError, match="does not go with"):
        checked(coverslip.load_assay("pap"), Verdict(answers))
