import numpy as np
import pytest

from coverslip.images.squares import Squares
from coverslip.inference.card import Calibration
from coverslip.inference.classifier import Answer


@pytest.mark.parametrize("second_from", [70, 210])
def test_the_map_has_no_seam_where_two_squares_disagree(second_from):
    maps = np.zeros((2, 2, 7, 7))
    maps[0, 0] = maps[1, 1] = 9
    boxes = np.array([[0, 0, 210, 210], [second_from, 0, second_from + 210, 210]], float)
    answer = Answer(np.zeros(2), maps, Squares(np.zeros((2, 32, 32, 3), np.uint8), boxes, None), None)
    width = second_from + 210
    evidence = answer.evidence(Calibration(slope=1, offsets=[0, 0]), 1, (width, 210), width)
    assert evidence[:, 0].max() < 0.01 and evidence[:, -1].min() > 0.99
    assert np.abs(np.diff(evidence, axis=1)).max() < 0.05
