import numpy as np
import pytest
from drawn import ignored_of, messages, objects_of, save, texture, write
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask

from coverslip import CoverslipError, read_dataset
from coverslip.core import outlines
from coverslip.datasets.formats.coco import _unpacked


def coco(folder, annotations, file_name="a.jpg"):
    save(texture(), folder / "a.jpg")
    document = {
        "images": [{"id": "7", "file_name": file_name, "width": 200, "height": 150}],
        "categories": [{"id": 0, "name": "cells"}, {"id": 9, "name": "b"}, {"id": "3", "name": "a"}],
        "annotations": [{"image_id": 7, "category_id": 3} | entry for entry in annotations],
    }
    write(folder / "labels.json", document)
    return read_dataset(folder)


def test_classes_are_matched_by_name_despite_a_dummy_gaps_and_string_ids(tmp_path):
    dataset = coco(tmp_path, [{"category_id": "9", "bbox": [1, 2, 10, 20]}, {"bbox": [50, 60, 5, 5]}])
    assert objects_of(dataset) == [("a", [50, 60, 55, 65]), ("b", [1, 2, 11, 22])]
    assert (dataset.classes, dataset.problems) == (("a", "b"), [])


def test_several_polygons_are_one_object(tmp_path):
    dataset = coco(tmp_path, [{"segmentation": [[0, 0, 10, 0, 10, 10], [20, 20, 30, 20, 30, 30]]}])
    assert objects_of(dataset) == [("a", [0, 0, 30, 30])]
    assert outlines.area(dataset.samples[0].findings.outline(0)) == 100


@pytest.mark.parametrize("compressed", [True, False])
def test_a_run_length_mask_keeps_its_place_and_its_hole(tmp_path, compressed):
    pixels = np.zeros((150, 200), np.uint8, order="F")
    pixels[10:40, 50:70] = 1
    pixels[20:25, 55:60] = 0
    edges = np.flatnonzero(np.diff(pixels.ravel("F"))) + 1
    counts = mask.encode(pixels)["counts"].decode() if compressed else np.diff([0, *edges, pixels.size]).tolist()
    dataset = coco(tmp_path, [{"segmentation": {"size": [150, 200], "counts": counts}}])
    assert objects_of(dataset) == [("a", [50, 10, 70, 40])]
    assert outlines.area(dataset.samples[0].findings.outline(0)) == pixels.sum()


@pytest.mark.parametrize(
    "broken", [{"category_id": 5, "bbox": [1, 1, 5, 5]}, {"bbox": [1, 2]}, {"image_id": 8}, {"bbox": [None] * 4}]
)
def test_a_broken_annotation_is_reported_and_the_rest_are_read(tmp_path, broken):
    dataset = coco(tmp_path, [broken, {"bbox": [50, 60, 5, 5]}])
    assert objects_of(dataset) == [("a", [50, 60, 55, 65])]
    assert [problem.file for problem in dataset.problems] == ["labels.json"]


def test_a_path_from_another_machine_finds_the_image_here(tmp_path):
    assert len(coco(tmp_path, [], "C:\\Users\\lab\\smears\\a.jpg").samples) == 1


def test_a_missing_image_and_an_unlisted_one_are_both_reported(tmp_path):
    missing, unlisted = messages(coco(tmp_path, [], "gone.jpg"))
    assert '"gone.jpg" is missing' in missing and unlisted.startswith("a.jpg")


@pytest.mark.parametrize("absolute", [False, True])
def test_a_path_that_leaves_the_dataset_is_refused(tmp_path, absolute):
    outside = save(texture(), tmp_path / "private.jpg")
    with pytest.raises(CoverslipError, match="outside the dataset"):
        coco(tmp_path / "dataset", [], str(outside) if absolute else "../private.jpg")


def test_the_layout_of_coco_itself_gives_the_splits(tmp_path):
    for split in "train2017", "val2017":
        save(texture(), tmp_path / split / "1.jpg")
        document = {"images": [{"id": 1, "file_name": "1.jpg"}], "categories": [], "annotations": []}
        write(tmp_path / "annotations" / f"instances_{split}.json", document)
    assert [(s.file, s.split) for s in read_dataset(tmp_path).samples] == [
        ("train2017/1.jpg", "train"),
        ("val2017/1.jpg", "valid"),
    ]


@given(arrays(bool, (150, 20), elements=st.booleans(), fill=st.booleans()))
def test_compressed_runs_unpack_as_pycocotools_packs_them(pixels):
    edges = np.flatnonzero(np.diff(pixels.ravel("F"), prepend=False))
    packed = mask.encode(np.asfortranarray(pixels, np.uint8))["counts"].decode()
    assert _unpacked(packed) == np.diff([0, *edges, pixels.size]).tolist()


def test_a_box_that_cvat_turned_is_turned(tmp_path):
    dataset = coco(tmp_path, [{"bbox": [50, 65, 100, 20], "attributes": {"rotation": 90}}])
    assert objects_of(dataset) == [("a", [90, 25, 110, 125])]


def test_an_outline_given_twice_is_used_once(tmp_path):
    dataset = coco(tmp_path, [{"segmentation": [[10, 10, 30, 10, 20, 30]]}] * 2)
    assert len(objects_of(dataset)) == 1 and "twice" in messages(dataset)[0]


def test_a_crowd_is_an_ignored_place_but_a_mask_that_cvat_calls_one_is_an_object(tmp_path):
    painted = {"segmentation": {"size": [150, 200], "counts": [0, 300, 29_700]}, "iscrowd": 1}
    dataset = coco(tmp_path, [{"bbox": [50, 60, 40, 40], "iscrowd": 1}, painted | {"attributes": {"occluded": False}}])
    assert (objects_of(dataset), ignored_of(dataset)) == ([("a", [0, 0, 2, 150])], [("a", [50, 60, 90, 100])])


@pytest.mark.parametrize("name", ["../a.jpg", "../../label-studio/data/media/upload/1/0a1b2c3d-a.jpg"])
def test_a_path_that_leaves_the_dataset_leads_to_the_one_image_of_its_name_inside(tmp_path, name):
    save(texture(1), tmp_path / "a.jpg")
    assert [sample.path for sample in coco(tmp_path / "dataset", [], name).samples] == [tmp_path / "dataset" / "a.jpg"]
