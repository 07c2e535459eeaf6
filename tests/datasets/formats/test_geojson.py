import gzip
import json
import zipfile

import numpy as np
import pytest
from drawn import exif, ignored_of, messages, objects_of, save, texture, write
from PIL import Image, ImageOps

from coverslip import CoverslipError, read_dataset
from coverslip.core import outlines

RING = [[10, 10], [50, 10], [50, 50], [10, 50], [10, 10]]
HOLE = [[20, 20], [30, 20], [30, 30], [20, 30], [20, 20]]


def feature(kind, coordinates, name):
    properties = {"classification": {"name": name}} if name else {}
    return {"type": "Feature", "geometry": {"type": kind, "coordinates": coordinates}, "properties": properties}


@pytest.mark.parametrize("name", ["a.geojson", "a.jpg.geojson", "a.json"])
@pytest.mark.parametrize("wrapped", [True, False])
def test_qupath_objects_are_read_with_their_holes(tmp_path, name, wrapped):
    save(texture(), tmp_path / "a.jpg")
    features = [feature("Polygon", [RING, HOLE], "pearl"), feature("MultiPoint", [[1, 2], [3, 4]], "dot")]
    write(tmp_path / name, {"type": "FeatureCollection", "features": features} if wrapped else features)
    dataset = read_dataset(tmp_path)
    assert objects_of(dataset) == [("dot", [1, 2, 1, 2]), ("dot", [3, 4, 3, 4]), ("pearl", [10, 10, 50, 50])]
    assert outlines.area(dataset.samples[0].findings.outline(0)) == 1500


CELLS = [[100, 100, 130, 130], [300, 200, 330, 230], [200, 300, 230, 330]]
AREA = [50, 50, 450, 400]


def boxed(box, name=None, **properties):
    x0, y0, x1, y1 = box
    shape = feature("Polygon", [[[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]]], name)
    shape["properties"] |= properties
    return shape


def read(folder, content):
    save(texture(size=(600, 400)), folder / "a.jpg")
    write(folder / "a.geojson", content)
    return read_dataset(folder)


def cells(name=None, **properties):
    return [boxed(box, name, **properties) for box in CELLS]


def test_an_object_without_a_class_among_classified_ones_is_reported_and_is_no_background(tmp_path):
    dataset = read(tmp_path, [boxed(CELLS[0], "pearl"), boxed(CELLS[1])])
    assert dataset.counts() == {"pearl": 1} and "has no class" in messages(dataset)[0]
    assert ignored_of(dataset) == [("*", CELLS[1])]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ([boxed(AREA, "Tumor"), *cells("Immune", objectType="detection")], "Immune"),
        ([boxed(AREA, "Tumor", object_type="annotation"), *cells("Immune", object_type="cell")], "Immune"),
        ([boxed(AREA, "Tumor"), *(cell | {"id": "PathCellObject"} for cell in cells("Immune"))], "Immune"),
        ([boxed(AREA, "Tumor"), *cells(objectType="cell")], "object"),
        ([boxed(AREA, "Tumor", childObjects=cells("Immune", objectType="cell"))], "Immune"),
        ([boxed(AREA, childObjects=json.dumps(cells("Immune")))], "Immune"),
        ([boxed(AREA, objectType="tmaCore", children=cells("Immune"))], "Immune"),
        (
            {
                "root": {
                    "type": "Feature",
                    "properties": {
                        "objectType": "root",
                        "childObjects": [boxed(AREA, "Region*", childObjects=cells("Immune"))],
                    },
                }
            },
            "Immune",
        ),
        ([boxed(AREA), *cells()], "object"),
    ],
)
def test_a_searched_area_is_no_cell_and_what_lies_outside_it_is_no_background(tmp_path, content, name):
    dataset = read(tmp_path, content)
    assert (objects_of(dataset), dataset.problems) == (sorted((name, box) for box in CELLS), [])
    assert [box for _, box in ignored_of(dataset)] == [[0, 0, 600, 50], [0, 50, 50, 400], [450, 50, 600, 400]]


def test_a_class_that_frames_drawn_cells_is_taken_as_their_area_and_reported(tmp_path):
    dataset = read(tmp_path, [boxed(AREA, "Tumor"), *cells("mitosis")])
    assert dataset.counts() == {"mitosis": 3} and '"Tumor"' in messages(dataset)[0]


def test_a_cell_with_smaller_objects_on_it_stays_a_cell(tmp_path):
    on_it = [boxed([x, 110, x + 8, 118], "bacteria") for x in (110, 130)]
    assert read(tmp_path, [boxed([100, 100, 220, 220], "cell"), *on_it]).counts() == {"bacteria": 2, "cell": 1}


@pytest.mark.parametrize(
    "properties",
    [
        {"classification": {"names": ["T", "CD8/+"]}},
        {"classification": '{ "name": "T: CD8\\/+", "color": [ 1, 2, 3 ] }'},
        {"classification": "{'name': 'T: CD8/+', 'color': [1, 2, 3]}"},
        {"classification": None, "classification.name": "T: CD8/+"},
        {"classification": None, "name": "T: CD8/+"},
        {"classification": "T: CD8/+", "name": "the odd one"},
    ],
)
def test_the_class_is_found_wherever_it_was_saved(tmp_path, properties):
    assert read(tmp_path, [boxed(CELLS[0]) | {"properties": properties}]).counts() == {"T: CD8/+": 1}


def test_serial_names_are_no_classes(tmp_path):
    named = [boxed(box) | {"properties": {"name": f"Annotation {n}"}} for n, box in enumerate(CELLS)]
    assert read(tmp_path, named).counts() == {"object": 3}


def test_starred_classes_are_ignored_places(tmp_path):
    dataset = read(tmp_path, [boxed(box, name) for box, name in zip(CELLS, ["cell", "Ignore*", "cell*"], strict=True)])
    assert (dataset.counts(), dataset.problems) == ({"cell": 1}, [])
    assert ignored_of(dataset) == [("*", CELLS[1]), ("cell", CELLS[2])]


@pytest.mark.parametrize("name", ["a.geojson.gz", "a.json.gz", "a.zip", "a.geojson.zip"])
def test_a_compressed_export_is_read(tmp_path, name):
    save(texture(size=(600, 400)), tmp_path / "a.jpg")
    text = json.dumps(cells("cell"))
    if name.endswith("gz"):
        (tmp_path / name).write_bytes(gzip.compress(text.encode()))
    else:
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("export.geojson", text)
    assert read_dataset(tmp_path).counts() == {"cell": 3}


def test_the_limit_on_size_holds_for_what_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr("coverslip.files.reading.MAX_TEXT_MB", 1)
    save(texture(), tmp_path / "a.jpg")
    (tmp_path / "a.geojson.gz").write_bytes(gzip.compress(b" " * 2_000_000))
    with pytest.raises(CoverslipError, match="limit of 1 MB"):
        read_dataset(tmp_path)


def test_an_empty_list_is_a_negative_and_a_file_of_no_bytes_is_not(tmp_path):
    save(texture(1), tmp_path / "b.jpg")
    write(tmp_path / "b.geojson", "")
    dataset = read(tmp_path, [])
    assert ([s.file for s in dataset.samples], [p.file for p in dataset.problems]) == (["a.jpg"], ["b.geojson"])


@pytest.mark.parametrize("orientation", [3, 6, 8])
def test_qupaths_coordinates_are_those_of_the_unrotated_photograph(tmp_path, orientation):
    stored = np.full((150, 200, 3), 255, np.uint8)
    stored[20:40, 10:50] = 0
    save(stored, tmp_path / "a.png", exif=exif(orientation))
    write(tmp_path / "a.geojson", [boxed([10, 20, 50, 40], "cell")])
    black = ImageOps.invert(ImageOps.exif_transpose(Image.open(tmp_path / "a.png"))).getbbox()
    assert objects_of(read_dataset(tmp_path)) == [("cell", list(black))]
