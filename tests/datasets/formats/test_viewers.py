"""The XML of the slide viewers ASAP, ImageScope and HALO."""

import openslide
import pytest
from drawn import messages, objects_of, save, texture, write
from scans import write_slide

from coverslip import read_dataset
from coverslip.core import outlines

SQUARE = [(10, 10), (50, 10), (50, 50), (10, 50)]
HOLE = [(20, 20), (30, 20), (30, 30), (20, 30)]


def asap(*annotations):
    text = ""
    for kind, group, points in annotations:
        vertices = [f'<Coordinate Order="{n}" X="{x}" Y="{y}"/>' for n, (x, y) in enumerate(points)]
        shuffled = "".join(vertices[::2] + vertices[1::2])
        text += f'<Annotation Name="Annotation 1" Type="{kind}" PartOfGroup="{group}">'
        text += f"<Coordinates>{shuffled}</Coordinates></Annotation>"
    return f"<ASAP_Annotations><Annotations>{text}</Annotations><AnnotationGroups/></ASAP_Annotations>"


def layer(attributes, *regions, inside="", vertex="Vertex"):
    text = ""
    for own, points in regions:
        vertices = "".join(f'<{vertex} X="{x}" Y="{y}"/>' for x, y in points)
        text += f"<Region {own}><Vertices>{vertices}</Vertices></Region>"
    return f"<Annotation {attributes}>{inside}<Regions>{text}</Regions></Annotation>"


def read(folder, text, name="a.xml"):
    save(texture(), folder / "a.jpg")
    write(folder / name, text if text.startswith("<ASAP") else f"<Annotations>{text}</Annotations>")
    return read_dataset(folder)


def test_asaps_groups_are_classes_and_its_exclusions_are_holes(tmp_path):
    shapes = [("Polygon", "tumour", SQUARE), ("Spline", "Exclusion", HOLE), ("Rectangle", "box", HOLE)]
    dataset = read(tmp_path, asap(*shapes, ("PointSet", "dot", [("1,5", 2), (3, 4)]), ("Measurement", "x", HOLE[:2])))
    assert objects_of(dataset) == [
        ("box", [20, 20, 30, 30]),
        ("dot", [1.5, 2, 1.5, 2]),
        ("dot", [3, 4, 3, 4]),
        ("tumour", [10, 10, 50, 50]),
    ]
    assert outlines.area(dataset.samples[0].findings.outline(0)) == 1500
    [message] = messages(dataset)
    assert "measurement" in message


def test_asap_counts_from_the_corner_of_the_glass_and_an_ungrouped_frame_is_a_region(tmp_path, monkeypatch):
    bounds = {"x": 256, "y": 100, "width": 500, "height": 400, "vendor": "mirax"}
    properties = {f"openslide.{'' if key == 'vendor' else 'bounds-'}{key}": str(v) for key, v in bounds.items()}
    monkeypatch.setattr(openslide.OpenSlide, "properties", properties)
    write_slide(tmp_path / "a.tiff", texture(size=(1024, 768)))
    frame = [(256, 100), (556, 100), (556, 400), (256, 400)]
    write(tmp_path / "a.xml", asap(("Rectangle", "None", frame), ("Dot", "cell", [(266, 120)])))
    dataset = read_dataset(tmp_path)
    assert (dataset.samples[0].header.window, objects_of(dataset)) == ((0, 0, 300, 300), [("cell", [10, 20, 10, 20])])


@pytest.mark.parametrize(
    ("name", "vertex", "types"),
    [("a.xml", "Vertex", "0124"), ("a.annotations", "V", ["Polygon", "Rectangle", "Ellipse", "Ruler"])],
)
def test_imagescopes_and_halos_regions_are_read_with_their_holes(tmp_path, name, vertex, types):
    points = [SQUARE, [(60, 60), (90, 80)], [(100, 100), (140, 120)], HOLE[:2]]
    regions = [(f'Type="{kind}"', own) for kind, own in zip(types, points, strict=True)]
    dataset = read(tmp_path, layer('Name="cell"', *regions, ('NegativeROA="1"', HOLE), vertex=vertex), name)
    assert [box for _, box in objects_of(dataset)] == [[10, 10, 50, 50], [60, 60, 90, 80], [100, 100, 140, 120]]
    assert outlines.area(dataset.samples[0].findings.outline(0)) == 1500
    assert len(dataset.problems) == 1


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        (layer('Name=""', ("", SQUARE), inside='<Attributes><Attribute Name="T" Value=""/></Attributes>'), ("T",)),
        (layer("", ("", SQUARE), inside='<Attributes><Attribute Name="Description" Value="T"/></Attributes>'), ("T",)),
        (layer('Name="Layer 1"', ('Text="T"', SQUARE), ('Text="B"', HOLE)), ("B", "T")),
        (layer('Id="1"', ("", SQUARE)) + layer('Id="2"', ("", HOLE)), ("layer 1", "layer 2")),
        (layer('Id="1"', ("", SQUARE)), ("object",)),
    ],
)
def test_an_unnamed_layer_takes_its_class_from_what_else_it_has(tmp_path, text, classes):
    assert read(tmp_path, text).classes == classes
