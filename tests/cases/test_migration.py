"""Cases that the release with format 1 wrote. `make_format_1.py` made them, and recorded what it said of each."""

import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from drawn import save
from serving import sign

import coverslip
from coverslip.cases import stored
from coverslip.cases.pictures import OVERVIEW
from coverslip.cases.reviewed import ReviewedCase
from coverslip.core.field import Reason
from coverslip.files.output import output_folder

REVIEWED = ["beside", "classified", "slide"]
WITHOUT_RULES = Path(__file__).parents[1] / "review" / "stored"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    root = tmp_path_factory.mktemp("format-1")
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), root, filter="data")
    return root


@pytest.fixture
def root(unpacked, tmp_path):
    return shutil.copytree(unpacked, tmp_path / "cases")


@pytest.fixture(scope="module")
def expected(unpacked):
    return json.loads((unpacked / "expected.json").read_text())


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def pictures_by_address(case):
    return {
        "slide/overview" if kind == OVERVIEW else f"fields/{field}/{kind}": hashlib.sha256(picture).hexdigest()
        for (field, kind), picture in case.stored.pictures.items()
    }


@pytest.mark.parametrize("name", [*REVIEWED, "unreviewed"])
def test_findings_corrections_and_pictures_are_those_that_the_old_release_showed(root, expected, name):
    before = contents(root / name)
    case = ReviewedCase.open(root / name)
    old = expected[name]
    assert (case.current().counts, case.status()) == (old["counts"], old["status"])
    assert case.stored.log.state().changes == old["changes"]
    assert pictures_by_address(case) == old["pictures"] != {}
    for field, shown in zip(case.stored.result.fields, old["fields"], strict=True):
        assert (field.name, field.status, field.label) == (shown["name"], shown["status"], shown["label"])
        assert (field.objects.boxes.tolist(), field.objects.labels.tolist()) == (shown["boxes"], shown["labels"])
        assert field.objects.ids[field.objects.counted].tolist() == list(range(shown["passing"]))
    del before[".coverslip.json"]
    assert before.items() <= contents(root / name).items()


def test_sentences_become_reasons_and_the_patient_is_not_her_sex(root):
    result = coverslip.load_result(root / "beside")
    reasons = [None, None, Reason.REVIEWER, Reason.DARK, Reason.REPEAT, Reason.DAMAGED]
    assert [field.reason for field in result.fields] == reasons
    assert (result.fields[4].repeat_of, result.details.patient_id) == (1, "S-1")


@pytest.mark.parametrize("name", REVIEWED)
def test_an_old_edit_is_undone_and_signed_again_and_the_old_version_keeps_its_bytes(root, name):
    first = contents(root / name / "signed" / "1")
    as_signed = json.loads(first["result.json"])["counts"]
    case = ReviewedCase.open(root / name)
    case.stored.log.step("undo", case.catch_up().revision)
    assert case.current().counts == as_signed == coverslip.load_result(root / name / "signed" / "1").counts
    case.stored.migrate()
    (root / name / "report.html").unlink()
    sign(root / name)
    second = json.loads((root / name / "signed" / "2" / "result.json").read_text())
    assert (second["format"], second["counts"], second["review"]["amendment"]["supersedes"]) == (2, as_signed, 1)
    assert "count" not in {difference["kind"] for difference in second["review"]["amendment"]["differences"]}
    assert contents(root / name / "signed" / "1") == first


def test_an_old_signed_result_says_which_cells_are_the_reviewer_s(root):
    signed = coverslip.load_result(root / "beside" / "signed" / "1")
    found = signed.fields[1].findings
    assert found[found.by_reviewer].names == ["mast cell"]
    assert {change.kind for change in signed.review.changes} == {"added", "rejected", "field_left_out"}


@pytest.mark.parametrize("step", ["write_pictures", "upgrade_log"])
def test_a_migration_that_is_killed_loses_nothing(root, expected, step):
    script = f"""
import os, sys
from pathlib import Path
from coverslip.cases import log, reviewed, stored
home = stored if hasattr(stored, "{step}") else log
real = home.{step}
case = reviewed.ReviewedCase.open(Path(sys.argv[1]))
known = case.catch_up().revision
home.{step} = lambda *arguments: (real(*arguments), os._exit(9))
case.stored.migrate()
case.edit({{"field/1": {{"included": False}}}}, known)
"""
    assert subprocess.run([sys.executable, "-c", script, root / "beside"]).returncode == 9
    case = ReviewedCase.open(root / "beside")
    assert case.stored.log.state().changes == expected["beside"]["changes"]
    assert pictures_by_address(case) == expected["beside"]["pictures"]
    assert not list(root.rglob(".coverslip-*"))


def test_a_case_in_a_folder_that_cannot_be_written_to_still_opens(root, expected, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    before = contents(root / "classified")
    assert pictures_by_address(ReviewedCase.open(root / "classified")) == expected["classified"]["pictures"]
    assert contents(root / "classified") == before


def test_an_upgraded_log_has_the_tables_of_a_new_one(root):
    def tables(name):
        case = ReviewedCase.open(root / name)
        case.mark_seen(["field/1"])
        db = sqlite3.connect(root / name / "review.sqlite")
        names = [row[0] for row in db.execute("SELECT name FROM sqlite_master")]
        return {name: [column[1] for column in db.execute(f"PRAGMA table_info({name})")] for name in names}

    assert tables("beside") == tables("unreviewed")


def test_an_old_photograph_is_known_by_its_preview(root, fields):
    case = stored.StoredCase.open(root / "beside")
    save(fields[7][:300, :400], root / "beside" / "synthetic-2.jpg")
    assert case.photograph(case.fields[1]) == root / "beside" / "synthetic-1.jpg"
    assert case.photograph(case.fields[2]) is None


def test_an_old_report_is_replaced_by_one_of_its_own_photographs_alone(root, fields):
    photographs = root / "photographs"
    shutil.copytree(root / "beside", photographs, ignore=lambda _, names: [n for n in names if "synthetic" not in n])
    own = coverslip.analyze(photographs, None, assay="pap")
    save(fields[7][:300, :400], photographs / "synthetic-2.jpg")
    with pytest.raises(coverslip.CoverslipError, match="other photographs"):
        coverslip.analyze(photographs, None, assay="pap").save(root / "unreviewed")
    own.save(root / "unreviewed")
    assert coverslip.load_result(root / "unreviewed").model_name == "none"


def test_an_old_repeat_cannot_be_counted_as_a_field_without_cells(root):
    case = ReviewedCase.open(root / "beside")
    with pytest.raises(coverslip.CoverslipError, match="kept nothing of it"):
        case.edit({"field/5": {"included": True}}, case.catch_up().revision)


def test_a_result_without_rules_keeps_its_verdicts_and_is_given_no_figures():
    recorded = json.loads((WITHOUT_RULES / "result.json").read_text())["summary"]
    result = stored.StoredCase.open(WITHOUT_RULES).result
    assert {entry.examples for entry in result.rules.evidence.values()} == {None}
    for name, row in recorded["classes"].items():
        assert result.summary["classes"][name]["reason"] == row["reason"]
    assert result.summary["grades"].keys() == recorded["grades"].keys()


def test_a_newer_format_is_refused(root):
    (root / "beside" / "result.json").write_text('{"format": 3}')
    with pytest.raises(coverslip.CoverslipError, match="newer coverslip"):
        coverslip.load_result(root / "beside")


def test_an_old_batch_s_table_takes_a_signed_result_and_keeps_its_other_rows(root):
    header = "case,status,reviewed,headline,cautions,message,fields_counted,fields_left_out,normal,oscc,uncertain"
    others = ["'=empty,failed,False,,,It has no photographs.,,,,,", "b,done,False,Drafted,,,2,0,2,not assessed,0"]
    with output_folder(root) as scratch:
        (scratch / "index.html").touch()
        (scratch / "cases.csv").write_text("\n".join([header, "classified,done,False,Drafted,,,4,2,4,0,0", *others]))
    sign(root / "classified", comment="Hers")
    _, signed, *kept = (root / "cases.csv").read_text().splitlines()
    assert signed.startswith("classified,incomplete,True,Hers") and signed.endswith("Dr A,2")
    assert kept == [f"{row},," for row in others]
