import cv2
import numpy as np
import pytest
from drawn import discs_field, save, voc, write, write_discs, write_outlined_discs
from hypothesis import given
from hypothesis import strategies as st

from coverslip import read_dataset
from coverslip.core import outlines
from coverslip.training.crops import OVERSAMPLING, Cropper, Cropping
from coverslip.training.material import Material


@pytest.fixture(scope="module")
def cropper(tmp_path_factory):
    samples = read_dataset(write_discs(tmp_path_factory.mktemp("large"), 2, size=(1500, 900))).samples
    material = Material.of(samples, 25, lambda *_: 1, None)
    return Cropper(
        [material.taught(sample) for sample in samples],
        lambda index: material.finer(OVERSAMPLING).view(samples[index]),
        np.array([material.network_pixels(sample) for sample in samples]),
        Cropping(crop=160, paste=2),
    )


@given(st.integers(0, 10**6))
def test_labels_follow_their_objects_through_cutting_turning_and_pasting(cropper, seed):
    crop = cropper(np.random.default_rng(seed))
    assert crop.pixels.shape == (160, 160, 3) and crop.whole.any()
    for box, label in zip(crop.found.boxes[crop.whole], crop.found.labels[crop.whole], strict=True):
        x0, y0, x1, y1 = box.round().astype(int)
        red, _, blue = np.moveaxis(crop.pixels[y0:y1, x0:x1].astype(int), 2, 0)
        of_its_colour = (red - blue if label else blue - red) > 25
        assert of_its_colour.mean() > 0.55  # a disc fills .79 of its box


@pytest.fixture(scope="module")
def outlined(tmp_path_factory):
    samples = read_dataset(write_outlined_discs(tmp_path_factory.mktemp("outlined"), 4)).samples
    material = Material.of(samples, 25, lambda *_: 1, None)
    return Cropper(
        [material.taught(sample, outlined=True) for sample in samples],
        lambda index: material.finer(OVERSAMPLING).view(samples[index]),
        np.array([material.network_pixels(sample) for sample in samples]),
        Cropping(crop=160, rotate=1, degrees=15, shear=15, mosaic=0.5, paste=0),
    )


@given(st.integers(0, 10**6))
def test_outlines_follow_their_objects_through_rotation_shear_and_mosaic(outlined, seed):
    crop = outlined(np.random.default_rng(seed))
    redness = crop.pixels[..., 0].astype(int) - crop.pixels[..., 2]
    assert crop.whole.any()
    for row in np.flatnonzero(crop.whole):
        x0, y0, x1, y1 = box = crop.found.boxes[row].round().astype(int)
        inside = outlines.drawn(crop.found.outline(row), box, (x1 - x0, y1 - y0)) > 0.5
        coloured = redness[y0:y1, x0:x1] * (1 if crop.found.names[row] == "red" else -1) > 50
        assert (inside & coloured).sum() / (inside | coloured).sum() > 0.78


def test_the_size_of_its_objects_tells_a_finer_camera_from_a_larger_area(tmp_path):
    write_discs(tmp_path, 30)
    write_discs(tmp_path / "larger", 1, size=(672, 480))
    pixels, objects = discs_field(99)
    save(cv2.resize(pixels, None, fx=2, fy=2), tmp_path / "finer.jpg")
    write(tmp_path / "finer.xml", voc([(name, 2 * np.array(box)) for name, box in objects], (448, 320)))
    samples = read_dataset(tmp_path).samples
    material = Material.of(samples, 25, lambda *_: None, None)
    assert {sample.header.width: material.scale(sample) for sample in samples} == {224: 1, 448: 2, 672: 1}
