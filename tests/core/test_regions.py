import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coverslip.cases.region_json import region_keys, regions_in
from coverslip.core import outlines
from coverslip.core.findings import Findings
from coverslip.core.regions import Regions
from coverslip.datasets.dataset import Sample
from coverslip.images.photo import Header
from coverslip.images.prepare import View
from coverslip.inference.mapping import classes_in, traced
from coverslip.metrics import areas

BOX = (0, 0, 40, 30)
NAMES = ("a", "b")
rectangles = st.tuples(st.integers(-5, 38), st.integers(-5, 28), st.integers(1, 30), st.integers(1, 30))
strokes = st.lists(st.tuples(rectangles, st.sampled_from([*NAMES, None])), max_size=6)


def painted(strokes):
    """By the code under test, and pixel by pixel."""
    regions = Regions.empty(NAMES, BOX)
    pixels = np.full((30, 40), "", object)
    for (x, y, width, height), label in strokes:
        regions = regions.painted([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], label)
        pixels[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)] = label or ""
    return regions, pixels


@given(strokes)
def test_later_strokes_hold_and_the_map_is_stored_with_its_holes(strokes):
    regions, pixels = painted(strokes)
    expected = {name: (pixels == name).sum() for name in NAMES}
    assert regions.areas == expected
    assert regions_in(region_keys(regions)).areas == expected


def test_a_removal_takes_one_connected_region_and_nothing_in_its_hole():
    regions, _ = painted([((0, 0, 20, 20), "a"), ((5, 5, 10, 10), None), ((8, 8, 2, 2), "a"), ((30, 0, 5, 5), "a")])
    assert regions.without_part_at((1, 1)).areas["a"] == 4 + 25
    assert regions.without_part_at((6, 6)).areas == regions.areas


@given(strokes, strokes, rectangles)
def test_iou_and_dice_are_those_of_the_pixels_outside_ignored_places(found, labelled, ignored):
    from sklearn.metrics import f1_score, jaccard_score

    regions, found_pixels = painted(found)
    truth, true_pixels = painted(labelled)
    place, ignored_pixels = painted([(ignored, "a")])
    sample = Sample(None, "", Header(40, 30), truth.as_findings(), ignored=place.as_findings())
    judged = (ignored_pixels == "") | (true_pixels != "")
    for name, row in zip(NAMES, areas.table_of(*areas.compared_shapes(regions, sample)), strict=True):
        pair = true_pixels[judged] == name, found_pixels[judged] == name
        if np.any(pair):
            assert areas.measures(row)["iou"] == pytest.approx(jaccard_score(*pair))
            assert areas.measures(row)["dice"] == pytest.approx(f1_score(*pair))


def test_a_labelled_area_inside_another_is_cut_out_of_it():
    nested = Findings.labelled(NAMES, [(5, 5, 10, 10), (0, 0, 20, 20)], [1, 0])
    _, truth = areas.compared_shapes(Regions.empty(NAMES, BOX), Sample(None, "", Header(40, 30), nested))
    assert [shape.area for shape in truth] == [375, 25]


def blobs(seed, height, width):
    coarse = np.random.default_rng(seed).uniform(0, 255, (height // 40, width // 40, 3)).astype(np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


@given(st.integers(0, 100), st.floats(0.3, 3))
def test_traced_outlines_keep_the_area_of_their_pixels_in_the_photograph_s_place(seed, zoom):
    numbers = blobs(seed, 200, 240)[..., 0] // 86
    view = View(numbers, np.array([100, 50]), np.full(2, zoom), None)
    box = 100, 50, 100 + 240 / zoom, 50 + 200 / zoom
    for number, outline in enumerate(traced(numbers, NAMES, view, box).values(), 1):
        assert outlines.area(outline) * zoom**2 == pytest.approx((numbers == number).sum(), rel=0.02, abs=200)


def test_a_large_image_is_mapped_in_tiles_exactly_as_in_one_pass():
    def network(images):
        reds = cv2.blur(images[0, ..., 0].astype(np.float32), (49, 49))[4::8, 4::8]
        return [reds[None, ..., None] / 255]

    pixels = blobs(0, 1408, 2592)
    at_once = cv2.resize(network(pixels[None])[0][0], (2592, 1408)) >= 0.5
    assert (classes_in(pixels, network, [0.5]) == at_once).all()
