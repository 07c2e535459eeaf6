import numpy as np
import pytest
from drawn import save, texture, write

from coverslip import CoverslipError, read_dataset


@pytest.mark.parametrize("name", ["val", "valid", "Validation"])
def test_the_folder_gives_the_class_and_the_split(tmp_path, name):
    save(texture(0), tmp_path / "train" / "Normal" / "a.jpg")
    save(texture(1), tmp_path / name / "normal " / "a.jpg")
    save(texture(2), tmp_path / name / "OSCC" / "a.jpg")
    samples = read_dataset(tmp_path).samples
    assert [(s.split, s.label) for s in samples] == [("train", "Normal"), ("valid", "Normal"), ("valid", "OSCC")]


def test_cells_cut_from_one_field_are_one_group(tmp_path):
    for name in "a/001_01", "a/001_02", "a/002_01", "b/001_01":
        save(texture(), tmp_path / f"{name}.jpg")
    assert [sample.group for sample in read_dataset(tmp_path).samples] == ["a/001", "a/001", "a/002", "b/001"]


def test_class_folders_may_lie_in_a_folder_of_their_own(tmp_path):
    for number, name in enumerate(["normal", "oscc"]):
        save(texture(number), tmp_path / "download" / name / "a.jpg")
    assert read_dataset(tmp_path).counts() == {"normal": 1, "oscc": 1}


@pytest.mark.parametrize(
    ("name", "content", "remedy"),
    [
        ("ann/RoiSet.zip", "", "ImageJ"),
        ("annotations.7z", "", "Unpack"),
        ("ann/a.xml", "", "Export it again"),
        ("labels.xlsx", "", "Save it as CSV"),
        ("ann/a_seg.npy", "", "Cellpose"),
        ("ann/a.jpg.ndpa", "<annotations/>", "NDP"),
        ("via.json", '{"a.jpg": {"regions": [{"shape_attributes": {}}]}}', "VGG"),
        ("ann/a.json", '{"objects": [{"centroid": [1, 2]}]}', "unknown format"),
        ("ann/a.txt", "cell 10 20\n", "unknown format"),
        ("list.csv", "ann/a.jpg,normal\nbob/a.jpg,oscc", "no header"),
        ("list.csv", "file,esito\nann/a.jpg,normal\nbob/a.jpg,oscc", "classes:COLUMN"),
    ],
)
def test_folders_never_stand_in_for_labels_that_are_not_read(tmp_path, name, content, remedy):
    for number, patient in enumerate(["ann", "bob"]):
        save(texture(number), tmp_path / patient / "a.jpg")
    write(tmp_path / name, content)
    with pytest.raises(CoverslipError, match=remedy) as refusal:
        read_dataset(tmp_path)
    assert str(tmp_path / name) in str(refusal.value)
    assert read_dataset(tmp_path, "folders").classes == ("ann", "bob")


def test_notes_and_a_cameras_settings_do_not_stop_class_folders(tmp_path):
    for number, name in enumerate(["normal", "oscc"]):
        save(texture(number), tmp_path / name / "a.jpg")
    write(tmp_path / "download.tar", "")
    write(tmp_path / "README.txt", "Taken in 2024, at 400x. See a.jpg.")
    write(tmp_path / "oscc" / "a.xml", "<Metadata><Exposure>12</Exposure><Annotations/></Metadata>")
    assert read_dataset(tmp_path).classes == ("normal", "oscc")


def test_cut_out_cells_in_a_class_that_is_named_like_masks_are_no_masks(tmp_path):
    for number, name in enumerate(["band", "seg"]):
        save(np.pad(texture(number, (40, 40)), [(40, 40), (40, 40), (0, 0)]), tmp_path / name / "1.png")
    assert read_dataset(tmp_path).classes == ("band", "seg")


def test_patients_folders_are_no_classes(tmp_path):
    for number in range(2):
        save(texture(number), tmp_path / f"Patient {number}" / "a.jpg")
    with pytest.raises(CoverslipError, match="look like patients"):
        read_dataset(tmp_path)
