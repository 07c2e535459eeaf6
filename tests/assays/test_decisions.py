import pytest
from summaries import summary_of

import coverslip
from coverslip.assays.rules import Evidence


@pytest.mark.parametrize(
    ("counts", "blind_to", "grades"),
    [
        ((5, 1, 0, 0), None, ("well", "moderate")),
        ((2, 0, 2, 0), None, ("poor", "poor")),
        ((5, 0, 0, 4), None, ("well", "well")),
        ((1, 0, 0, 2), None, (None, "well")),
        ((5, 1, 0, 0), "poor", (None, None)),
        ((5, 0, 1, 0), "moderate", (None, "poor")),
        ((0, 0, 0, 3), None, (None, None)),
    ],
)
def test_a_grade_is_withheld_where_blindness_or_doubt_could_change_it(counts, blind_to, grades):
    assay = coverslip.load_assay("oscc-grade")
    evidence = {name: Evidence(50, 0.1 if name == blind_to else 0.9) for name in assay.class_names}
    labels = zip([*assay.class_names, "uncertain"], counts, strict=True)
    summary = summary_of(assay, *(name for name, count in labels for _ in range(count)), weak=evidence)
    assert (summary["predominant"], summary["worst"]) == grades
