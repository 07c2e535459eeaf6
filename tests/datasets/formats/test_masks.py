import numpy as np
import pytest
from drawn import messages, objects_of, save, texture
from PIL import Image, ImageOps

from coverslip import read_dataset


def read(folder, values, dtype, name="masks/a.png", shape=(150, 200)):
    save(texture(), folder / "images" / "a.jpg")
    mask = np.zeros(shape, dtype)
    mask[10:20, 10:30], mask[10:20, 30:40], mask[100:110, 50:60] = values
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(mask).save(folder / name)
    return read_dataset(folder)


@pytest.mark.parametrize(("dtype", "values"), [(np.uint8, (1, 2, 9)), (np.uint16, (256, 257, 40000))])
@pytest.mark.parametrize("name", ["masks/a.png", "masks/a.tif", "images/a_mask.png"])
def test_each_value_is_one_object_even_where_they_touch(tmp_path, dtype, values, name):
    dataset = read(tmp_path, values, dtype, name)
    assert [box for _, box in objects_of(dataset)] == [[10, 10, 30, 20], [30, 10, 40, 20], [50, 100, 60, 110]]
    assert dataset.problems == []


@pytest.mark.parametrize(("dtype", "value"), [(np.uint8, 255), (bool, True)])
def test_each_connected_part_of_a_binary_mask_is_one_object(tmp_path, dtype, value):
    dataset = read(tmp_path, [value] * 3, dtype, "masks/nucleus/a.png")
    assert objects_of(dataset) == [("nucleus", [10, 10, 40, 20]), ("nucleus", [50, 100, 60, 110])]


def test_a_mask_of_another_size_is_reported(tmp_path):
    dataset = read(tmp_path, (1, 2, 3), np.uint8, shape=(300, 400))
    assert not dataset.samples and "size differs" in messages(dataset)[0]


def test_black_objects_on_white_are_objects(tmp_path):
    read(tmp_path, [255] * 3, np.uint8)
    ImageOps.invert(Image.open(tmp_path / "masks" / "a.png")).save(tmp_path / "masks" / "a.png")
    assert [box for _, box in objects_of(read_dataset(tmp_path))] == [[10, 10, 40, 20], [50, 100, 60, 110]]


def test_values_that_are_classes_and_not_objects_are_reported(tmp_path):
    save(texture(), tmp_path / "images" / "a.jpg")
    mask = np.zeros((150, 200), np.uint8)
    for x in 10, 150:
        mask[10:40, x : x + 30], mask[20:30, x + 10 : x + 20] = 1, 2
    save(mask, tmp_path / "masks" / "a.png")
    assert "like classes" in messages(read_dataset(tmp_path))[0]
