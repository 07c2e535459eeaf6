import numpy as np
import pytest
from drawn import messages, objects_of, save, texture, write

from coverslip import read_dataset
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


def test_an_object_without_a_class_among_classified_ones_is_reported(tmp_path):
    save(texture(), tmp_path / "a.jpg")
    write(tmp_path / "a.geojson", [feature("Polygon", [RING], "pearl"), feature("Polygon", [HOLE], None)])
    dataset = read_dataset(tmp_path)
    assert dataset.counts() == {"pearl": 1} and "has no class" in messages(dataset)[0]


def test_the_region_that_qupath_searched_is_no_cell(tmp_path):
    save(texture(), tmp_path / "a.jpg")
    cells = [feature("Polygon", [(np.array(HOLE) + shift).tolist()], "cell") for shift in (0, 15)]
    for cell in cells:
        cell["properties"]["objectType"] = "detection"
    write(tmp_path / "a.geojson", [feature("Polygon", [RING], "cell"), *cells])
    dataset = read_dataset(tmp_path)
    assert dataset.counts() == {"cell": 2} and "regions" in messages(dataset)[0]
