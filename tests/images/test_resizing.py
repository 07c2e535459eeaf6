import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coverslip.images.resizing import resized, sampled
from coverslip.images.synthetic import nasal_field

FIELD = nasal_field(0)[:480, :640]


@given(st.floats(1.01, 9))
def test_a_shrunken_picture_is_within_a_level_of_the_exact_average(shrink):
    size = round(640 / shrink), round(480 / shrink)
    exact = cv2.resize(FIELD, size, interpolation=cv2.INTER_AREA)
    assert np.abs(resized(FIELD, size).astype(int) - exact).mean() < 1


@given(st.integers(8, 60))
def test_the_finest_stripes_shrink_to_grey(width):
    stripes = np.tile(np.array([0, 255], np.uint8), (64, 128))
    assert np.abs(resized(stripes, (width, 8)).mean(axis=0) - 127.5).mean() < 25


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 80), st.integers(1, 80))
def test_any_size_becomes_any_other_and_keeps_its_colour(old_width, old_height, width, height):
    pixels = np.full((old_height, old_width, 3), (10, 120, 250), np.uint8)
    assert np.array_equal(resized(pixels, (width, height)), np.full((height, width, 3), (10, 120, 250)))


@given(st.integers(1, 20))
def test_sampling_takes_the_pixels_that_a_slice_would(step):
    taken = sampled(FIELD, step)
    rows, columns = taken.shape[:2]
    assert rows >= 480 // step and columns >= 640 // step
    assert np.array_equal(taken, FIELD[::step, ::step][:rows, :columns])
