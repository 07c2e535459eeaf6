import cv2
import numpy as np
import pytest
from camera import Camera, filmed, smear

from coverslip.images.frame_picker import FramePicker, Sight
from coverslip.images.glance import Glance

SIZE = 512, 384
STRIP = smear((3 * 512, 384))
SHARP = STRIP[:, :512].copy()


def sights(frames, rate=10):
    picker = FramePicker()
    found = []
    for number, frame in enumerate(frames):
        glance = Glance.of(frame)
        found.append(picker.look(glance, number / rate))
        if found[-1] in (Sight.NEW, Sight.SHARPER):
            picker.take(glance)
    return found


def taken(frames):
    return [number for number, sight in enumerate(sights(frames)) if sight in (Sight.NEW, Sight.SHARPER)]


@pytest.mark.parametrize("faults", [{"noise": 5, "dust": 10, "vignetting": 0.2}, {"noise": 2, "ring": True}])
def test_each_place_is_taken_once_a_fifth_of_a_second_after_the_slide_stops(faults):
    stops = [(0, 0), (512, 0), (1024, 0), (512, 0), (20, 0)]
    frames = filmed(Camera(SIZE, **faults), STRIP, stops, rate=10, rest=0.5, move=0.4)
    assert taken(frames) == [2, 10, 18]


def test_a_sharp_glide_is_taken_at_each_half_field_and_a_smeared_one_never():
    camera = Camera(SIZE, noise=2, dust=5)
    lefts = np.arange(45) * 16
    steps = np.diff(lefts[taken(camera.shoot(STRIP, left)[0] for left in lefts)]) / 512
    assert len(steps) == 2
    assert steps == pytest.approx(0.53, abs=0.04)
    smeared = cv2.blur(STRIP, (11, 1))
    assert taken(camera.shoot(smeared, left)[0] for left in lefts[:20]) == []


def test_a_phone_that_shakes_in_the_hand_gives_one_field():
    camera = Camera(SIZE, noise=3, twist=0.4, exposure=0.1)
    shakes = np.random.default_rng(0).normal(0, 4, (25, 2))
    assert len(taken(camera.shoot(STRIP, 100 + x, y)[0] for x, y in shakes)) == 1


def test_a_field_is_taken_again_once_it_has_come_into_focus_and_not_while_it_does():
    blurs = [4, 4, 4, 3, 2, 1, 0.3, 0.3, 0.3, 2, 2, 2, 0.3, 0.3]
    found = sights(cv2.GaussianBlur(SHARP, (0, 0), sigma) for sigma in blurs)
    assert [(n, sight) for n, sight in enumerate(found) if sight in ("new", "sharper")] == [(2, "new"), (7, "sharper")]


def test_a_place_that_was_soft_is_new_when_she_comes_back_to_it_in_focus():
    soft = cv2.GaussianBlur(SHARP, (0, 0), 2.5)
    elsewhere = STRIP[:, 1024:].copy()
    assert taken([soft] * 3 + [elsewhere] * 3 + [SHARP] * 3 + [elsewhere] * 3 + [soft] * 3) == [2, 5, 8]


@pytest.mark.parametrize("glass", [(228, 222, 215), (9, 9, 9)])
def test_dusty_glass_and_darkness_are_no_fields(glass):
    camera = Camera(SIZE, noise=2, dust=8, vignetting=0.1)
    found = sights(camera.shoot(np.full((384, 512, 3), glass, np.uint8))[0] for _ in range(5))
    assert found[2:] == [Sight.EMPTY] * 3
