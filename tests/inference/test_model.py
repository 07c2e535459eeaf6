import json
import shutil

import cv2
import numpy as np
import pytest
from drawn import agreement

from coverslip import CoverslipError, load_model
from coverslip.images.photo import Photo
from coverslip.images.surround import lit_area


def find(model, pixels, scale=None):
    return model.find(Photo(np.ascontiguousarray(pixels), *pixels.shape[1::-1]), scale)


def test_twice_the_pixels_give_the_same_cells_at_twice_the_coordinates(model, fields):
    doubled = find(model, cv2.resize(fields[0], None, fx=2, fy=2))
    assert agreement(find(model, fields[0]), doubled.moved(lambda points: points / 2)) == 1


def test_another_aspect_ratio_gives_the_same_cells(model, fields):
    wider = cv2.copyMakeBorder(fields[0], 0, 0, 0, 341, cv2.BORDER_CONSTANT, value=(226, 228, 222))
    assert agreement(find(model, fields[0]), find(model, wider)) >= 0.8


def test_another_lamp_gives_the_same_cells(model, fields):
    assert agreement(find(model, fields[0]), find(model, (fields[0] * [1, 0.85, 0.6]).astype(np.uint8))) == 1


def test_a_black_surround_is_cut_away(model, fields):
    framed = cv2.copyMakeBorder(fields[0], 300, 500, 200, 100, cv2.BORDER_CONSTANT, value=(9, 7, 8))
    assert agreement(find(model, fields[0]), find(model, framed).moved(lambda points: points - (200, 300))) >= 0.9


@pytest.mark.parametrize(("ring", "beyond"), [(0, 0), (62, 62), (5, 130), (255, 255)])
def test_nothing_is_found_in_an_eyepiece_ring_and_the_cells_inside_keep_their_types(model, fields, ring, beyond):
    radius = np.hypot(*(np.mgrid[:768, :1024] - np.array([384, 512])[:, None, None]))[..., None]
    opening = np.clip((385 - radius) / 8, 0, 1)
    found = find(model, (fields[0] * opening + np.where(radius > 560, beyond, ring) * (1 - opening)).astype(np.uint8))
    assert np.hypot(*(found.centers - (512, 384)).T).max() < 385
    inner = [every[np.hypot(*(every.centers - (512, 384)).T) < 310] for every in (found, find(model, fields[0]))]
    assert agreement(*inner) >= 0.8


def test_a_dark_cell_in_a_corner_is_not_a_ring(fields):
    assert lit_area(cv2.circle(fields[0].copy(), (0, 0), 150, (40, 30, 50), -1)) is None


def test_a_mosaic_with_its_scale_gives_the_cells_of_its_fields(model, fields):
    mosaic = find(model, np.vstack([np.hstack(fields[row : row + 3]) for row in (0, 3, 6)]), scale=1)
    middle = mosaic[((mosaic.centers // (1024, 768)) == 1).all(axis=1)].moved(lambda points: points - (1024, 768))
    assert agreement(find(model, fields[4]), middle) >= 0.8


@pytest.mark.parametrize("level", [0, 40, 228, 255])
def test_an_empty_field_has_no_cells(model, level):
    assert not model.decide(find(model, np.full((768, 1024, 3), level, np.uint8))).counted.any()


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("model.onnx", lambda content: content[:-9], "checksum"),
        ("card.json", lambda content: content[:99], "not valid JSON"),
        ("card.json", lambda content: json.dumps(json.loads(content) | {"thresholds": {}}).encode(), "thresholds"),
        ("card.json", lambda content: json.dumps(json.loads(content) | {"format": 3}).encode(), "newer"),
    ],
)
def test_a_damaged_model_is_refused(model, tmp_path, file, change, message):
    copy = shutil.copytree(model.folder, tmp_path / "copy")
    (copy / file).write_bytes(change((copy / file).read_bytes()))
    with pytest.raises(CoverslipError, match=message):
        load_model(copy)
