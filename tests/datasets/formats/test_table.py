import pytest
from drawn import messages, objects_of, save, texture, write

from coverslip import CoverslipError, read_dataset


def read(folder, text):
    save(texture(), folder / "a.jpg")
    write(folder / "cells.csv", text)
    return read_dataset(folder)


@pytest.mark.parametrize(
    "text",
    [
        "file,class,x,y\na.jpg,cell,10.5,20\n",
        "\ufeffFile;Class;X;Y\r\n\r\na.jpg;cell;10,5;20\r\n;;;\r\n",
        'Counts of Monday\n\nImage Name, Label, X (px), Y (px)\n a.jpg , cell ,"10,5",20',
        "sep=;\ny;x;label;filename;notes\n20;10.5;cell;a;faint\n",
        "image\tclass\tcenter_x\tcenter_y\na.jpg\tcell\t10.5\t20\n",
        "filename,width,height,class,x,y\na.jpg,200,150,cell,10.5,20\n",
    ],
)
def test_points_are_read_however_the_sheet_was_saved(tmp_path, text):
    dataset = read(tmp_path, text)
    assert (objects_of(dataset), dataset.problems) == ([("cell", [10.5, 20, 10.5, 20])], [])


@pytest.mark.parametrize(
    "text",
    [
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,200,150,cell,10,20,40,60",
        "file,label,x0,y0,x1,y1\na.jpg,cell,10,20,40,60",
        "file,label,x1,y1,x2,y2\na.jpg,cell,10,20,40,60",
        "Image,Label,X,Y,BX,BY,Width,Height\na.jpg,cell,25,40,10,20,30,40",
        "file,label,x,y,w,h\na.jpg,cell,10,20,30,40",
        "file,label,cx,cy,width,height\na.jpg,cell,25,40,30,40",
    ],
)
def test_boxes_are_read_in_each_convention(tmp_path, text):
    assert objects_of(read(tmp_path, text)) == [("cell", [10, 20, 40, 60])]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file;class;x;y\na.jpg;cell;1.024;20", "thousands"),
        ("file,class,x,y\na.jpg,cell,10,5,20,5", "more cells than the header"),
        ("a.jpg,cell,10,20", "no header"),
        ("file,tipo,x,y\na.jpg,cell,10,20", "tipo"),
        ("file,class,x,y\na.jpg,cell,0.1,0.2", "pixels"),
    ],
)
def test_an_ambiguous_sheet_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(CoverslipError, match=cause):
        read(tmp_path, text)


def test_a_bad_row_is_reported_with_its_line(tmp_path):
    dataset = read(tmp_path, "file,class,x,y\na.jpg,cell,10,20\na.jpg,cell,ten,20")
    assert len(objects_of(dataset)) == 1 and "Line 3" in messages(dataset)[0]


def test_a_row_with_only_a_name_is_a_negative(tmp_path):
    assert objects_of(read(tmp_path, "file,class,x,y\na.jpg,,,")) == []


def test_a_table_that_is_named_like_its_image_needs_no_column_of_files(tmp_path):
    save(texture(), tmp_path / "a.jpg")
    write(tmp_path / "a-points.tsv", "x\ty\tclass\tname\tcolor\n10.5\t20\tcell\t\t-1\n")
    assert objects_of(read_dataset(tmp_path)) == [("cell", [10.5, 20, 10.5, 20])]
