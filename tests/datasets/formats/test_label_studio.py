from itertools import groupby

import numpy as np
import pytest
from drawn import messages, objects_of, save, texture, write

from coverslip import read_dataset

BOX = {"x": 10, "y": 20, "width": 20, "height": 40}
CELL = [("cell", [20, 30, 60, 90])]


def result(value, size=(200, 150), **more):
    return {"from_name": "label", "original_width": size[0], "original_height": size[1], "value": value} | more


def task(*results, image="/data/upload/3/0a1b2c3d-my_field.jpg"):
    return {"id": 1, "data": {"image": image}, "annotations": [{"result": list(results), "was_cancelled": False}]}


def read(folder, content):
    save(texture(), folder / "my field.jpg")
    write(folder / "project-3.json", content)
    return read_dataset(folder)


def packed(values):
    """Label Studio's run lengths: a header, and for each run a flag, a choice of width, a length and a value."""
    bits = f"{len(values):032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}"
    for value, run in groupby(values):
        length = len(list(run))
        for start in range(0, length, 2**16):
            bits += f"111{min(length - start, 2**16) - 1:016b}{value:08b}"
    return np.packbits([int(bit) for bit in bits]).tolist()


def test_every_kind_of_region_is_read(tmp_path):
    brushed = np.zeros((150, 200, 4), np.uint8)
    brushed[100:120, 10:40] = 255
    dataset = read(
        tmp_path,
        [
            task(
                result(BOX | {"rectanglelabels": ["box"], "rotation": 0}),
                result({"x": 50, "y": 20, "width": 20, "height": 10, "rotation": 90, "rectanglelabels": ["turned"]}),
                result({"points": [[0, 0], [10, 0], [10, 10]], "polygonlabels": ["outline"]}),
                result({"x": 50, "y": 50, "radiusX": 10, "radiusY": 10, "ellipselabels": ["oval"]}),
                result({"x": 5, "y": 10, "width": 0.3, "keypointlabels": ["dot"]}),
                result({"format": "rle", "rle": packed(brushed.ravel().tolist()), "brushlabels": ["brushed"]}),
                result(BOX, id="pair"),
                result({"choices": ["chosen"]}, id="pair"),
                {"type": "relation", "from_id": "pair", "to_id": "x"},
            )
        ],
    )
    assert dataset.problems == []
    assert dict(objects_of(dataset)) == {
        "box": [20, 30, 60, 90],
        "turned": [85, 30, 100, 70],
        "outline": [0, 0, 20, 15],
        "oval": [80, 60, 120, 90],
        "dot": [10, 15, 10, 15],
        "brushed": [10, 100, 40, 120],
        "chosen": [20, 30, 60, 90],
    }


@pytest.mark.parametrize(
    "content",
    [
        [task(result(BOX | {"labels": ["cell"]}), image="/data/local-files/?d=smears/my%20field.jpg")],
        [task(result(BOX | {"labels": ["cell"]}), image="https://example.org/smears/my%20field.jpg?token=1")],
        [task(result(BOX | {"labels": ["cell"]}), image="/unknown") | {"file_upload": "0a1b2c3d-my_field.jpg"}],
        task(result(BOX | {"labels": ["cell"]}, size=(400, 300))),
        [{"image": "my field.jpg", "id": 1, "label": [BOX | {"rectanglelabels": ["cell"]}]}],
        {"result": [result(BOX | {"labels": ["cell"]})], "task": {"data": {"photo": "s3://smears/my field.jpg"}}},
    ],
)
def test_each_layout_and_address_gives_the_same_cell(tmp_path, content):
    dataset = read(tmp_path, content)
    assert (objects_of(dataset), dataset.problems) == (CELL, [])


def test_of_several_annotations_the_latest_that_was_not_cancelled_is_used(tmp_path):
    annotations = [
        {"result": [result(BOX | {"labels": [name]})], "updated_at": date, "was_cancelled": name == "skipped"}
        for name, date in [("cell", "2024-02"), ("old", "2024-01"), ("skipped", "2024-03")]
    ]
    dataset = read(tmp_path, [task() | {"annotations": annotations}])
    assert objects_of(dataset) == CELL and "2 times" in messages(dataset)[0]


def test_a_task_that_only_has_predictions_is_no_negative(tmp_path):
    predicted = task() | {"annotations": [], "predictions": [{"result": [result(BOX | {"labels": ["cell"]})]}]}
    assert not read(tmp_path, [predicted]).samples


@pytest.mark.parametrize(
    "content", [task(result({"choices": ["oscc"]})), {"image": "my field.jpg", "choice": "oscc", "lead_time": 2}]
)
def test_a_choice_is_the_class_of_the_image(tmp_path, content):
    assert read(tmp_path, [content]).samples[0].label == "oscc"
