"""Conclusions, amendments, earlier visits, the lab's letterhead and the export, through the server."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from PIL import Image
from reports import document_of, revised
from serving import Server, made_up_case
from summaries import UNPROVEN

import coverslip
from coverslip.cases.saving import case_folder
from coverslip.core.field import Reason

NILM = {"conclusion": ["NILM"], "adequacy": ["satisfactory"]}
HSIL = {"conclusion": ["HSIL"], "adequacy": ["satisfactory"]}
NORMAL = {"conclusion": ["normal"]}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A server whose folder no other file's tests use."""
    with Server(root := tmp_path_factory.mktemp("lab")) as running:
        running.root = root
        yield running


def put(lab, name, *content, info=None, unfit=None):
    result = replace(made_up_case(*content, unfit=unfit), case=name, info=info or {})
    with case_folder(result, lab.root / name):
        return name


def signed_result(lab, name, number):
    return json.loads((lab.root / name / "signed" / str(number) / "result.json").read_text())


def check(lab, name, **draft):
    return lab.http.post(f"/api/cases/{name}/signing/check", json=draft).raise_for_status().json()


def listed(lab):
    return {row["id"]: row for row in lab.http.get("/api/cases").json()["cases"]}


def exported(lab):
    text = lab.http.get("/api/export.csv").raise_for_status().content.decode("utf-8-sig")
    return {row["folder"]: row for row in csv.DictReader(io.StringIO(text))}


def test_her_conclusion_leads_everywhere_and_stands_until_she_amends_it(lab, run, tmp_path):
    name = put(lab, "amended", "pap", ["LSIL", "negative"], info={"patient_id": "=7", "patient_name": "Rosi"})
    request = {"result": lab.state(name)["result"], "seen": 0, "name": "Dr A", "answers": NILM, "request": "first"}
    with ThreadPoolExecutor(2) as pool:
        states = list(pool.map(lambda _: lab.send(name, "signatures", **request).json(), range(2)))
    assert [len(state["signatures"]) for state in states] == [1, 1] and "NILM" in listed(lab)[name]["headline"]

    lab.edit(name, {"object/1/1": {"label": "HSIL"}}).raise_for_status()
    assert len(lab.send(name, "signatures", **request).json()["signatures"]) == 1
    row = exported(lab)[name]
    assert (row["status"], row["conclusion_code"], row["signer"]) == ("edited after signing", "NILM", "Dr A")
    assert (row["HSIL"], row["patient_id"]) == ("0", "'=7") and "NILM" in listed(lab)[name]["headline"]

    dialog = lab.http.get(f"/api/cases/{name}/signing").json()
    assert (dialog["last"]["answers"], dialog["last"]["name"]) == (NILM, "Dr A")
    info = dialog["info"] | {"patient_name": "Rossi"}
    state = lab.send(name, "signatures", name="Dr A", answers=HSIL, info=info).json()
    assert (state["status"], [version["superseded_by"] for version in state["signatures"]]) == ("signed", [2, None])
    amendment = signed_result(lab, name, 2)["review"]["amendment"]
    changed = {entry["name"] or entry["kind"]: (entry["before"], entry["after"]) for entry in amendment["differences"]}
    assert "NILM" in changed.pop("conclusion")[0] and amendment["supersedes"] == 1
    assert changed == {"patient_name": ("Rosi", "Rossi"), "HSIL": ("0", "1"), "negative": ("1", "0")}
    assert "superseded-1" in lab.http.get(f"/api/cases/{name}/reports/1/report.pdf").headers["content-disposition"]
    assert coverslip.load_result(lab.root / name).summary["conclusion"]["code"] == "HSIL"

    assert run("export", lab.root, "--out", "all.csv").returncode == 0
    assert (tmp_path / "all.csv").read_bytes() == lab.http.get("/api/export.csv").content
    assert [exported(lab)[name][key] for key in ("version", "patient_name", "HSIL")] == ["2", "Rossi", "1"]


@pytest.mark.parametrize(
    "body",
    [
        {"answers": {"conclusion": ["cured"], "adequacy": ["satisfactory"]}},
        {"answers": {"conclusion": ["NILM"]}},
        {"answers": {}},
        {"answers": NILM, "language": "../xx.po"},
        {"answers": NILM, "earlier": ["refused"]},
    ],
)
def test_a_refused_signature_stores_nothing(lab, body):
    name = put(lab, "refused", "pap", ["negative"])
    assert lab.send(name, "signatures", name="A", info={"patient_id": "9"}, **body).status_code == 400
    assert (lab.state(name)["status"], lab.state(name)["info"]) == ("new", {})


def test_the_dialog_lists_what_she_has_not_seen_until_she_has_and_objects_to_a_contradiction(lab):
    fields = ["HSIL", "LSIL"], ["negative"], ["negative"], ["negative"], []
    name = put(lab, "unsettled", "pap", *fields, unfit={4: Reason.BLURRED, 5: Reason.DAMAGED})
    before = check(lab, name, answers=NILM)
    assert "HSIL" in before["disagreements"][0] and check(lab, name, answers=HSIL)["disagreements"] == []
    summary = coverslip.load_result(lab.root / name).summary
    assert (summary.unseen_flags, summary.unseen_fields) == (2, 2)

    seen = {"result": lab.state(name)["result"], "keys": ["object/1/0", "field/4", "field/5"]}
    lab.http.post(f"/api/cases/{name}/seen", json=seen).raise_for_status()
    assert (lab.state(name)["status"], lab.http.get(f"/api/cases/{name}").json()["seen"]) == ("new", seen["keys"])
    assert lab.edit(name, {"field/5": {"included": True}}).status_code == 400
    lab.edit(name, {"field/5": {"included": False}}).raise_for_status()
    assert ["did not look" in line for line in before["unsettled"]] == [True, True]
    assert ["did not look" in line for line in check(lab, name)["unsettled"]] == [True, False]
    lab.send(name, "signatures", name="A", answers=HSIL).raise_for_status()
    review = signed_result(lab, name, 1)["review"]
    assert (review["unseen_flags"], review["unseen_fields"]) == (1, 0)


def test_only_confirmed_visits_of_the_same_person_and_assay_are_set_beside_today_s(lab):
    patient = {"patient_id": "M-1", "patient_name": "Müller", "birth_date": "1970-04-17"}
    for name, differs in {"march": {"name": "MÜLLER"}, "stranger": {"dob": "1981-01-30"}}.items():
        info = {"patient": "m-1", "collected": "2025-03-01"} | differs
        put(lab, name, "nasal", ["eosinophil"] * 3, info=info)
        lab.send(name, "signatures", name="A", answers=NORMAL).raise_for_status()
    put(lab, "unsigned", "nasal", ["eosinophil"], info=patient)
    name = put(lab, "today", "nasal", ["neutrophil"], info=patient)
    assert [visit["id"] for visit in check(lab, name)["earlier"]] == ["march"]
    assert check(lab, name, info=patient | {"patient_name": "Meier"})["earlier"] == []
    assert check(lab, name, info=patient | {"collected": "2024-12-01"})["earlier"] == []
    assert check(lab, put(lab, "smear", "pap", ["negative"], info=patient))["earlier"] == []

    assert lab.send(name, "signatures", name="A", answers=NORMAL, earlier=["stranger"]).status_code == 400
    lab.send(name, "signatures", name="A", answers=NORMAL, earlier=["march"]).raise_for_status()
    [visit] = signed_result(lab, name, 1)["review"]["earlier"]
    assert (visit["date"], visit["counts"]["eosinophil"]) == ("2025-03-01", 3)


def test_a_grade_from_cells_that_only_the_reviewer_found_is_a_lower_bound_in_visits_and_the_export(lab):
    smear = made_up_case("nasal", *[["epithelial"]] * 10)
    for name in "spring", "autumn":
        result = revised(smear, weak={"mast cell": UNPROVEN}, case=name, info={"patient_id": "M-2"})
        with case_folder(result, lab.root / name):
            pass
        lab.edit(name, {"object/1/1": {"label": "mast cell", "box": [500, 500, 540, 540]}}).raise_for_status()
        earlier = [visit["id"] for visit in check(lab, name)["earlier"]]
        answers = {"conclusion": ["other"]}
        lab.send(name, "signatures", name="A", comment="Seen.", answers=answers, earlier=earlier).raise_for_status()
    visits = document_of(coverslip.load_result(lab.root / "autumn")).first_page[1]
    assert [row.cells[-3:] for row in visits.rows] == [["0", "0", "at least 1+"]] * 2
    assert exported(lab)["spring"]["at_least"] == "mast cell; grade of mast cell"


def test_the_letterhead_is_edited_in_the_browser_and_signed_under(tmp_path):
    logo = io.BytesIO()
    Image.new("RGB", (60, 20), "navy").save(logo, "JPEG")
    settings = {"name": 'Lab "Città"', "address": "Via Roma 1\nBari", "language": "en", "paper": "letter"}
    with Server(tmp_path) as own:
        own.root = tmp_path
        assert own.http.put("/api/lab", json=settings | {"paper": "A3"}).status_code == 400
        assert own.http.put("/api/lab/logo", content=b"no picture").status_code == 400
        own.http.put("/api/lab", json=settings).raise_for_status()
        assert settings.items() <= own.http.put("/api/lab/logo", content=logo.getvalue()).json().items()
        assert listed(own) == {}
        own.send(put(own, "a", "nasal", ["neutrophil"]), "signatures", name="A", answers=NORMAL).raise_for_status()
    used = coverslip.load_result(tmp_path / "a").lab
    assert (used.name, used.address, used.paper) == ('Lab "Città"', "Via Roma 1\nBari", "letter")
    assert Image.open(io.BytesIO(used.logo)).size == (60, 20)


def test_the_worklist_has_the_likeliest_cancer_first(lab):
    put(lab, "1 clear", "pap", ["negative"])
    put(lab, "2 low", "pap", ["LSIL"])
    put(lab, "3 hidden", "pap", ["SCC"] * 9, unfit={1: Reason.BLURRED})
    order = [name for name in listed(lab) if name[0].isdigit()]
    priorities = [coverslip.load_result(lab.root / name).summary["priority"] for name in order]
    assert order[-1] == "1 clear" and priorities == sorted(priorities, reverse=True)


def test_export_names_a_damaged_case_and_never_replaces_another_table(run, tmp_path):
    with case_folder(made_up_case("nasal", ["neutrophil"]), tmp_path / "cases" / "2026" / "good"):
        (tmp_path / "cases" / "bad").mkdir()
        (tmp_path / "cases" / "bad" / "result.json").write_text("{")
    done = run("export", "cases", "--out", "table.csv")
    assert done.returncode == 3 and "is damaged" in done.stderr
    rows = coverslip.export(tmp_path / "cases", tmp_path / "table.csv").rows
    assert [(row["folder"], row["status"]) for row in rows] == [("2026/good", "new"), ("bad", "cannot be opened")]
    (tmp_path / "own.csv").write_text("case,notes\n")
    with pytest.raises(coverslip.CoverslipError, match="no earlier export"):
        coverslip.export(tmp_path / "cases", tmp_path / "own.csv")
