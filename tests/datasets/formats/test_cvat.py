from drawn import ignored_of, messages, objects_of, save, texture, write

from coverslip import read_dataset
from coverslip.core import outlines

BOX = '<box label="cell" xtl="10" ytl="20" xbr="40" ybr="60" {}>{}</box>'


def image(shapes, name="a.jpg", more=""):
    return f'<image id="0" name="{name}" width="200" height="150" {more}>{shapes}</image>'


def read(folder, content, files=("a.jpg",)):
    for number, file in enumerate(files):
        save(texture(number), folder / "images" / file)
    write(
        folder / "annotations.xml", f'<?xml version="1.0"?><annotations><version>1.1</version>{content}</annotations>'
    )
    return read_dataset(folder)


def test_every_kind_of_shape_is_read(tmp_path):
    shapes = """
        <box label="turned" xtl="50" ytl="65" xbr="150" ybr="85" rotation="90"/>
        <ellipse label="oval" cx="30" cy="100" rx="20" ry="10" rotation="90.0"/>
        <polygon label="parts" points="0,0;9,0;9,9" group_id="1"/>
        <polygon label="parts" points="20,20;29,20;29,29" group_id="1"/>
        <points label="dot" points="5.5,6"/>
        <mask label="painted" rle="1, 3, 4, 2, 2" left="100" top="10" width="4" height="3"/>
        <polyline label="ruler" points="1,2;3,4"/>
    """
    dataset = read(tmp_path, image(shapes + BOX.format("", '<attribute name="difficult">true</attribute>')))
    assert dict(objects_of(dataset)) == {
        "turned": [90, 25, 110, 125],
        "oval": [20, 80, 40, 120],
        "parts": [0, 0, 29, 29],
        "dot": [5.5, 6, 5.5, 6],
        "painted": [100, 10, 104, 13],
    }
    assert outlines.area(dataset.samples[0].findings.outline(4)) == 5
    assert ignored_of(dataset) == [("cell", [10, 20, 40, 60])]
    [message] = messages(dataset)
    assert "a polyline encloses no object" in message


def test_a_projects_subsets_are_splits_and_its_tags_are_classes(tmp_path):
    images = [image(f'<tag label="{tag}"/>', more=f'subset="{s}"') for s, tag in [("Train", "x"), ("Validation", "y")]]
    dataset = read(tmp_path, "".join(images), ["Train/a.jpg", "Validation/a.jpg"])
    assert [(s.file, s.split, s.label) for s in dataset.samples] == [
        ("images/Train/a.jpg", "train", "x"),
        ("images/Validation/a.jpg", "valid", "y"),
    ]


def test_a_videos_track_gives_an_object_in_each_frame_until_it_leaves(tmp_path):
    boxes = [BOX.format(f'frame="{frame}" outside="{frame}"', "").replace('label="cell"', "") for frame in (0, 1)]
    track = f'<track id="0" label="cell">{"".join(boxes)}</track>'
    dataset = read(tmp_path, track, ["frame_000000.png", "frame_000001.png"])
    assert (objects_of(dataset, 0), objects_of(dataset, 1)) == ([("cell", [10, 20, 40, 60])], [])
