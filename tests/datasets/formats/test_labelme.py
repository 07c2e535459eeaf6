from drawn import messages, objects_of, save, texture, write

from coverslip import read_dataset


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
