import tempfile
from pathlib import Path

import numpy as np
import pytest
import shapely
from drawn import exif, objects_of, save, texture, voc, write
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
