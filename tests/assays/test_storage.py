import re

import pytest
from drawn import write

from coverslip import CoverslipError, load_assay
from coverslip.assays.storage import write_assay

PLAIN = 'name = "x"\n[[classes]]\nname = "a"\n[[classes]]\nname = "b"\n'


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (PLAIN + 'colour = "#000000"', "classes[2].colour"),
        (PLAIN + 'color = "red;}"', "classes[2].color"),
        (PLAIN + 'aliases = ["A "]', "classes[2].aliases"),
        (PLAIN + '[groupings.two]\nboth = ["a", "c"]', "groupings.two"),
        (PLAIN + '[[patterns]]\nname = "p"\nover_percent = { a = 120 }', "patterns[1].over_percent.a"),
        (
            PLAIN + '[grading]\nsource = "s"\nfields = 5\nrows = [{name="a", classes=["a"], limits=[9, 3]}]',
            "grading.rows[1].limits",
        ),
        ('task = "count"\n' + PLAIN, "task"),
        ('ignore = ["other"]\n' + PLAIN + '[groupings.two]\nother = ["a"]', "groupings.two"),
        (PLAIN + '[signing]\nconclusions = [{ code = "x", text = "X", finds = ["c"] }]', 'signing, "x": finds'),
        (PLAIN + '[signing]\nconclusions = [{ code = "x", text = "X", pattern = "p" }]', 'signing, "x": pattern'),
        (PLAIN + "oops", "line 6"),
    ],
)
def test_a_mistake_is_reported_with_its_key(tmp_path, text, key):
    with pytest.raises(CoverslipError, match=re.escape(key)):
        load_assay(write(tmp_path / "assay.toml", text + "\n"))


def test_an_assay_survives_being_written(tmp_path):
    write_assay(load_assay("nasal"), tmp_path / "copy.toml")
    assert load_assay(tmp_path / "copy.toml") == load_assay("nasal")


def test_a_file_saved_by_notepad_opens(tmp_path):
    assert load_assay(write(tmp_path / "a.toml", "\ufeff" + PLAIN.replace("\n", "\r\n"))).class_names == ("a", "b")


def test_a_grouping_merges_classes_with_their_aliases_and_drops_the_rest():
    cells = load_assay("nasal").grouped("cell")
    assert cells.class_names == ("cell",)
    assert [cells.spellings[name] for name in ("epithelial ciliated", "emazia", "artifact")] == ["cell", None, None]
