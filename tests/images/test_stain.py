import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coverslip.images.illumination import GLASS
from coverslip.images.stain import Stain, StainChange, StainRange, turn_between

stains = st.builds(Stain, st.floats(0, 359), st.floats(0.1, 1.5), st.floats(0.2, 2))


def smear(colour=(110, 60, 170)):
    pixels = np.full((64, 64, 3), GLASS, np.uint8)
    pixels[10:40, 10:40] = colour
    return pixels


def test_bare_glass_has_no_stain():
    assert Stain.of(np.full((64, 64, 3), GLASS, np.uint8)) is None


@given(st.floats(-180, 180))
def test_a_turn_of_the_hue_is_measured_and_leaves_the_glass_alone(turn):
    turned = StainChange(hue=turn)(smear())
    assert abs(turn_between(Stain.of(smear()).hue + turn, Stain.of(turned).hue)) < 4
    assert (turned[50:] == GLASS).all()


@given(st.floats(0.4, 1.3))
def test_a_change_of_saturation_is_measured(factor):
    changed = Stain.of(StainChange(saturation=factor)(smear()))
    assert changed.saturation == pytest.approx(factor * Stain.of(smear()).saturation, rel=0.05)


def test_the_typical_hue_of_reds_on_both_sides_of_zero_is_red():
    assert abs(turn_between(0, Stain.typical([Stain(hue, 1, 1) for hue in (350, 2, 8)]).hue)) < 3


@given(st.lists(stains, min_size=3, max_size=8), stains)
def test_the_way_into_a_range_ends_in_it(own, other):
    known = StainRange.of(own, 90)
    way = known.way_in(other)
    moved = Stain(other.hue + way.hue, other.saturation * way.saturation, other.density * way.density)
    rest = known.way_in(moved)
    assert (rest.hue % 360, rest.saturation, rest.density) in [pytest.approx((hue, 1, 1), abs=1e-6) for hue in (0, 360)]
