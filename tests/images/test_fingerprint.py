import cv2
import numpy as np
import pytest
from drawn import texture

from coverslip.images.fingerprint import Fingerprint, connected, copies, pattern_of, thumbnail
from coverslip.images.preview import from_jpeg, jpeg


def pictures(images):
    prints = [Fingerprint(str(i), pattern_of(thumbnail(np.ascontiguousarray(p)))) for i, p in enumerate(images)]
    return connected(len(prints), copies(prints))


@pytest.mark.parametrize(
    "change",
    [
        np.fliplr,
        np.flipud,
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


def test_two_thousand_unrelated_pictures_have_no_copies():
    assert pictures(texture(seed, (64, 64)) for seed in range(2000)) == list(range(2000))
