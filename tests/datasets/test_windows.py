import pytest
from drawn import ignored_of, messages, objects_of, texture, write
from scans import write_slide

from coverslip import load_assay, read_dataset
from coverslip.core import outlines


def read(folder, shapes, assay=None, size=(640, 320)):
    write_slide(folder / "a.tiff", texture(size=size))
    features = [
        {"geometry": {"type": "Polygon", "coordinates": [ring]}, "properties": {"classification": name}}
        for name, ring in shapes
    ]
    write(folder / "a.geojson", features)
    return read_dataset(folder, assay=assay)


def rectangle(x0, y0, x1, y1):
    return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]


def test_a_slide_with_no_region_teaches_no_detector_but_its_outlines_teach_a_classifier(tmp_path):
    shapes = [("oscc", rectangle(10, 10, 200, 200))]
    dataset = read(tmp_path, shapes)
    assert not dataset.samples and "Region*" in messages(dataset)[0]
    assert read(tmp_path, shapes, load_assay("oscc")).counts() == {"oscc": 1}


def test_a_window_ignores_starred_places_slivers_and_what_lies_outside_its_region(tmp_path):
    shapes = [("cell", rectangle(110, 10, 140, 40)), ("cell", rectangle(75, 100, 105, 130))]
    triangle = [[100, 0], [400, 0], [100, 300]]
    dataset = read(tmp_path, [*shapes, ("Ignore*", rectangle(150, 50, 170, 70)), ("Region*", triangle)])
    assert objects_of(dataset) == [("cell", [10, 10, 40, 40])]
    assert {("*", (50, 50, 70, 70)), ("cell", (0, 100, 5, 130))} <= {(n, tuple(b)) for n, b in ignored_of(dataset)}
    outside = filter(None, dataset.samples[0].ignored.outlines)
    assert sum(map(outlines.area, outside)) == pytest.approx(300 * 300 / 2)
