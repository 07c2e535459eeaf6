"""The list of cases: its search, its order, the cases that bear on each other, and the bin."""

import csv
import io
import shutil
from dataclasses import replace

import pytest
from serving import Server, made_up_case, sign

from coverslip.cases.reviewed import ReviewedCase
from coverslip.core.field import Reason
from coverslip.review.bodies import Listing
from coverslip.review.case_index import INDEX
from coverslip.review.letterhead import Letterhead
from coverslip.review.served_folder import ServedFolder
from coverslip.review.worklist import Worklist

ZOE = {"patient_id": "P-1", "patient_name": "Zoë Müller"}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    root = tmp_path_factory.mktemp("cases")
    cases = {
        "c2": (made_up_case("nasal", ["neutrophil"]), ZOE | {"accession": "A-2"}),
        "c10": (made_up_case("pap", ["negative"], [], unfit={2: Reason.BLURRED}), ZOE | {"patient_id": "p-1"}),
        "c3": (made_up_case("pap", ["HSIL"] * 5), {"patient_id": "P-1", "patient_name": "Abel Ruiz"}),
        "c4": (made_up_case("pap", ["HSIL"] * 5), {"accession": "a-2"}),
    }
    for name, (case, info) in cases.items():
        replace(case, case=name, info=info).save(root / name)
    sign(root / "c4")
    return root


@pytest.fixture
def root(originals, tmp_path):
    return shutil.copytree(originals, tmp_path / "cases")


def worklist_of(root):
    return Worklist(ServedFolder(root), Letterhead(root / "lab.toml"))


def ids(rows):
    return [row["id"] for row in rows]


def test_cases_are_searched_filtered_sorted_and_paged(root):
    worklist = worklist_of(root)

    def listed(**asked):
        return ids(worklist.listed(Listing(**asked))["cases"])

    assert listed() == ["c3", "c10", "c2", "c4"]
    assert listed(search="MULLER zoe") == ["c10", "c2"]
    assert listed(search="dr a", show="signed") == ["c4"]
    assert listed(first="c2") == ["c2", "c3", "c10", "c4"]
    assert listed(show="urgent") == ["c3", "c10"]
    assert listed(assay="pap", sort="case") == ["c3", "c4", "c10"]
    assert listed(sort="patient") == ["c3", "c2", "c10", "c4"]
    assert listed(sort="case", reverse=True, start=1, limit=2) == ["c4", "c3"]
    assert worklist.listed(Listing(assay="pap"))["counts"] == {"all": 3, "unsigned": 2, "urgent": 2, "signed": 1}


def test_a_row_says_why_its_case_is_urgent(root):
    ReviewedCase.open(root / "c10").edit({"object/1/0": {"label": "ASC-US"}}, 0)
    rows = {row["id"]: row for row in worklist_of(root).listed(Listing())["cases"]}
    assert "1 cell flagged" in rows["c10"]["headline"] and rows["c10"]["why"] == "1 field needs a human look"
    assert (rows["c2"]["why"], rows["c2"]["model"]) == ("", "made up")


def test_only_a_case_that_has_changed_is_read_at_the_next_start(root, monkeypatch):
    worklist_of(root).listed(Listing())
    ReviewedCase.open(root / "c2").edit({"details": {"patient_name": "Corrected"}}, 0)
    shutil.rmtree(root / "c3")
    opened = []
    real = ReviewedCase.open
    monkeypatch.setattr(ReviewedCase, "open", lambda folder: opened.append(folder.name) or real(folder))
    rows = worklist_of(root).listed(Listing(sort="case"))["cases"]
    assert (ids(rows), opened, rows[0]["identity"]) == (["c2", "c4", "c10"], ["c2"], "Corrected")
    assert b"Abel" not in (root / INDEX).read_bytes()
    (root / INDEX).write_bytes(b"damaged" * 1000)
    assert worklist_of(root).listed(Listing(sort="case"))["cases"] == rows


def test_a_patient_s_other_cases_are_told_from_mix_ups(root):
    related = worklist_of(root).related(ZOE | {"accession": "A-2"}, (), but="c2")
    assert {kind: ids(rows) for kind, rows in related.items()} == {
        "patient": ["c10"],
        "other_person": ["c3"],
        "accession": ["c4"],
        "files": [],
    }


def test_a_signed_case_is_binned_only_as_a_withdrawal_and_comes_back_whole(root):
    def exported():
        table = io.StringIO(server.http.get("/api/export.csv").content.decode("utf-8-sig"))
        return {row["case"]: row for row in csv.DictReader(table)}

    report = (root / "c4/signed/1/report.pdf").read_bytes()
    with Server(root) as server:
        assert "reason for withdrawing" in server.http.post("/api/cases/c4/bin", json={}).json()["error"]
        key = server.http.post("/api/cases/c4/bin", json={"by": "Dr B", "reason": "Wrong slide"}).json()["key"]
        server.http.post("/api/cases/c3/bin", json={}).raise_for_status()
        assert ids(server.http.get("/api/cases").json()["cases"]) == ["c10", "c2"]
        rows = exported()
        assert "c3" not in rows and (rows["c4"]["status"], rows["c4"]["conclusion"]) == ("withdrawn", "")
        assert "Dr B" in rows["c4"]["message"] and "Wrong slide" in rows["c4"]["message"]

        shutil.copytree(root / "c2", root / "c4")
        assert server.http.post(f"/api/bin/{key}").json() == {"id": "c4 (2)"}
        assert server.http.post(f"/api/bin/{key}").status_code == 400
        assert [case["identity"] for case in server.http.get("/api/bin").json()["cases"]] == ["P-1 · Abel Ruiz"]
        assert server.state("c4 (2)")["status"] == exported()["c4"]["status"] == "signed"
    assert (root / "c4 (2)/signed/1/report.pdf").read_bytes() == report
