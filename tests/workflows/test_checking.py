import shutil

import numpy as np
import pytest
from drawn import discs_field, messages, save, texture, write, write_discs

import coverslip
from coverslip.workflows.checking import Check


def test_a_clean_dataset_has_no_problems(discs):
    assert coverslip.check(discs).problems == []


def test_a_turned_copy_in_another_split_is_a_leak(tmp_path):
    write_discs(tmp_path / "train", 8)
    write_discs(tmp_path / "test", 8, first_seed=20)
    save(np.rot90(discs_field(3)[0], 2), tmp_path / "test" / "20.jpg")
    [leak] = messages(coverslip.check(tmp_path))
    assert "test/20.jpg" in leak and "train/3.jpg" in leak and "leak" in leak


def test_one_patient_in_two_splits_is_a_leak(tmp_path):
    write_discs(tmp_path / "train", 1)
    write_discs(tmp_path / "test", 8, first_seed=20)
    write(
        tmp_path / "groups.csv",
        "file,group\n0.jpg,ann\n" + "".join(f"{n}.jpg,{'ann' if n == 21 else n}\n" for n in range(20, 28)),
    )
    [leak] = messages(coverslip.check(tmp_path))
    assert leak.startswith("test/21.jpg") and '"ann"' in leak


def test_one_image_under_two_labels_is_reported(tmp_path):
    save(texture(), tmp_path / "normal" / "a.jpg")
    save(texture(), tmp_path / "oscc" / "b.jpg")
    assert "under two labels" in messages(coverslip.check(tmp_path))[0]


def test_an_image_that_breaks_after_its_header_is_left_out(discs, tmp_path):
    copy = shutil.copytree(discs, tmp_path / "copy")
    (copy / "3.jpg").write_bytes((copy / "3.jpg").read_bytes()[:2000])
    checked = coverslip.check(copy)
    assert (checked.to_json()["images"], [problem.file for problem in checked.problems]) == (39, ["3.jpg"])


@pytest.mark.parametrize(
    ("folder", "kind", "images", "objects"),
    [
        ("nasal", "coco", [339, 51, 62], 7598),
        ("pap-cric", "csv", [142, 23, 32], 4791),
        ("pap-nuclei", "masks", [10, 2, 4], 645),
        ("pap-sipakmed/cells", "folders", [1492], 0),
        ("pap-sipakmed/fields", "sipakmed", [28], 80),
        ("oral", "folders", [800, 198], 0),
        ("oral-nuclei", "yolo", [12, 8, 8], 245),
        ("keratin", "voc", [212, 30, 60], 123),
        ("grading", "folders", [550, 79, 157], 0),
        ("blood", "voc", [205, 87, 72], 4888),
    ],
)
def test_real_datasets_open_with_their_published_counts(data, folder, kind, images, objects):
    facts = Check(coverslip.read_dataset(data / folder)).to_json()
    assert (facts["format"], [split["images"] for split in facts["splits"].values()]) == (kind, images)
    assert facts["objects"] == objects


@pytest.mark.parametrize(
    ("folder", "fault", "count"),
    [("nasal", "no width", 1), ("pap-cric", "given twice", 2), ("blood", "no width", 2)],
)
def test_the_known_faults_in_real_labels_are_reported(data, folder, fault, count):
    assert sum(fault in message for message in messages(coverslip.read_dataset(data / folder))) == count


@pytest.mark.parametrize(
    ("folder", "fault", "least"),
    [("nasal/test", "too rare", 6), ("pap-cric/test", '"HSIL" is too rare', 1), ("oral", "under two labels", 3)],
)
def test_the_known_faults_across_real_images_are_reported(data, folder, fault, least):
    assert sum(fault in message for message in messages(coverslip.check(data / folder))) >= least
