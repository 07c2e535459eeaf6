import numpy as np
import pytest

from coverslip.core.findings import Findings
from coverslip.training.thresholds import threshold


def found(scores):
    return Findings.predicted(["cell"], np.zeros((len(scores), 4)), np.reshape(scores, (-1, 1)))


def labelled(count):
    return Findings.labelled(["cell"], np.zeros((count, 4)), [0] * count)


def test_the_threshold_counts_as_many_as_are_labelled():
    scores = np.linspace(0.1, 0.9, 81)
    assert (scores >= threshold(0, [found(scores)], [labelled(30)], None)).sum() == 30


def test_the_threshold_rises_until_clean_fields_stay_nearly_clean():
    fields = [found(np.linspace(0.3, 0.9, 30)), *(found([score]) for score in np.linspace(0.41, 0.6, 20))]
    truth = [labelled(40), *[labelled(0)] * 20]
    assert threshold(0, fields, truth, None) < 0.5
    assert 0.59 < threshold(0, fields, truth, 0.05) <= 0.6  # one false cell in twenty fields is allowed


@pytest.mark.parametrize(("fields", "expected"), [(1, 0.41), (20, 0.6), (380, 0.78)])
def test_a_class_seen_in_few_fields_borrows_the_threshold_of_all(fields, expected):
    # On its own, class b would be cut at .8. Pooled with the far commoner class a, the cut is at .4.
    def field(scores, label, count):
        boxes = np.zeros((len(scores), 4))
        return Findings.predicted("ab", boxes, np.outer(scores, np.eye(2)[label])), Findings.labelled(
            "ab", np.zeros((count, 4)), [label] * count
        )

    pairs = [field([0.9, 0.7], 1, 1)] * fields + [field([0.4] * 2000, 0, 1000)]
    assert threshold(1, *zip(*pairs, strict=True), None) == pytest.approx(expected, abs=0.01)
