import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco_mask
from scipy.stats import binomtest

from coverslip.core import geometry, outlines
from coverslip.core.findings import Findings
from coverslip.core.intervals import wilson

rectangles = arrays(float, st.tuples(st.integers(1, 6), st.just(4)), elements=st.integers(1, 60).map(float))


@given(rectangles, rectangles)
def test_iou_agrees_with_pycocotools(a, b):
    corners = [np.hstack([r[:, :2], r[:, :2] + r[:, 2:]]) for r in (a, b)]
    assert geometry.iou(*corners) == pytest.approx(coco_mask.iou(a, b, [0] * len(b)))


@given(st.integers(1, 2000), st.floats(0, 1))
def test_the_interval_of_a_share_agrees_with_scipy(total, share):
    count = round(share * total)
    assert wilson(count, total) == pytest.approx(
        tuple(binomtest(count, total).proportion_ci(method="wilson")), abs=1e-6
    )


@given(arrays(bool, (9, 11), fill=st.nothing()))
def test_the_outline_of_a_mask_has_the_area_of_its_pixels(mask):
    outline, _ = outlines.repaired(outlines.from_mask(mask), 11, 9)
    assert outlines.area(outline) == mask.sum()


def test_a_bow_tie_is_repaired_into_two_triangles():
    outline, crossed = outlines.repaired([[np.array([[0.0, 0], [10, 10], [10, 0], [0, 10]])]], 20, 20)
    assert (crossed, len(outline), outlines.area(outline)) == (True, 2, 50)


def test_indexing_findings_keeps_their_columns_together():
    found = Findings.labelled("ab", [[0, 0, 1, 1], [2, 2, 3, 3]], [0, 1], [None, outlines.rectangle(np.arange(4.0))])
    second = found[found.labels == 1]
    assert (second.names, second.boxes.tolist(), outlines.area(second.outline(0))) == (["b"], [[2, 2, 3, 3]], 4)


def test_merging_classes_adds_their_scores():
    found = Findings.predicted("abc", np.zeros((1, 4)), np.array([[0.3, 0.3, 0.4]]))
    merged = found.renamed(["ab", "c"], {"a": "ab", "b": "ab", "c": "c"})
    assert (merged.names, merged.scores.tolist()) == (["ab"], [0.6])
