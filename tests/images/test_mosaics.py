import cv2
import numpy as np
import pytest
from camera import Camera, lone_cell, smear, sweep
from drawn import discs_field
from hypothesis import given, settings
from hypothesis import strategies as st

from coverslip.images.mosaics import Mosaics
from coverslip.images.photo import Photo
from coverslip.images.prepare import prepare
from coverslip.images.sketch import SKETCH, Sketch

SIZE = 384, 288
FAULTS = {"noise": 2, "defocus": 2, "exposure": 0.3, "vignetting": 0.2, "twist": 1.5, "dust": 8}
SMEAR = smear((1300, 900))


def mosaics_of(photographs):
    mosaics = Mosaics()
    for pixels in photographs:
        pixels = np.ascontiguousarray(pixels)
        mosaics.add(Sketch.of(prepare(Photo(pixels, *pixels.shape[1::-1]), SKETCH)))
    return mosaics


def misplacement(shots):
    """Of all the photographs' middles, in the first one's pixels, against where the camera really was."""
    mosaics = mosaics_of(pixels for pixels, _ in shots)
    [places] = mosaics.places()
    assert len(places) == len(shots)
    errors = []
    for number, (pixels, to_smear) in enumerate(shots):
        middle = np.array([pixels.shape[1] / 2, pixels.shape[0] / 2, 1])
        in_mosaic = places[number].matrix @ np.linalg.inv(mosaics.sketches[number].to_photo) @ middle
        in_first = mosaics.sketches[0].to_photo @ [*in_mosaic, 1]
        errors.append(np.linalg.norm(shots[0][1] @ in_first - to_smear @ middle))
    return max(errors)


@settings(max_examples=4)
@given(st.integers(0, 999))
def test_a_sweep_in_rows_and_back_is_placed_in_any_order(seed):
    camera = Camera(SIZE, **FAULTS, seed=seed)
    corners = np.random.default_rng(seed).permutation(sweep(SIZE, 4, 3, 0.7)) + 20
    assert misplacement([camera.shoot(SMEAR, *corner) for corner in corners]) < 3


@pytest.mark.parametrize("faults", [{"ring": True}, {"twist": 180}])
def test_a_phone_at_the_eyepiece_is_placed(faults):
    camera = Camera(SIZE, **FAULTS | faults)
    assert misplacement([camera.shoot(SMEAR, 200 + 90 * step, 200) for step in range(4)]) < 3


def test_a_thin_strip_in_common_is_enough():
    camera = Camera(SIZE, noise=2)
    assert misplacement([camera.shoot(SMEAR, *corner) for corner in sweep(SIZE, 3, 3, 0.88)]) < 3


@pytest.mark.parametrize("change", [np.fliplr, np.rot90, lambda p: cv2.resize(p, None, fx=2, fy=2)])
def test_a_flipped_turned_or_enlarged_copy_is_recognised(change):
    first, second = (Camera(SIZE).shoot(SMEAR, left)[0] for left in (0, 500))
    assert [list(places) for places in mosaics_of([first, second, change(first)]).places()] == [[0, 2]]


@pytest.mark.parametrize("faults", [{}, {"dust": 15}, {"ring": True}])
def test_different_centred_cells_are_different_fields_and_one_shot_again_is_not(faults):
    camera = Camera((640, 480), noise=2, defocus=1, **faults)
    photographs = [camera.shoot(lone_cell(seed))[0] for seed in [*range(14), 5]]
    assert [list(places) for places in mosaics_of(photographs).places()] == [[5, 14]]


def test_a_bold_caption_does_not_make_pale_fields_one():
    photographs = [cv2.addWeighted(lone_cell(seed), 0.3, lone_cell(0) * 0 + 228, 0.7, 0) for seed in range(4)]
    for number, pixels in enumerate(photographs):
        pixels[:] = np.roll(pixels, 60 * number, axis=1)
        cv2.putText(pixels, "Lab 3, 100x oil, 20 um", (20, 440), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (0, 0, 0), 3)
    assert mosaics_of(photographs).places() == []


def test_fields_of_cells_that_all_look_alike_do_not_overlap():
    assert mosaics_of(discs_field(seed)[0] for seed in range(40)).places() == []
