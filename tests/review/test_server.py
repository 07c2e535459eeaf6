import json
import mimetypes
import resource
import shutil
import threading
import time
from pathlib import Path

import httpx
import pytest
from drawn import save, write
from fastapi.testclient import TestClient
from pypdf import PdfReader
from serving import Server, made_up_case

import coverslip
from coverslip.review.app import application
from coverslip.review.letterhead import Letterhead
from coverslip.review.served_folder import ServedFolder

BOX = [10, 10, 60, 60]
STORED = Path(__file__).parent / "stored"


def added(row, label="eosinophil"):
    return {f"object/1/{row}": {"label": label, "box": BOX}}


def listed(server):
    return {row["id"]: row for row in server.http.get("/api/cases").json()["cases"]}


def test_counts_and_grades_follow_edits_and_the_model_s_own_files_stay(server, name):
    folder, before = server.root / name, server.state(name)
    original = (folder / "result.json").read_bytes()
    server.edit(name, {key: value for row in range(500, 530) for key, value in added(row, "neutrophil").items()})
    after = server.edit(name, {"object/2/0": {"label": None}, "field/13": {"included": True}}).json()
    rejected = json.loads(original)["fields"][1]["findings"][0]["label"]
    wanted = before["counts"] | {"neutrophil": before["counts"]["neutrophil"] + 30}
    assert after["counts"] == wanted | {rejected: wanted[rejected] - 1}
    assert "neutrophil 4+" in after["text"]["emphasis"] and "in 13 fields" in after["text"]["subline"]
    assert (folder / "result.json").read_bytes() == original
    with pytest.raises(coverslip.CoverslipError, match="holds a review"):
        coverslip.demo(folder)


def test_sizes_follow_an_edit_of_an_outline(server, made_up):
    name = made_up("keratin", [], [])
    label = coverslip.load_assay("keratin").class_names[0]

    def diameter(side):
        square = {"label": label, "polygon": [[0, 0], [side, 0], [side, side], [0, side]]}
        return dict(server.edit(name, {"object/1/0": square}).json()["text"]["sizes"])["Median diameter"]

    assert [diameter(100), diameter(200)] == ["113 pixels", "226 pixels"]  # of the circles with the same areas


def test_before_any_edit_the_review_says_what_analyze_said(server, name):
    result, state = json.loads((server.root / name / "result.json").read_text()), server.state(name)
    assert (
        state["counts"] == result["counts"]
        and state["text"]["headline"] in (server.root / name / "report.html").read_text()
    )
    assert not (server.root / name / "review.sqlite").exists()


def test_undo_and_redo_walk_back_and_forth_and_a_new_edit_ends_redo(server, name):
    def step(kind):
        state = server.send(name, kind).json()
        return state["counts"]["mast cell"], state["can_undo"], state["can_redo"]

    for row in 500, 501:
        server.edit(name, added(row, "mast cell"))
    assert [step(kind) for kind in ("undo", "undo", "undo", "redo")] == [
        (1, True, True),
        (0, False, True),
        (0, False, True),
        (1, True, True),
    ]
    server.edit(name, added(502, "mast cell"))
    assert step("redo") == (2, True, False)


def test_two_tabs_conflict_on_one_cell_and_not_on_two(server, name):
    assert server.edit(name, added(0, "ciliated"), seen=0).status_code == 200
    assert server.edit(name, added(0, "artifact"), seen=0).status_code == 409
    assert set(server.edit(name, added(1), seen=0).json()["changes"]) == {"object/1/0", "object/1/1"}
    assert server.state(name)["changes"]["object/1/0"]["label"] == "ciliated"
    assert server.sign(name, seen=1, name="A").status_code == 409


def test_a_signed_report_shows_the_changes_and_outlives_later_edits(server, name):
    result = json.loads((server.root / name / "result.json").read_text())
    row = next(i for i, found in enumerate(result["fields"][0]["findings"]) if found["label"] == "eosinophil")
    server.edit(name, added(row, "neutrophil") | {"class/mast cell": {"confirmed": True}})
    signer, comment = "Dr <b>#let", "=1+1 </p><script>x</script>"
    state = server.sign(name, name=signer, comment=comment).json()
    signed = server.root / name / "signed" / "1"
    pdf = (signed / "report.pdf").read_bytes()
    text = " ".join(" ".join(page.extract_text() for page in PdfReader(signed / "report.pdf").pages).split())
    assert state["status"] == "signed" and "mast cell" not in state["not_assessed"]
    assert (
        all(words in text for words in (f"SIGNED BY {signer}", comment, "eosinophil changed to neutrophil 1"))
        and "Draft" not in text
    )
    assert "<script>x" not in (signed / "report.html").read_text()
    final = json.loads((signed / "result.json").read_text())
    count = sum(found["label"] == "eosinophil" for found in result["fields"][0]["findings"])
    assert count < result["counts"]["eosinophil"] and "as fully reviewed: 1 field" in text
    assert final["review"]["agreement"]["eosinophil"] == {"model": count, "kept": count - 1, "signed": count - 1}
    assert final["summary"]["grades"]["mast cell"]["grade"] == "0"

    assert server.edit(name, added(600)).json()["status"] == "edited after signing"
    assert server.http.get(f"/api/cases/{name}/reports/1/report.pdf").content == pdf


@pytest.mark.parametrize(
    "changes",
    [
        added(0, "unicorn"),
        {"object/99/0": {"label": None}},
        {"object/1/0": {"label": "eosinophil", "box": [5000, 0, 6000, 9]}},
        {"object/1/0": {"label": "eosinophil", "polygon": [[0, 0], [5, 5], [9, 9]]}},
        {"field/1": {"label": "eosinophil"}},
        {"class/unicorn": {"confirmed": True}},
    ],
)
def test_an_edit_that_makes_no_sense_is_refused_whole(server, name, changes):
    assert server.edit(name, added(500) | changes).status_code == 400 and server.state(name)["revision"] == 0


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"authorization": "Bearer wrong"}, 401),
        ({"host": "elsewhere.test"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({}, 200),
    ],
)
def test_only_our_own_page_with_the_token_gets_in(server, headers, status):
    assert server.http.get("/api/cases", headers=headers).status_code == status and server.base.startswith(
        "http://127.0.0.1:"
    )


def test_no_name_or_link_leads_out_of_the_folder(server, analysed):
    (server.root / "linked").symlink_to(analysed)
    assert {server.http.get(f"/api/cases/{name}").status_code for name in ("linked", "%2e%2e", "..%5Cx")} == {404}


def test_a_case_whose_review_links_out_of_the_folder_is_not_opened(server, name):
    (server.root / name / "review.sqlite").symlink_to(STORED / "review.sqlite")
    try:
        assert "leads out" in server.http.get(f"/api/cases/{name}").json()["error"]
        assert "leads out" in listed(server)[name]["headline"]
    finally:
        (server.root / name / "review.sqlite").unlink()


def test_a_signed_report_outlives_the_loss_of_the_review_and_another_analysis(server, made_up):
    name = made_up("nasal", ["neutrophil"])
    folder = server.root / name
    server.edit(name, added(500))
    server.sign(name, name="First").raise_for_status()
    first = (folder / "signed/1/report.pdf").read_bytes()
    (folder / "review.sqlite").unlink()
    assert server.edit(name, added(501), seen=1).status_code == 412
    state = server.sign(name, name="Second").json()
    assert [signature["number"] for signature in state["signatures"]] == [2]
    assert json.loads((folder / "signed/2/result.json").read_text())["counts"]["eosinophil"] == 0
    assert server.http.get(f"/api/cases/{name}/reports/2/report.pdf").status_code == 200
    with pytest.raises(coverslip.CoverslipError, match="holds a signed report"):
        made_up_case("nasal", ["neutrophil"]).save(folder / "signed/1")
    assert (folder / "signed/1/report.pdf").read_bytes() == first


def test_a_page_from_before_another_analysis_can_neither_edit_nor_sign(server, made_up):
    name = made_up("nasal", ["neutrophil"])
    stale = {"result": server.state(name)["result"], "seen": 0}
    made_up("nasal", ["eosinophil", "neutrophil"])
    sent = {"edit": {"changes": added(0)}, "undo": {}, "signatures": {"name": "A"}}
    assert [server.send(name, action, **stale, **body).status_code for action, body in sent.items()] == [412] * 3
    assert not (server.root / name / "review.sqlite").exists()


def test_scripts_are_served_as_scripts_whatever_the_system_says(tmp_path, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")  # as Windows' registry may
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    client = TestClient(application(ServedFolder(tmp_path), Letterhead(tmp_path / "lab.toml")))
    assert client.get("/main.js").headers["content-type"].startswith("text/javascript")


def test_a_request_past_the_limit_is_refused(server, name):
    assert server.http.post(f"/api/cases/{name}/edit", content=b" " * 50_000_001).status_code == 413


def test_no_acknowledged_edit_is_lost_to_a_kill(analysed, tmp_path):
    shutil.copytree(analysed, tmp_path / "a")
    acknowledged = set()
    for round_ in range(3):
        with Server(tmp_path) as running:
            assert acknowledged <= set(running.state("a")["changes"])
            kill = threading.Timer(0.1 + 0.013 * round_, running.process.kill)
            with pytest.raises(httpx.TransportError):
                for row in range(1000 * (round_ + 1), 10**6):
                    running.edit("a", added(row)).raise_for_status()
                    acknowledged |= set(added(row))
                    if not kill.ident:
                        kill.start()


def test_a_full_disk_gives_an_error_and_leaves_the_review_whole(analysed, tmp_path):
    shutil.copytree(analysed, tmp_path / "a")
    with Server(tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000,) * 2)) as full:
        assert full.edit("a", added(500)).status_code == 200
        refused = full.edit("a", {key: value for row in range(600, 4000) for key, value in added(row).items()})
        signing = full.sign("a", name="A")
        assert "Nothing was saved" in refused.json()["error"] and "could not be written" in signing.json()["error"]
        state = full.state("a")
    assert (list(state["changes"]), state["signatures"]) == (["object/1/500"], [])


def test_a_review_in_format_1_of_a_result_from_version_0_1_opens_whole(server):
    shutil.copytree(STORED, server.root / "stored")
    state = server.state("stored")
    assert (state["revision"], state["status"], state["can_redo"]) == (4, "edited after signing", True)
    assert [(s["name"], s["comment"]) for s in state["signatures"]] == [("Synthetic signer", "A stored example.")]
    assert state["counts"]["mast cell"] == 1 and "mast cell" not in state["not_assessed"] and state["text"]["patterns"]
    assert len(coverslip.read_dataset(server.root / "stored").samples[0].findings) == sum(state["counts"].values())


def test_only_fully_reviewed_fields_are_labels_and_each_case_is_a_group(analysed, tmp_path):
    with Server(tmp_path) as own:
        for case, number in ("a", 1), ("b", 2):
            shutil.copytree(analysed, tmp_path / case)
            own.edit(
                case,
                {f"field/{number}": {"reviewed": True}, "field/3": {"reviewed": True, "included": False}}
                | added(500, "mast cell"),
            )
    dataset, fields = coverslip.read_dataset(tmp_path), json.loads((analysed / "result.json").read_text())["fields"]
    assert [(s.group, len(s.findings)) for s in dataset.samples] == [
        ("a", len(fields[0]["findings"]) + 1),
        ("b", len(fields[1]["findings"])),
    ]
    assert dataset.samples[0].findings.boxes[-1].tolist() == BOX
    with pytest.raises(coverslip.CoverslipError, match='No field of the assay "pap"'):
        coverslip.train(tmp_path, tmp_path / "model", "pap")


def test_a_repeat_keeps_its_cells_and_can_be_restored(server, fields, model, tmp_path):
    for file in "a.jpg", "b.jpg":
        save(fields[0], tmp_path / file)
    name = coverslip.analyze(tmp_path, model).save(server.root / tmp_path.name).parent.name
    once = server.state(name)["counts"]
    restored = server.edit(name, {"field/2": {"included": True}}).json()["counts"]
    assert restored == {label: 2 * count for label, count in once.items()} != once
    assert server.edit(name, {"field/2": {"included": False}}).json()["counts"] == once


def test_details_that_were_corrected_for_an_analysis_outlive_its_failure(server, tmp_path):
    write(server.root / tmp_path.name / "a.jpg", "damaged")
    order = {"assay": "nasal", "info": {"patient_id": "corrected"}}
    server.http.post(f"/api/cases/{tmp_path.name}/analysis", json=order).raise_for_status()
    while "error" not in (row := listed(server)[tmp_path.name])["progress"]:
        time.sleep(0.05)
    shutil.rmtree(server.root / tmp_path.name)
    assert row["order"]["info"] == order["info"]


def test_a_teaching_that_is_refused_gives_training_s_own_reason(analysed, tmp_path):
    shutil.copytree(analysed, tmp_path / "a")
    with Server(tmp_path) as own:
        own.edit("a", added(500)).raise_for_status()
        own.http.post("/api/teaching", json={"name": "new", "assay": "nasal"}).raise_for_status()
        while "error" not in (progress := own.http.get("/api/teaching").json()["progress"]):
            time.sleep(0.1)
    with pytest.raises(coverslip.CoverslipError) as refusal:
        coverslip.train(tmp_path, tmp_path / "model", "nasal")
    assert progress["error"] == str(refusal.value)
