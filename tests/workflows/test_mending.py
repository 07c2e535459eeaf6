"""A case gains and loses photographs, and is analysed again, without losing its review."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from drawn import save
from scans import write_slide
from serving import made_up_case, made_up_slide, sign

import coverslip
from coverslip.cases import succession
from coverslip.cases.incoming import place_for, waiting
from coverslip.cases.log import ReplacedError
from coverslip.cases.reviewed import ReviewedCase, Status
from coverslip.cases.stored import StoredCase
from coverslip.review import views
from coverslip.workflows import mending
from coverslip.workflows.analysis import judge_for

MARK = {"label": "mast cell", "box": [700.0, 500.0, 740.0, 540.0]}


@pytest.fixture(scope="module")
def original(tmp_path_factory, fields, model):
    """Three photographs that lie in the case's folder, with a correction in each."""
    folder = tmp_path_factory.mktemp("mending") / "case"
    for number in 1, 2, 3:
        save(fields[number], folder / f"{number}.jpg")
    coverslip.analyze(folder, model, info={"patient_id": "mistyped"}).save(folder)
    changes = {"object/1/0": {"label": None}, "object/2/900": MARK, "object/3/1": {"label": "bacteria"}}
    case = ReviewedCase.open(folder)
    case.edit(changes | {"details": {"patient_id": "P-1"}, "class/mast cell": {"confirmed": True}}, 0)
    case.mark_seen(["object/2/0", "field/2"])
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "case")


@pytest.fixture
def mend(folder, model):
    def as_before(*remove):
        stored = StoredCase.open(folder)
        mending.mend(stored, mending.judge_as_before(stored.result, model), remove)
        return coverslip.load_result(folder)

    return as_before


def cells(field):
    return sorted(zip(field.findings.ids.tolist(), field.findings.names, field.findings.by.tolist(), strict=True))


def test_photographs_come_and_go_and_each_change_after_signing_is_an_amendment(folder, fields, mend):
    sign(folder)
    signed = {path: path.read_bytes() for path in (folder / "signed").rglob("*.*")}
    before = coverslip.load_result(folder)
    stale = ReviewedCase.open(folder)
    save(fields[4], place_for(folder, "3.jpg"))
    with pytest.raises(coverslip.CoverslipError, match="wait to be added"):
        sign(folder)

    after = mend("3.jpg")
    assert [(field.id, field.file) for field in after.fields] == [(1, "1.jpg"), (2, "2.jpg"), (4, "3 (2).jpg")]
    assert list(map(cells, after.fields[:2])) == list(map(cells, before.fields[:2]))
    assert not after.fields[2].objects.by_reviewer.any()
    assert [field.seen for field in after.fields] == [False, True, False]
    assert (after.info, before.confirmed, after.confirmed) == ({"patient_id": "P-1"}, ("mast cell",), ())
    assert (folder / ".removed/3.jpg").exists() and (folder / "3 (2).jpg").exists() and not waiting(folder)
    assert "mistyped" not in (folder / "report.html").read_text()
    assert ReviewedCase.open(folder).status() is Status.EDITED
    with pytest.raises(ReplacedError):
        stale.edit({"object/3/0": {"label": None}}, 1)

    sign(folder)
    page = (folder / "signed/2/report.html").read_text()
    assert "Photographs: “3 (2).jpg” was added." in page and "Photographs: “3.jpg” was removed." in page
    assert all(path.read_bytes() == content for path, content in signed.items())


def test_a_class_that_was_looked_for_stays_so_when_a_photograph_goes(mend):
    assert mend("1.jpg").confirmed == ("mast cell",)


def test_overlapping_photographs_still_count_each_cell_once_under_their_kept_ids(folder, fields, mend, model, tmp_path):
    added = save(np.hstack([fields[3][:, 300:], fields[5][:, :300]]), place_for(folder, "4.jpg"))
    at_once = coverslip.analyze([folder / "3.jpg", added], model)
    mend("1.jpg", "2.jpg")
    stored = StoredCase.open(folder)
    assert stored.result.counts == at_once.counts
    twins = [twin for field in stored.result.fields for twin in field.overlap.twins.values()]
    assert twins and all(twin.finding in stored.fields[twin.field].objects.ids for twin in twins)


def test_what_cannot_be_mended_is_refused_and_nothing_changes(folder, mend):
    before = (folder / "result.json").read_bytes()
    with pytest.raises(coverslip.CoverslipError, match="at least one photograph"):
        mend("1.jpg", "2.jpg", "3.jpg")
    (folder / "2.jpg").unlink()
    (folder / ".source").unlink()  # or it is found where the case was copied from
    with pytest.raises(coverslip.CoverslipError, match=r"2\.jpg has been moved"):
        mend("1.jpg")
    (folder / "findings.csv").write_text("saved from a spreadsheet")
    with pytest.raises(coverslip.CoverslipError, match=r"findings\.csv was changed"):
        mend("2.jpg")
    assert (folder / "result.json").read_bytes() == before and ReviewedCase.open(folder).catch_up().can_undo


@pytest.mark.parametrize("step", ["_replace_files", "hand_over", "clear_away"])
def test_a_mending_that_is_stopped_halfway_is_finished_by_whoever_opens_the_case(folder, mend, monkeypatch, step):
    def stop(*_):
        raise KeyboardInterrupt

    before = coverslip.load_result(folder)
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(succession, step, stop)
        mend("1.jpg")
    assert list(map(cells, coverslip.load_result(folder).fields)) == list(map(cells, before.fields[1:]))
    assert (folder / ".removed/1.jpg").exists() and not (folder / ".mended").exists()


@pytest.fixture
def analysed_again(tmp_path, monkeypatch):
    """The corrected result after a model has found `new` where another found `old`."""

    def again(old, changes, new, conclusion=None):
        old.save(tmp_path / "case")
        ReviewedCase.open(tmp_path / "case").edit(changes, 0)
        if conclusion:
            sign(tmp_path / "case", conclusion)
        monkeypatch.setattr(mending, "check_mending", lambda *_: None)
        monkeypatch.setattr(mending, "_files", lambda *_: (None, {}))
        monkeypatch.setattr(mending, "of_case", lambda *_: replace(new, model_sha256="1" * 64))
        mending.mend(StoredCase.open(tmp_path / "case"), None)
        return coverslip.load_result(tmp_path / "case")

    return again


def backwards(case):
    """The same cells, with other ids."""
    return replace(case, fields=[replace(field, objects=field.objects[::-1].numbered()) for field in case.fields])


def left_to_right(field):
    return [field.findings.names[row] for row in field.findings.boxes[:, 0].argsort()]


def test_her_marks_hold_under_another_model_and_a_reviewed_field_stays_as_she_left_it(analysed_again):
    marks = {0: {"label": "eosinophil"}, 1: {"label": None}, 7: {"label": "mast cell", "box": [166, 21, 205, 60]}}
    changes = {f"object/{field}/{finding}": value for field in (1, 2) for finding, value in marks.items()}
    old = made_up_case("nasal", *[["neutrophil"] * 3] * 2)
    new = backwards(made_up_case("nasal", *[["epithelial"] * 5] * 2))  # its fourth is the cell that she added
    opened, reviewed = analysed_again(old, changes | {"field/2": {"reviewed": True}}, new).fields
    assert left_to_right(opened) == ["eosinophil", "epithelial", "mast cell", "epithelial"]
    assert left_to_right(reviewed) == ["eosinophil", "neutrophil", "mast cell"] and reviewed.reviewed


def test_a_reviewed_field_keeps_its_class(analysed_again):
    old = made_up_case("oscc", "oscc", "oscc", "normal")
    changes = {"field/1": {"reviewed": True}, "field/3": {"label": "oscc"}}
    result = analysed_again(old, changes, made_up_case("oscc", "normal", "normal", "normal"))
    assert [field.label for field in result.fields] == ["oscc", "normal", "oscc"]


def test_under_another_assay_only_what_still_makes_sense_is_kept(analysed_again):
    changes = {"object/1/0": {"label": None}, "field/1": {"reviewed": True}, "field/2": {"included": False}}
    old = made_up_case("nasal", ["neutrophil"], [])
    result = analysed_again(old, changes | {"object/1/5": MARK}, made_up_case("pap", ["HSIL"], []))
    assert [(field.findings.names, field.reviewed, field.status) for field in result.fields] == [
        (["HSIL"], False, "ok"),
        ([], False, "excluded"),
    ]


def test_a_report_of_the_wrong_kind_of_specimen_is_amended(analysed_again, tmp_path):
    analysed_again(made_up_case("pap", ["negative"]), {}, made_up_case("nasal", ["neutrophil"]), "NILM")
    assert views.state(ReviewedCase.open(tmp_path / "case"), 0)["status"] == "edited after signing"
    sign(tmp_path / "case")
    changed = {one.kind: one for one in coverslip.load_result(tmp_path / "case").review.amendment.differences}
    assert "intraepithelial" in changed["conclusion"].before and changed["model"].after == "made up (11111111)"


def test_marks_move_to_the_fields_of_a_slide_that_is_divided_otherwise(analysed_again, fields, tmp_path):
    slide = write_slide(tmp_path / "slide.tiff", np.hstack(fields[:2]))
    old = made_up_slide(slide, "pap", [[["negative"], ["negative", "LSIL"]]])
    new = made_up_slide(slide, "pap", [[["negative"], ["negative", "LSIL"]]])
    edges = (0, 0, 1000, 768), (1000, 0, 2048, 768)
    new = replace(new, fields=[replace(field, region=box) for field, box in zip(new.fields, edges, strict=True)])
    added = {"label": "HSIL", "box": [1002, 300, 1022, 320]}
    result = analysed_again(
        old, {"object/1/9": added, "object/2/0": {"label": "SCC"}, "object/2/1": {"label": None}}, new
    )
    assert [left_to_right(field) for field in result.fields] == [["negative"], ["HSIL", "SCC"]]


def test_another_scale_is_an_amendment_and_later_photographs_are_read_at_it(folder, mend, model):
    sign(folder)
    mending.mend(StoredCase.open(folder), judge_for(model, None, None, 1.25, None, None, False))
    assert mend("1.jpg").options["scale"] == 1.25
    sign(folder)
    differences = json.loads((folder / "signed/2/result.json").read_text())["review"]["amendment"]["differences"]
    assert {"kind": "scale", "name": "", "before": "", "after": "1.25"} in differences
