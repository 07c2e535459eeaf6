"""What is summed up by blocks is what going through all fields gives."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from serving import made_up_case

from coverslip.core import fields as blocks
from coverslip.core.field import Reason
from coverslip.core.fields import Fields

CASES = {
    "nasal": [["neutrophil", "eosinophil", "epithelial?"], [], ["mast cell"]],
    "pap": [["HSIL", "negative"], ["negative"], ["LSIL?", "LSIL"]],
    "oscc": ["oscc", "normal", "normal"],
}
EDITS = st.lists(st.tuples(st.integers(0, 11), st.sampled_from([None, Reason.REVIEWER, Reason.BLURRED]), st.booleans()))


@pytest.mark.parametrize("assay", CASES)
def test_a_summary_after_edits_is_that_of_all_fields_at_once(assay):
    case = made_up_case(assay, *CASES[assay] * 4)

    def summed(fields):
        summary = case.rules.summary(fields)
        places = summary.facts.objects.places.tolist()
        return dict(summary), summary.unsettled, replace(case, fields=fields).counts, places

    @settings(max_examples=10)
    @given(EDITS)
    def check(edits):
        edited = list(case.fields)
        with pytest.MonkeyPatch.context() as patched:
            patched.setattr(blocks, "BLOCK", 5)
            fields = Fields(edited)
            for index, reason, reviewed in edits:
                summed(fields)
                edited[index] = replace(edited[index], reason=reason, reviewed=reviewed)
                fields = Fields(edited, fields)
        assert summed(fields) == summed(edited)

    check()


def test_an_edit_has_only_its_own_block_gone_through_again(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK", 2)
    before = Fields(made_up_case("nasal", *[[]] * 6).fields)
    asked = []
    measure = asked.append
    before.tally(measure)
    Fields([*before[:5], replace(before[5], reviewed=True)], before).tally(measure)
    assert [field.id for field in asked] == [1, 2, 3, 4, 5, 6, 5, 6]
