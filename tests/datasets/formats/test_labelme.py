from drawn import ignored_of, messages, objects_of, save, texture, write

from coverslip import read_dataset
from coverslip.core import outlines


def test_every_kind_of_shape_is_read(tmp_path):
    save(texture(), tmp_path / "a.jpg")
    shapes = [
        {"label": "box", "shape_type": "rectangle", "points": [[30, 40], [10, 20]]},
        {"label": "circle", "shape_type": "circle", "points": [[100, 100], [106, 108]]},
        {"label": "dot", "shape_type": "point", "points": [[5, 6]]},
        {"label": "parts", "group_id": 1, "points": [[0, 0], [9, 0], [9, 9]]},
        {"label": "parts", "group_id": 1, "points": [[20, 20], [29, 20], [29, 29]]},
        {"label": "tie", "shape_type": "polygon", "points": [[50, 50], [70, 70], [70, 50], [50, 70]]},
        {"label": "ruler", "shape_type": "line", "points": [[0, 0], [9, 9]]},
    ]
    write(tmp_path / "a.json", {"shapes": shapes, "imagePath": "..\\old\\x.jpg", "imageWidth": 200, "imageHeight": 150})
    dataset = read_dataset(tmp_path)
    assert dict(objects_of(dataset)) == {
        "box": [10, 20, 30, 40],
        "circle": [90, 90, 110, 110],
        "dot": [5, 6, 5, 6],
        "parts": [0, 0, 29, 29],
        "tie": [50, 50, 70, 70],
    }
    line, tie = messages(dataset)
    assert "a line encloses no object" in line and "crosses itself" in tie


def square(label, low, high, **more):
    return {"label": label, "points": [[low, low], [high, low], [high, high], [low, high]]} | more


def test_places_to_ignore_are_no_objects_and_background_is_a_hole(tmp_path):
    save(texture(), tmp_path / "a.jpg")
    shapes = [square("cell", 0, 30), square("_background_", 10, 20), square("__ignore__", 40, 60)]
    write(tmp_path / "a.json", {"shapes": [*shapes, square("cell", 70, 90, difficult=True)]})
    dataset = read_dataset(tmp_path)
    assert (dataset.counts(), outlines.area(dataset.samples[0].findings.outline(0))) == ({"cell": 1}, 800)
    assert ignored_of(dataset) == [("*", [40, 40, 60, 60]), ("cell", [70, 70, 90, 90])]


def test_flags_class_whole_images_and_one_without_a_single_flag_is_left_out(tmp_path):
    for number, chosen in enumerate([["normal"], ["oscc"], [], ["normal", "oscc"], ["__ignore__"]]):
        save(texture(number), tmp_path / f"{number}.jpg")
        flags = {name: name in chosen for name in ("__ignore__", "normal", "oscc")}
        write(tmp_path / f"{number}.json", {"flags": flags, "shapes": []})
    dataset = read_dataset(tmp_path)
    assert [sample.label for sample in dataset.samples] == ["normal", "oscc"]
    assert [problem.file for problem in dataset.problems] == ["2.json", "3.json"]


def test_beside_shapes_flags_are_read_on_request(tmp_path):
    save(texture(), tmp_path / "a.jpg")
    write(tmp_path / "a.json", {"flags": {"oscc": True}, "shapes": [square("pearl", 0, 30)]})
    dataset = read_dataset(tmp_path)
    assert dataset.counts() == {"pearl": 1} and ":tags" in messages(dataset)[0]
    assert read_dataset(tmp_path, ":tags").counts() == {"oscc": 1}
