import pytest
from drawn import ignored_of, messages, objects_of, save, texture, voc, write

from coverslip import CoverslipError, read_dataset
from coverslip.core import outlines

CELL = [("cell", (10.5, 20.25, 50, 60))]


def read(folder, text):
    save(texture(), folder / "JPEGImages" / "a.jpg")
    write(folder / "Annotations" / "a.xml", text)
    return read_dataset(folder)


@pytest.mark.parametrize("size", [(200, 150), (0, 0), (3, 3)])
def test_the_image_decides_where_the_recorded_size_is_absent_or_impossible(tmp_path, size):
    dataset = read(tmp_path, voc(CELL, size))
    assert (objects_of(dataset), dataset.problems) == ([("cell", [10.5, 20.25, 50, 60])], [])


@pytest.mark.parametrize("size", [(100, 75), (400, 300), (416, 416), (150, 200)])
def test_labels_for_a_picture_of_another_size_are_not_learnt_from(tmp_path, size):
    dataset = read(tmp_path, voc(CELL, size))
    [message] = messages(dataset)
    assert not dataset.samples and "{}×{}".format(*size) in message


def test_corners_count_from_one_and_difficult_objects_are_ignored_places(tmp_path):
    box = "<bndbox><xmin>1</xmin><ymin>11</ymin><xmax>200</xmax><ymax>{}</ymax></bndbox>"
    objects = [f"<object><name>cell</name><difficult>{n}</difficult>{box.format(50 + n)}</object>" for n in (0, 1)]
    dataset = read(tmp_path, f"<annotation>{''.join(objects)}</annotation>")
    assert (objects_of(dataset), ignored_of(dataset)) == ([("cell", [0, 10, 200, 50])], [("cell", [0, 10, 200, 51])])


def test_roboflows_outlines_are_read(tmp_path):
    corners = "<x1>10</x1><y1>10</y1><x2>50</x2><y2>10</y2><x3>10</x3><y3>40</y3>"
    dataset = read(tmp_path, f"<annotation><object><name>a</name><polygon>{corners}</polygon></object></annotation>")
    assert outlines.area(dataset.samples[0].findings.outline(0)) == 600


def test_a_stale_filename_does_not_move_labels_to_another_image(tmp_path):
    save(texture(1), tmp_path / "JPEGImages" / "b.jpg")
    assert [sample.file for sample in read(tmp_path, voc(CELL, filename="b.jpg")).samples] == ["JPEGImages/a.jpg"]


def test_a_file_without_objects_is_a_negative_and_an_image_without_a_file_is_not(tmp_path):
    save(texture(1), tmp_path / "JPEGImages" / "b.jpg")
    dataset = read(tmp_path, voc())
    assert [(sample.file, len(sample.findings)) for sample in dataset.samples] == [("JPEGImages/a.jpg", 0)]
    assert [problem.file for problem in dataset.problems] == ["JPEGImages/b.jpg"]


@pytest.mark.parametrize("content", ["", "\r\n"])
def test_a_file_of_no_bytes_is_no_negative(tmp_path, content):
    save(texture(1), tmp_path / "JPEGImages" / "b.jpg")
    write(tmp_path / "Annotations" / "b.xml", content)
    dataset = read(tmp_path, voc(CELL))
    assert [sample.file for sample in dataset.samples] == ["JPEGImages/a.jpg"]
    assert [problem.file for problem in dataset.problems] == ["Annotations/b.xml"]


def test_image_sets_give_the_splits(tmp_path):
    write(tmp_path / "ImageSets" / "Main" / "val.txt", "a\r\n\r\n")
    write(tmp_path / "ImageSets" / "Main" / "trainval.txt", "a\n")
    assert [sample.split for sample in read(tmp_path, voc(CELL)).samples] == ["valid"]


def test_a_truncated_file_is_reported(tmp_path):
    dataset = read(tmp_path, voc(CELL)[:-30])
    assert not dataset.samples and "not valid XML" in messages(dataset)[0]


def test_entities_are_refused(tmp_path):
    with pytest.raises(CoverslipError, match="entities"):
        read(tmp_path, '<!DOCTYPE annotation [<!ENTITY e "cell">]>' + voc([("&e;", (1, 1, 9, 9))]))
