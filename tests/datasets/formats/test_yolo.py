import pytest
from drawn import messages, objects_of, save, texture, write

from coverslip import CoverslipError, load_assay, read_dataset
from coverslip.core import outlines

LINES = "1 0.25 0.4 0.1 0.2\r\n\r\n0 0.5 0.5 1.0004 0.5 1.0004 1\r\n"
EXPECTED = [("a", [100, 75, 200, 150]), ("no", [40, 45, 60, 75])]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("data.yaml", "train: ../train/images\nnames: [a, no]"),
        ("data.yaml", "names:\n  1: no\n  0: a"),
        ("train/labels/classes.txt", "\ufeffa\r\nno\r\n"),
    ],
)
def test_boxes_and_polygons_are_read_and_slight_overshoot_is_clipped(tmp_path, name, content):
    save(texture(), tmp_path / "train" / "images" / "x.jpg")
    write(tmp_path / "train" / "labels" / "x.txt", LINES)
    write(tmp_path / name, content)
    dataset = read_dataset(tmp_path)
    assert (objects_of(dataset), dataset.problems, dataset.samples[0].split) == (EXPECTED, [], "train")


def test_data_yaml_gives_the_split_of_folders_with_any_name(tmp_path):
    for folder in "monday", "friday":
        save(texture(), tmp_path / "images" / folder / "x.jpg")
        write(tmp_path / "labels" / folder / "x.txt", LINES)
    write(tmp_path / "data.yaml", "train: /content/set/images/monday\nval: images/friday\nnames: [a, b]")
    assert {s.file: s.split for s in read_dataset(tmp_path).samples} == {
        "images/monday/x.jpg": "train",
        "images/friday/x.jpg": "valid",
    }


def test_an_empty_file_and_a_missing_one_are_both_negatives_but_the_second_is_reported(tmp_path):
    for name in "empty", "missing":
        save(texture(), tmp_path / f"{name}.jpg")
    write(tmp_path / "empty.txt", "")
    write(tmp_path / "classes.txt", "a")
    dataset = read_dataset(tmp_path)
    assert [len(sample.findings) for sample in dataset.samples] == [0, 0]
    assert [problem.file for problem in dataset.problems] == ["missing.jpg"]


@pytest.mark.parametrize("line", ["7 .5 .5 .1 .1", "0 .5 .5", "0 50 60 20 20", "0 a b c d", "0 .5 .5 nan .1"])
def test_a_broken_line_is_reported(tmp_path, line):
    save(texture(), tmp_path / "x.jpg")
    write(tmp_path / "x.txt", LINES + line)
    write(tmp_path / "classes.txt", "a\nno")
    dataset = read_dataset(tmp_path)
    assert (objects_of(dataset), len(messages(dataset))) == (EXPECTED, 1)


def test_numbered_classes_without_names_are_refused(tmp_path):
    save(texture(), tmp_path / "x.jpg")
    write(tmp_path / "x.txt", LINES)
    with pytest.raises(CoverslipError, match=r"classes\.txt"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("label", "image"), [("0a1b2c3d-my_field", "my field"), ("0a1b2c3d__my%20field", "my field"), ("x", "0a1b2c3d-x")]
)
def test_label_studios_prefix_does_not_part_labels_from_their_image(tmp_path, label, image):
    save(texture(), tmp_path / "images" / f"{image}.jpg")
    write(tmp_path / "labels" / f"{label}.txt", LINES)
    write(tmp_path / "classes.txt", "a\nno")
    dataset = read_dataset(tmp_path)
    assert (objects_of(dataset), dataset.problems) == (EXPECTED, [])


def test_two_uploads_of_one_name_do_not_share_an_image(tmp_path):
    save(texture(), tmp_path / "images" / "x.jpg")
    for prefix in "0a1b2c3d", "ffffffff":
        write(tmp_path / "labels" / f"{prefix}-x.txt", LINES)
    write(tmp_path / "classes.txt", "a\nno")
    with pytest.raises(CoverslipError, match="an image is missing"):
        read_dataset(tmp_path)


def test_no_image_becomes_a_negative_while_labels_lack_their_image(tmp_path):
    save(texture(), tmp_path / "renamed.jpg")
    write(tmp_path / "x.txt", LINES)
    write(tmp_path / "classes.txt", "a\nno")
    assert not read_dataset(tmp_path).samples


@pytest.mark.parametrize(
    ("folder", "text"),
    [
        ("labels", "0 0.5 0.2 0.75 0.4 0.5 0.6 0.25 0.4"),
        ("labelTxt", "100 30 150 60 100 90 50 60 mast cell 0"),
        ("labels", "imagesource:x\ngsd:1\n100 30 150 60 100 90 50 60 mast_cell\n1 1 9 1 9 9 1 9 eosinophil 1"),
    ],
)
def test_oriented_boxes_become_outlines(tmp_path, folder, text):
    save(texture(), tmp_path / "images" / "x.jpg")
    write(tmp_path / folder / "x.txt", text)
    write(tmp_path / "data.yaml", "names: [mast cell]")
    dataset = read_dataset(tmp_path).under(load_assay("nasal"))
    assert (objects_of(dataset), dataset.problems) == ([("mast cell", [50, 30, 150, 90])], [])
    assert outlines.area(dataset.samples[0].findings.outline(0)) == pytest.approx(3000)
