import cv2
import numpy as np
import pytest
from drawn import texture, tissue
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from coverslip.core import outlines
from coverslip.core.findings import Findings
from coverslip.images.photo import Photo
from coverslip.images.regions import grow_regions, region_of_interest, tolerance
from coverslip.images.squares import Framing, cut_squares
from coverslip.images.steps import Steps, enhance


@given(st.integers(0, 10**6))
def test_regions_cover_the_image_and_each_is_connected_and_within_the_tolerance(seed):
    grey = texture(seed, (60, 45))[..., 0]
    regions = grow_regions(grey)
    assert np.array_equal(np.unique(regions), np.arange(regions.max() + 1)) and regions.max() > 3
    for region in range(regions.max() + 1):
        assert ndimage.label(regions == region)[1] == 1
        assert np.ptp(grey[regions == region]) <= tolerance(grey)


def test_two_dark_spots_apart_are_two_regions_and_their_ground_a_third():
    grey = np.full((30, 60), 200, np.uint8)
    grey[5:15, 5:15], grey[5:15, 40:50] = 50, 55
    assert sorted(np.bincount(grow_regions(grey).ravel())) == [100, 100, 1600]


def test_the_region_of_interest_keeps_crowded_nuclei_and_drops_glass():
    crowded = tissue(0, True, (200, 200))
    kept = region_of_interest(np.hstack([crowded, np.full_like(crowded, 245)]))
    assert kept[:, :200].mean() > 0.9 and kept[:, 200:].mean() < 0.02


def test_colour_constancy_gives_the_channels_one_mean():
    means = enhance((texture() * [1, 0.8, 0.7]).astype(np.uint8), Steps(colour_constancy=True))[0].mean(axis=(0, 1))
    assert np.ptp(means) < 0.5


@pytest.mark.parametrize(
    ("steps", "reference"),
    [({"mean_filter": 4}, ndimage.uniform_filter), ({"median_filter": 3}, ndimage.median_filter)],
)
def test_the_filters_agree_with_scipy(steps, reference):
    pixels, [side] = tissue(0, True), steps.values()
    gap = enhance(pixels, Steps(**steps))[0] - reference(pixels.astype(float), (side, side, 1))
    assert np.abs(gap[3:-3, 3:-3]).max() < 1


def test_clahe_raises_a_dull_image_s_contrast():
    dull = texture(0, (256, 256)) // 4 + 120
    assert enhance(dull, Steps(clahe=2))[0].std() > 1.2 * dull.std()


@given(st.integers(40, 700), st.integers(40, 700), st.sampled_from([None, 60]), st.sampled_from([None, 0.7, 2]))
def test_squares_leave_no_part_of_a_photograph_unseen(width, height, patch, scale):
    framing = Framing(field_width=224, field_height=224, side=32, patch=patch)
    seen = np.zeros((height, width), bool)
    for x0, y0, x1, y1 in cut_squares(Photo(texture(0, (width, height)), width, height), framing, scale).boxes:
        assert x1 - x0 == pytest.approx(y1 - y0)
        seen[round(y0) : round(y1), round(x0) : round(x1)] = True
    assert seen.all()


def test_patches_come_from_inside_their_region():
    pixels = np.full((600, 800, 3), 200, np.uint8)
    triangle = np.array([[50.0, 50], [750, 50], [50, 550]])
    cv2.fillPoly(pixels, [triangle.astype(np.int32)], (90, 0, 90))
    region = Findings.labelled(["poor"], [outlines.bounds([[triangle]])], [0], [[[triangle]]])
    framing = Framing(field_width=800, field_height=600, side=32, patch=100)
    inside = (cut_squares(Photo(pixels, 800, 600), framing, 1, region).pixels[..., 1] < 100).mean(axis=(1, 2))
    assert len(inside) >= 12 and inside.min() > 0.68
