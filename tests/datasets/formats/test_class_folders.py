import pytest
from drawn import save, texture

from coverslip import read_dataset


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
