import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask

from coverslip.core import outlines
from coverslip.core.findings import Findings
from coverslip.core.measures import covered_area, measures

TURN = np.linspace(0, 2 * np.pi, 90, endpoint=False)


def blob(rng):
    radius = rng.uniform(30, 70) * (1 + 0.3 * np.sin(rng.integers(2, 5) * TURN + rng.uniform(0, 6)))
    return [[rng.uniform(100, 200, 2) + radius[:, None] * np.column_stack([np.cos(TURN), np.sin(TURN)])]]


def of(*shapes):
    return Findings.labelled(["cell"], [outlines.bounds(shape) for shape in shapes], [0] * len(shapes), shapes)


@given(st.integers(0, 10**6))
def test_the_overlap_of_outlines_agrees_with_pycocotools(seed):
    rng = np.random.default_rng(seed)
    a, b = ([blob(rng) for _ in range(3)] for _ in "ab")
    encoded = [mask.frPyObjects([shape[0][0].ravel().tolist() for shape in side], 300, 300) for side in (a, b)]
    assert outlines.overlaps(of(*a), of(*b)) == pytest.approx(mask.iou(*encoded, [0] * 3), abs=0.01)


@given(st.integers(0, 10**6))
def test_an_outline_drawn_as_a_mask_and_traced_again_is_the_same(seed):
    shape = blob(np.random.default_rng(seed))
    window = np.array(outlines.bounds(shape)) + np.array([-12, -9, 7, 15])
    again = outlines.traced(outlines.drawn(shape, window, (32, 32)), window)
    assert outlines.overlaps(of(shape), of(again))[0, 0] > 0.95
    assert outlines.area(again) == pytest.approx(outlines.area(shape), rel=0.025)


def test_the_measures_of_a_circle_and_a_square():
    circle = measures(of([[50 + 20 * np.column_stack([np.cos(TURN), np.sin(TURN)])]]), 0, 0.5)
    wanted = {"area": 400 * np.pi, "perimeter": 40 * np.pi, "diameter": 40, "roundness": 1}
    wanted |= {"area_um2": 100 * np.pi, "perimeter_um": 20 * np.pi, "diameter_um": 20}
    assert circle == pytest.approx(wanted, rel=0.002)
    square = measures(of(outlines.rectangle(np.array([0.0, 0, 10, 10]))), 0, None)
    assert square == pytest.approx({"area": 100, "perimeter": 40, "diameter": 11.28, "roundness": np.pi / 4}, abs=0.001)


def test_an_area_that_two_findings_cover_counts_once():
    twice = Findings.labelled(["pearl"], [[0, 0, 40, 20]] * 2, [0, 0])
    assert covered_area(twice) == pytest.approx(200 * np.pi, rel=0.002)
