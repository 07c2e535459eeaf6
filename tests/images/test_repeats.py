import cv2
import numpy as np
import pytest
from camera import Camera, lone_cell
from drawn import texture

from coverslip.images.fingerprint import alike
from coverslip.images.preview import from_jpeg, jpeg
from coverslip.images.repeats import Likeness, same_fields


def likeness(number, pixels):
    pixels = np.ascontiguousarray(pixels)
    return Likeness.of(str(number), pixels, lambda _: pixels)


def pictures(images):
    return same_fields([likeness(number, pixels) for number, pixels in enumerate(images)])


@pytest.mark.parametrize(
    "change",
    [
        np.fliplr,
        np.flipud,
        lambda p: np.roll(p, (20, 50), (0, 1)),
        lambda p: np.roll(p, (-45, 30), (0, 1))[::-1],
        np.rot90,
        lambda p: np.rot90(p, 2),
        lambda p: np.rot90(p, 3),
        lambda p: p.swapaxes(0, 1),
        lambda p: cv2.resize(p, (640, 640)),
        lambda p: from_jpeg(jpeg(p, 30)),
        lambda p: cv2.GaussianBlur(p, (0, 0), 5),
        lambda p: (p * [0.9, 0.8, 0.6]).astype(np.uint8),
    ],
)
def test_a_changed_copy_is_recognised_among_other_fields(fields, change):
    assert pictures([*fields, change(fields[4])]) == [*range(12), 4]


def test_different_fields_in_the_same_black_ring_are_not_copies(fields):
    ring = cv2.circle(np.zeros((768, 1024, 1), np.uint8), (470, 360), 350, 1, -1)
    assert pictures([field * ring for field in fields]) == list(range(12))


def test_empty_fields_are_not_copies_of_each_other():
    assert pictures([np.full((90, 120, 3), level, np.uint8) for level in (220, 221)]) == [0, 1]


def test_a_thousand_unrelated_pictures_have_no_copies():
    assert pictures(texture(seed, (64, 64)) for seed in range(1000)) == list(range(1000))


def test_sparse_fields_that_share_a_scale_bar_are_not_copies():
    fields = [np.full((768, 1024, 3), 224 + number, np.uint8) for number in range(8)]
    for number, field in enumerate(fields):
        field[700:730, 700:990] = 0
        if number < 4:
            cv2.circle(field, (200 + 170 * number, 250 + 60 * number), 20 + 4 * number, (190, 160, 210), -1)
    assert pictures(fields) == list(range(8))


@pytest.mark.parametrize("dust", [0, 15])
def test_different_centred_cells_are_not_copies_and_a_flipped_one_is(dust):
    camera = Camera((640, 480), noise=2, dust=dust)
    cells = [camera.shoot(lone_cell(seed))[0] for seed in range(12)]
    assert pictures([*cells, from_jpeg(jpeg(np.fliplr(cells[3]), 70))]) == [*range(12), 3]


def test_a_models_fingerprints_tell_centred_cells_apart():
    cells = [lone_cell(seed) for seed in range(12)]
    images = [*cells, cv2.resize(cells[3], (400, 300), interpolation=cv2.INTER_AREA)]
    assert alike([likeness(number, pixels).fingerprint for number, pixels in enumerate(images)]) == {(3, 12)}
