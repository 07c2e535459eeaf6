import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
import shapely
import yaml
from drawn import exif, ignored_of, objects_of, save, texture, voc, write, write_outlined_discs
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO

import coverslip
from coverslip.core import outlines

FORMATS = ["coco", "voc", "yolo", "geojson"]
shapes = st.tuples(
    st.sampled_from(["cell", "a & <b>", "=1+1", "细胞", "no"]),
    st.floats(30, 170),
    st.floats(30, 120),
    st.lists(st.floats(3, 29), min_size=5, max_size=9),
    st.booleans(),
)


def labelme(folder, objects):
    save(texture(), folder / "a.jpg")
    drawn = []
    for name, x, y, radii, is_box in objects:
        angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
        points = np.array([x, y]) + np.column_stack([np.cos(angles), np.sin(angles)]) * np.array(radii)[:, None]
        drawn.append({"label": name, "points": points.tolist(), "shape_type": "rectangle" if is_box else "polygon"})
    write(folder / "a.json", {"shapes": drawn})
    return folder


@pytest.mark.parametrize("to", FORMATS)
@settings(max_examples=20)
@given(st.lists(shapes, min_size=1, max_size=6, unique_by=lambda shape: round(shape[1])))
def test_a_round_trip_keeps_every_object_to_half_a_pixel(to, objects):
    with tempfile.TemporaryDirectory() as name:
        source = labelme(Path(name) / "source", objects)
        conversion = coverslip.convert(source, to, Path(name) / "copy")
        before, after = (coverslip.read_dataset(Path(name) / folder) for folder in ("source", "copy"))
    assert (after.format, after.problems) == (to, [])
    old, new = before.samples[0].findings, after.samples[0].findings
    assert new.names == old.names == [shape[0] for shape in objects]
    assert np.abs(new.boxes - old.boxes).max() <= 0.5
    assert bool(conversion.lost) == (to == "voc" and old.outlines is not None)
    for row in range(len(old)):
        if old.outline(row) and to != "voc":
            a, b = (shapely.Polygon(found.outline(row)[0][0]) for found in (old, new))
            assert a.hausdorff_distance(b) <= 0.5


@pytest.mark.parametrize("to", FORMATS)
def test_splits_groups_negatives_and_rotation_survive(tmp_path, to):
    source = tmp_path / "source"
    save(texture(0), source / "train" / "a.jpg", exif=exif(6))
    write(source / "train" / "a.xml", voc([("cell", (10, 20, 30, 40))]))
    save(texture(1), source / "val" / "a.jpg")
    write(source / "val" / "a.xml", voc())
    write(source / "groups.csv", "file,group\ntrain/a.jpg,=ann\nval/a.jpg,bob\n")
    before = {path: path.read_bytes() for path in source.rglob("*.*")}
    coverslip.convert(source, to, tmp_path / "copy")
    copy = coverslip.read_dataset(tmp_path / "copy")
    assert [(s.split, s.group, s.header.width) for s in copy.samples] == [("train", "=ann", 150), ("valid", "bob", 200)]
    assert (objects_of(copy, 0), objects_of(copy, 1), copy.problems) == ([("cell", [110, 10, 130, 30])], [], [])
    assert {path: path.read_bytes() for path in source.rglob("*.*")} == before


@pytest.mark.parametrize(("to", "holds_points"), [("coco", True), ("geojson", True), ("voc", False), ("yolo", False)])
def test_points_keep_their_centres_and_a_format_without_them_says_so(tmp_path, to, holds_points):
    save(texture(), tmp_path / "source" / "a.jpg")
    write(tmp_path / "source" / "cells.csv", "file,class,x,y\na.jpg,cell,3,70\na.jpg,cell,100,149")
    lost = coverslip.convert(tmp_path / "source", to, tmp_path / "copy").lost
    found = coverslip.read_dataset(tmp_path / "copy").samples[0].findings
    assert found.centers == pytest.approx(np.array([[3, 70], [100, 149]]), abs=0.01)
    assert found.is_point.all() == holds_points == (not lost)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pycocotools_opens_the_coco_output_and_draws_the_same_masks(tmp_path):
    mask = np.zeros((150, 200), np.uint8)
    mask[10:40, 10:40], mask[20:30, 20:30], mask[60:80, 60:90] = 1, 0, 2
    save(texture(), tmp_path / "source" / "images" / "a.jpg")
    save(mask, tmp_path / "source" / "masks" / "a.png")
    coverslip.convert(tmp_path / "source", "coco", tmp_path / "copy")
    opened = COCO(tmp_path / "copy" / "_annotations.coco.json")
    assert (sum(number * opened.annToMask(opened.anns[number]) for number in (1, 2)) == mask).all()
    assert outlines.area(coverslip.read_dataset(tmp_path / "copy").samples[0].findings.outline(0)) == 800


@pytest.mark.parametrize("out", ["source", "source/copy", "other"])
def test_a_copy_never_lands_among_other_files(tmp_path, out):
    source = labelme(tmp_path / "source", [("cell", 50, 50, [9] * 5, True)])
    write(tmp_path / "other" / "a.txt", "mine")
    with pytest.raises(coverslip.CoverslipError):
        coverslip.convert(source, "yolo", tmp_path / out)
    assert sorted(path.name for path in tmp_path.rglob("*.*")) == ["a.jpg", "a.json", "a.txt"]


@pytest.mark.parametrize("to", FORMATS)
def test_ignored_places_are_kept_or_their_loss_is_told(tmp_path, to):
    save(texture(), tmp_path / "source" / "a.jpg")
    shapes = [
        {"label": name, "shape_type": "rectangle", "points": [[x, 10], [x + 30, 40]], "difficult": x == 50}
        for name, x in [("cell", 10), ("cell", 50), ("__ignore__", 90)]
    ]
    write(tmp_path / "source" / "a.json", {"shapes": shapes})
    lost = coverslip.convert(tmp_path / "source", to, tmp_path / "copy").lost
    copy = coverslip.read_dataset(tmp_path / "copy")
    assert objects_of(copy) == [("cell", [10, 10, 40, 40])]
    if to == "yolo":
        assert "no ignored places: 2" in lost[0]
    else:
        assert (ignored_of(copy), lost) == ([("*", [90, 10, 120, 40]), ("cell", [50, 10, 80, 40])], [])


@pytest.mark.parametrize("splits", [[""], ["train"], ["train", "test"]])
def test_ultralytics_takes_the_yolo_copy_of_mixed_shapes_without_a_valid_split(tmp_path, splits):
    verify_image_label = pytest.importorskip("ultralytics.data.utils").verify_image_label
    for number, split in enumerate(splits):
        write_outlined_discs(tmp_path / "source" / split, 6, first_seed=10 * number)
    mixed = tmp_path / "source" / splits[0] / "0.json"
    document = json.loads(mixed.read_text())
    document["shapes"][0]["shape_type"] = "rectangle"
    write(mixed, document)
    conversion = coverslip.convert(tmp_path / "source", "yolo", tmp_path / "copy")

    settings = yaml.safe_load((tmp_path / "copy" / "data.yaml").read_text())
    images = {key: list((tmp_path / "copy" / settings[key]).glob("*.jpg")) for key in settings.keys() - {"names"}}
    assert len(images["val"]) == conversion.set_aside == 6 - len(images["train"]) > 0
    assert len(images.get("test", [])) == 6 * ("test" in splits)
    for image in images["train"] + images["val"]:
        labels = image.parents[1] / "labels" / f"{image.stem}.txt"
        _, boxes, _, segments, *_, corrupt, _ = verify_image_label((str(image), str(labels), "", False, 2, 0, 0, False))
        assert not corrupt and len(boxes) == len(segments) > 0
