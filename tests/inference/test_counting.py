import numpy as np
import pytest

import coverslip
from coverslip.core.findings import Findings
from coverslip.inference.counting import decide

WHORL = [10, 10, 60, 60]
LONG = [5, 5, 70, 200]
OTHER_WHORL = [10, 120, 60, 190]
NEIGHBOUR = [55, 150, 120, 220]


def found_with(assay, boxes, scores):
    class_scores = np.zeros((len(boxes), len(assay.classes)))
    class_scores[:, 0] = scores
    return Findings.predicted(assay.class_names, np.array(boxes, float), class_scores)


@pytest.mark.parametrize(
    ("name", "scores", "counted"),
    [
        ("keratin", [0.7, 0.9, 0.7, 0.6], [False, True, False, True]),
        ("keratin", [0.9, 0.7, 0.6, 0.6], [True, False, True, True]),
        ("keratin", [0.7, 0.2, 0.7, 0.6], [True, False, True, True]),
        ("nasal", [0.7, 0.9, 0.7, 0.6], [True, True, True, True]),
    ],
)
def test_a_pearl_is_counted_once_but_cells_may_lie_on_each_other(name, scores, counted):
    assay = coverslip.load_assay(name)
    found = found_with(assay, [WHORL, LONG, OTHER_WHORL, NEIGHBOUR], scores)
    assert decide(found, assay, dict.fromkeys(assay.class_names, 0.5), None).counted.tolist() == counted


def test_the_bundled_model_counts_a_pearl_once_from_any_score():
    model = coverslip.load_model("keratin")
    found = found_with(model.assay, [WHORL, LONG], [0.9, 0.99])
    assert model.decide(found).counted.tolist() == [False, True]
    assert model.decide(found, min_score=0.1).counted.tolist() == [False, True]
