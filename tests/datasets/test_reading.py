import pytest
from drawn import exif, messages, objects_of, save, texture, voc, write

from coverslip import CoverslipError, load_assay, read_dataset


def read(folder, objects, size=(200, 150), **options):
    save(texture(), folder / "a.jpg", **options)
    write(folder / "a.xml", voc(objects, size))
    return read_dataset(folder)


@pytest.mark.parametrize(
    ("box", "kept", "fault"),
    [
        ((9, 10, 10, 40), None, "no width"),
        ((9, 9, 10, 10), None, "no width"),
        ((39, 49, 11, 21), [10, 20, 40, 50], "swapped"),
        ((150, 100, 260, 140), [150, 100, 200, 140], "reaches outside"),
        ((300, 10, 340, 40), None, "lies outside"),
        ((10, 10, "nan", 40), None, "missing coordinates"),
    ],
)
def test_a_faulty_box_is_reported_and_repaired_or_left_out(tmp_path, box, kept, fault):
    dataset = read(tmp_path, [("cell", box)])
    assert objects_of(dataset) == ([("cell", kept)] if kept else [])
    [message] = messages(dataset)
    assert message.startswith("a.xml") and fault in message


def test_a_repeated_label_is_used_once(tmp_path):
    dataset = read(tmp_path, [("cell", (1, 1, 9, 9))] * 2)
    assert len(objects_of(dataset)) == 1 and "twice" in messages(dataset)[0]


@pytest.mark.parametrize(
    ("orientation", "recorded", "expected"),
    [(6, (200, 150), [110, 10, 130, 30]), (8, (200, 150), [20, 170, 40, 190]), (6, (150, 200), [10, 20, 30, 40])],
)
def test_the_recorded_size_tells_whether_labels_came_before_the_rotation(tmp_path, orientation, recorded, expected):
    dataset = read(tmp_path, [("cell", (10, 20, 30, 40))], recorded, exif=exif(orientation))
    assert (objects_of(dataset), dataset.problems) == ([("cell", expected)], [])


@pytest.mark.parametrize(
    ("orientation", "recorded", "turned"), [(6, (0, 0), [110, 10, 130, 30]), (3, (200, 150), [170, 110, 190, 130])]
)
def test_labels_of_unknown_rotation_are_left_out_until_the_user_tells(tmp_path, orientation, recorded, turned):
    dataset = read(tmp_path, [("cell", (10, 20, 30, 40))], recorded, exif=exif(orientation))
    assert not dataset.samples and "ambiguous" in messages(dataset)[0]
    assert objects_of(read_dataset(tmp_path, ":stored")) == [("cell", turned)]
    assert objects_of(read_dataset(tmp_path, "voc:upright")) == [("cell", [10, 20, 30, 40])]


def test_labels_that_fit_only_the_stored_image_were_drawn_on_it(tmp_path):
    dataset = read(tmp_path, [("cell", (170, 20, 190, 40))], (0, 0), exif=exif(6))
    assert objects_of(dataset) == [("cell", [110, 170, 130, 190])]


def test_spellings_and_aliases_are_one_class(tmp_path):
    names = ["Eosinophil", "eosinophil ", "artefatto", "Mast_Cell"]
    dataset = read(tmp_path, [(name, (i, 1, 30, 30)) for i, name in enumerate(names)]).under(load_assay("nasal"))
    assert {name: n for name, n in dataset.counts().items() if n} == {"eosinophil": 2, "artifact": 1, "mast cell": 1}


def test_an_unknown_class_is_named_with_its_file(tmp_path):
    with pytest.raises(CoverslipError, match=r'a\.xml names the class "eosinofilo"'):
        read(tmp_path, [("eosinofilo", (1, 1, 9, 9))]).under(load_assay("nasal"))


def test_another_patients_image_does_not_stand_in_for_a_missing_one(tmp_path):
    save(texture(), tmp_path / "ann" / "1.jpg")
    write(tmp_path / "ann" / "1.xml", voc())
    save(texture(1), tmp_path / "bob" / "2.jpg")
    write(tmp_path / "bob" / "1.xml", voc([("cell", (1, 1, 9, 9))], filename="1.jpg"))
    dataset = read_dataset(tmp_path)
    assert objects_of(dataset) == [] and "missing" in messages(dataset)[0]


def test_groups_are_read_as_a_spreadsheet_saves_them(tmp_path):
    write(tmp_path / "groups.csv", "\ufeffFile;Group\r\n.\\a.jpg; P1 \r\n")
    assert read(tmp_path, []).samples[0].group == "p1"


def test_a_name_in_two_unicode_forms_is_one_patient(tmp_path):
    save(texture(1), tmp_path / "b.jpg")
    write(tmp_path / "b.xml", voc())
    write(tmp_path / "groups.csv", "file,group\na.jpg,M\u00fcller\nb.jpg,MU\u0308LLER\n")
    assert [sample.group for sample in read(tmp_path, []).samples] == ["m\u00fcller"] * 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '{"file_name":' + "[" * 100_000),
        ("a.xml", "<annotation>" + "<a>" * 100_000),
        ("data.yaml", "names: " + "[" * 100_000),
    ],
    ids=["json", "xml", "yaml"],
)
def test_deep_nesting_is_refused(tmp_path, name, content):
    save(texture(), tmp_path / "a.jpg")
    write(tmp_path / "a.txt", "")
    write(tmp_path / name, content)
    with pytest.raises(CoverslipError, match="200 levels"):
        read_dataset(tmp_path)


def test_a_label_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "labels.json").open("wb") as stream:
        stream.truncate(301_000_000)
    with pytest.raises(CoverslipError, match="300 MB"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("folder_remains", [True, False])
def test_a_listed_image_that_is_missing_is_not_replaced_by_its_namesake(tmp_path, folder_remains):
    save(texture(), tmp_path / "bob" / "1.jpg")
    write(tmp_path / "cells.csv", "file,class,x,y\nann/1.jpg,a,10,10\nbob/1.jpg,b,50,50")
    if folder_remains:
        save(texture(1), tmp_path / "ann" / "2.jpg")
        assert objects_of(read_dataset(tmp_path)) == [("b", [50, 50, 50, 50])]
    else:
        with pytest.raises(CoverslipError, match="an image is missing"):
            read_dataset(tmp_path)


def test_labels_in_a_tree_of_their_own_find_their_patients_images(tmp_path):
    for number, patient in enumerate(["ann", "bob"]):
        save(texture(number), tmp_path / "photos" / patient / "1.jpg")
        write(tmp_path / "drawn" / patient / "1.xml", voc([(patient, (1, 1, 9, 9))]))
    assert [(s.file, s.findings.names) for s in read_dataset(tmp_path).samples] == [
        ("photos/ann/1.jpg", ["ann"]),
        ("photos/bob/1.jpg", ["bob"]),
    ]


def test_an_image_outside_every_split_is_reported_and_trained_on(tmp_path):
    for folder in "train", "test_1", "extra":
        read(tmp_path / folder, [])
    dataset = read_dataset(tmp_path)
    assert {s.file: s.split for s in dataset.samples} == {
        "extra/a.jpg": "train",
        "test_1/a.jpg": "test",
        "train/a.jpg": "train",
    }
    assert [problem.file for problem in dataset.problems] == ["extra/a.jpg"]


LINE = {"type": "Feature", "geometry": {"type": "LineString", "coordinates": [[1, 1], [50, 50]]}, "properties": {}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml", voc([("cell", (10, 10, 50, 50))]).replace(">11<", ">eleven<")),
        ("a.json", {"shapes": [{"label": "cell", "shape_type": "linestrip", "points": [[1, 1], [50, 1], [50, 50]]}]}),
        ("a.geojson", {"type": "FeatureCollection", "features": [LINE]}),
        ("annotations.xml", '<annotations><image name="a.jpg"><polyline points="1,1;9,9"/></image></annotations>'),
    ],
)
def test_an_image_whose_only_label_is_broken_is_no_negative(name, content, tmp_path):
    save(texture(), tmp_path / "a.jpg")
    write(tmp_path / name, content)
    dataset = read_dataset(tmp_path)
    assert dataset.samples == [] and "It is no negative" in dataset.problems[-1].message


def test_labels_for_a_larger_copy_are_not_learnt_though_the_file_records_no_size(tmp_path):
    rows = ["file,class,x,y"]
    for name, zoom in ("a.jpg", 1), ("b.jpg", 2):
        save(texture(), tmp_path / name)
        rows += [f"{name},cell,{x * zoom},{y * zoom}" for x in (30, 170) for y in (30, 120)]
    write(tmp_path / "cells.csv", "\n".join(rows))
    dataset = read_dataset(tmp_path)
    assert [sample.file for sample in dataset.samples] == ["a.jpg"]
    assert "3 of the 4 lie outside the image" in dataset.problems[0].message


def test_a_name_that_was_pasted_with_a_no_break_space_finds_its_image(tmp_path):
    save(texture(), tmp_path / "field 1.jpg")
    write(tmp_path / "cells.csv", "file,class,x,y\nfield\N{NO-BREAK SPACE}1.jpg,cell,30,30")
    assert read_dataset(tmp_path).counts() == {"cell": 1}


def test_a_table_of_other_images_is_not_blamed_for_its_header(tmp_path):
    save(texture(), tmp_path / "a.jpg")
    write(tmp_path / "classes.csv", "file,class\nb.jpg,normal")
    with pytest.raises(CoverslipError, match="no row names an image"):
        read_dataset(tmp_path)
