import pytest
from drawn import messages, save, texture, write

from coverslip import CoverslipError, read_dataset


def read(folder, text, format=None, name="labels.csv"):
    for number, file in enumerate(["ann/a.jpg", "bob/b.jpg"]):
        save(texture(number), folder / file)
    write(folder / name, text)
    return read_dataset(folder, format)


@pytest.mark.parametrize(
    "text",
    [
        "file,class\nann/a.jpg,normal\nbob/b.jpg,oscc",
        "\ufeffBiopsies of May\r\n\r\nImage ID;Age;Diagnosis\r\na;61;normal\r\nb;70; oscc\r\n;;\r\n",
        "filename, normal, oscc\na.jpg, 1, 0\nb.jpg, 0, 1",
        "case,diagnosis\nAnn,normal\nBob,oscc",
    ],
)
def test_a_table_gives_each_image_its_class_and_the_folders_do_not(tmp_path, text):
    dataset = read(tmp_path, text)
    assert ([sample.label for sample in dataset.samples], dataset.problems) == (["normal", "oscc"], [])


@pytest.mark.parametrize("name", ["labels.csv", "groups.csv"])
def test_any_column_can_be_chosen_even_beside_masks(tmp_path, name):
    save(texture()[..., 0] // 200, tmp_path / "masks" / "a.png")
    dataset = read(tmp_path, "file,patient,class,WHO Grade\na.jpg,P1,x,G1\nb.jpg,P2,y,", "classes:who grade", name)
    assert [(sample.label, sample.group) for sample in dataset.samples] == [("G1", "p1")]
    assert messages(dataset) == [f"{name}: Line 3 gives no class, so b.jpg was left out."]


def test_an_unknown_column_is_refused_with_those_that_there_are(tmp_path):
    with pytest.raises(CoverslipError, match="file, class, site"):
        read(tmp_path, "file,class,site\na.jpg,x,tongue", "classes:grade")


def test_an_image_with_two_classes_is_left_out(tmp_path):
    dataset = read(tmp_path, "file,class\na.jpg,normal\na.jpg,oscc\nb.jpg,oscc")
    assert [sample.file for sample in dataset.samples] == ["bob/b.jpg"] and "several classes" in messages(dataset)[0]


def test_objects_under_unknown_headings_do_not_pass_for_classes_of_images(tmp_path):
    with pytest.raises(CoverslipError, match="riga, colonna"):
        read(tmp_path, "file,class,riga,colonna\na.jpg,cell,1,2\na.jpg,cell,30,40\nb.jpg,dust,5,5")
