import pytest
from drawn import messages, objects_of, save, texture, voc, write

from coverslip import CoverslipError, read_dataset

CELL = [("cell", (10.5, 20.25, 50, 60))]


def read(folder, text):
    save(texture(), folder / "JPEGImages" / "a.jpg")
    write(folder / "Annotations" / "a.xml", text)
    return read_dataset(folder)


@pytest.mark.parametrize(("size", "reported"), [((200, 150), 0), ((0, 0), 0), ((640, 480), 1)])
def test_the_image_on_disk_decides_the_size(tmp_path, size, reported):
    dataset = read(tmp_path, voc(CELL, size))
    assert objects_of(dataset) == [("cell", [10.5, 20.25, 50, 60])]
    assert sum("640×480" in message for message in messages(dataset)) == len(dataset.problems) == reported


def test_a_stale_filename_does_not_move_labels_to_another_image(tmp_path):
    save(texture(1), tmp_path / "JPEGImages" / "b.jpg")
    assert [sample.file for sample in read(tmp_path, voc(CELL, filename="b.jpg")).samples] == ["JPEGImages/a.jpg"]


def test_a_file_without_objects_is_a_negative_and_an_image_without_a_file_is_not(tmp_path):
    save(texture(1), tmp_path / "JPEGImages" / "b.jpg")
    dataset = read(tmp_path, voc())
    assert [(sample.file, len(sample.findings)) for sample in dataset.samples] == [("JPEGImages/a.jpg", 0)]
    assert [problem.file for problem in dataset.problems] == ["JPEGImages/b.jpg"]


def test_a_file_of_no_bytes_is_a_negative(tmp_path):
    save(texture(1), tmp_path / "JPEGImages" / "b.jpg")
    write(tmp_path / "Annotations" / "b.xml", "")
    dataset = read(tmp_path, voc(CELL))
    assert ([len(sample.findings) for sample in dataset.samples], dataset.problems) == ([1, 0], [])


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
