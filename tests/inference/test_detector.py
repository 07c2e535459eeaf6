import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coverslip.images.prepare import View
from coverslip.images.tiles import tiles
from coverslip.inference.card import Decoding
from coverslip.inference.detector import Detector


def dark_blobs(images):
    """A stand-in network that boxes each dark blob twice, as a real one does several times."""
    _, _, stats, _ = cv2.connectedComponentsWithStats((images[0, ..., 0] < 100).astype(np.uint8))
    boxes = np.hstack([stats[1:, :2], stats[1:, :2] + stats[1:, 2:4]]).astype(np.float32)
    return np.vstack([boxes, boxes])[None], np.repeat([[0.9], [0.7]], len(boxes), axis=0)[None]


@pytest.mark.parametrize(("pitch", "side", "across"), [(14, 10, 50), (37, 30, 50), (101, 64, 20)])
def test_every_object_is_found_once_and_whole_however_many_and_wherever_the_seams_fall(pitch, side, across):
    pixels = np.full((pitch * across, pitch * across, 3), 240, np.uint8)
    expected = [[x, y, x + side, y + side] for x in range(0, len(pixels), pitch) for y in range(0, len(pixels), pitch)]
    for x0, y0, x1, y1 in expected:
        pixels[y0:y1, x0:x1] = 0
    found = Detector(dark_blobs, ("blob",), Decoding(largest_object=side))(View(pixels, np.zeros(2), np.ones(2), None))
    assert sorted(found.boxes.round(2).tolist()) == expected


@given(st.integers(1, 3000), st.integers(1, 3000), st.floats(0, 1), st.floats(0, 1))
def test_one_tile_owns_each_point_and_holds_all_around_it(width, height, across, down):
    point = np.array([[across * width, down * height]])
    [owner] = [tile for tile in tiles(width, height, 768, 128) if tile.owns(point)[0]]
    assert (np.maximum(point - 64, 0) >= owner.box[:2]).all()
    assert (np.minimum(point + 64, [width, height]) <= owner.box[2:]).all()


def test_a_network_with_a_hundred_queries_loses_no_cell_of_a_crowd():
    def hundred(images):
        assert images.shape == (1, 448, 448, 3)
        return [output[:, : output.shape[1] // 2][:, :100] for output in dark_blobs(images)]

    pixels = np.full((700, 700, 3), 240, np.uint8)
    expected = [[x, y, x + 10, y + 10] for x in range(0, 700, 14) for y in range(0, 700, 14)]
    for x0, y0, x1, y1 in expected:
        pixels[y0:y1, x0:x1] = 0
    detector = Detector(hundred, ("blob",), Decoding(largest_object=10, tile=448, most_objects=100))
    assert sorted(detector(View(pixels, np.zeros(2), np.ones(2), None)).boxes.round(2).tolist()) == expected


def test_two_cells_that_cross_in_one_box_are_both_kept_and_a_repeat_is_not():
    along = (np.abs(np.subtract.outer(np.arange(32), np.arange(32))) < 5).astype(np.float32)

    def crossing(images):
        return (
            np.array([[[20, 20, 80, 80]] * 3]),
            np.array([[[0.9], [0.8], [0.7]]]),
            np.stack([along, along[::-1], along])[None],
        )

    found = Detector(crossing, ("cell",), Decoding())(
        View(np.zeros((96, 96, 3), np.uint8), np.zeros(2), np.ones(2), None)
    )
    assert found.scores.round(2).tolist() == [0.9, 0.8] and all(found.outlines)
