"""What a review and its signed report say of fields that are not counted, and of whose finding is whose."""

import json

import pytest
from pypdf import PdfReader
from serving import answers_for

import coverslip
from coverslip.core.field import Reason

BOX = [500, 500, 540, 540]


@pytest.fixture
def signed(server):
    def sign(name, changes):
        server.edit(name, changes).raise_for_status()
        before = server.state(name)["text"]
        answers = answers_for(coverslip.load_result(server.root / name).assay, "other")
        state = server.send(name, "signatures", name="A", comment="Seen.", answers=answers).raise_for_status().json()
        folder = server.root / name / "signed" / str(state["signatures"][-1]["number"])
        pdf = " ".join(" ".join(page.extract_text() for page in PdfReader(folder / "report.pdf").pages).split())
        files = {"pdf": pdf, "page": (folder / "report.html").read_text()}
        return before | files | {"result": json.loads((folder / "result.json").read_text())}

    return sign


def patients_on_draft(folder):
    """Which of the two names each file of the draft has."""
    texts = [(folder / file).read_text(encoding="utf-8") for file in ("report.html", "report.fhir.json")]
    texts.append(PdfReader(folder / "report.pdf").pages[0].extract_text())
    return {tuple(name for name in ("Wrongname", "Rightname") if name in text) for text in texts}


def test_the_draft_follows_the_details_through_an_edit_an_undo_and_a_signature(server, made_up):
    name = made_up("nasal", ["neutrophil"])
    folder = server.root / name
    result = (folder / "result.json").read_bytes()
    for patient in "Wrongname", "Rightname":
        assert server.edit(name, {"details": {"patient_name": patient}}).json()["warning"] is None
        assert patients_on_draft(folder) == {(patient,)}
    server.send(name, "undo").raise_for_status()
    assert patients_on_draft(folder) == {("Wrongname",)}
    server.sign(name, info={"patient_name": "Rightname"}).raise_for_status()
    assert patients_on_draft(folder) == {("Rightname",)}
    assert (folder / "result.json").read_bytes() == result


def test_a_draft_that_cannot_follow_the_details_is_not_handed_out_until_it_can(server, made_up):
    name = made_up("nasal", ["neutrophil"])
    folder = server.root / name
    (folder / "findings.csv").write_text("saved from a spreadsheet")
    state = server.edit(name, {"details": {"patient_name": "Rightname"}}).raise_for_status().json()
    assert state["info"] == {"patient_name": "Rightname"} and "still has the earlier details" in state["warning"]
    assert server.http.get(f"/api/cases/{name}/reports/0/report.pdf").status_code == 400
    (folder / "findings.csv").unlink()
    server.http.get(f"/api/cases/{name}/reports/0/report.pdf").raise_for_status()
    assert patients_on_draft(folder) == {("Rightname",)}


def test_a_cell_marked_in_an_excluded_field_leads_the_report(server, made_up, signed):
    name = made_up("pap", ["negative"], ["negative"], ["negative"], unfit={3: Reason.BLURRED})
    report = signed(name, {"object/3/1": {"label": "HSIL", "box": BOX}})
    assert report["headline"] == "1 cell flagged as abnormal outside the counted fields (1 HSIL)"
    assert "HSIL added, in a field that is not counted 1" in report["pdf"]
    assert "No cell was flagged" not in report["pdf"] and "HSIL</b><small>reviewer" in report["page"]
    assert [row["urgent"] for row in server.http.get("/api/cases").json()["cases"] if row["id"] == name] == [True]


def test_leaving_a_field_out_does_not_hide_its_flagged_cells(made_up, signed):
    name = made_up("pap", ["LSIL"], ["SCC", "SCC"])
    report = signed(name, {"field/2": {"included": False}})
    assert report["headline"] == "1 cell flagged as abnormal in 1 field"
    assert "2 cells flagged as abnormal outside the counted fields (2 SCC)." in report["cautions"]
    assert report["emphasis"] == "In the counted fields: 0 high grade, 1 low grade."
    assert 'href="#o2-0"' in report["page"] and 'href="#o2-1"' in report["page"]
    rejected = signed(name, {f"object/2/{row}": {"label": None} for row in (0, 1)})
    assert "outside the counted" not in rejected["pdf"] and "The reviewer left out 1 field." in rejected["cautions"]


def test_a_carcinoma_label_counts_in_an_excluded_field_and_still_leads_once_left_out(made_up, signed):
    name = made_up("oscc", "normal", "normal", "normal", unfit={3: Reason.BLURRED})
    assert signed(name, {"field/3": {"label": "oscc"}})["headline"] == "Carcinoma pattern flagged in 1 of 3 fields"
    report = signed(name, {"field/3": {"label": "oscc", "included": False}})
    assert report["headline"] == "Carcinoma pattern flagged in 1 uncounted field"
    assert "normal changed to oscc, in a field that is not counted 1" in report["pdf"]


def test_a_dark_field_gives_no_suspects_and_needs_a_look_until_it_is_dismissed(server, made_up, signed):
    name = made_up("pap", ["negative"], ["negative"], ["HSIL"] * 30 + ["SCC?"], unfit={3: Reason.DARK})
    assert server.state(name)["text"]["headline"] == "1 field needs a human look"
    assert 'href="#o3-' not in (server.root / name / "report.html").read_text()
    report = signed(name, {"field/3": {"included": False}})
    assert report["headline"] == "No cell was flagged in 2 fields" and "human look" not in report["pdf"]
    assert "Fields left out 1" in report["pdf"] and "It is too dark." in report["pdf"]


def test_a_mostly_unfit_case_has_no_grade_until_the_reviewer_confirms_every_class(made_up, signed):
    name = made_up("oscc-grade", "well", "poor", "poor", unfit={2: Reason.BLURRED, 3: Reason.BLURRED})
    report = signed(name, {f"field/{number}": {"included": False} for number in (2, 3)})
    assert report["cautions"][0].startswith("Most of the fields are unfit")
    assert report["result"]["summary"]["worst"] is None
    report = signed(name, {f"class/{grade}": {"confirmed": True} for grade in ("well", "moderate", "poor")})
    assert report["result"]["summary"]["predominant"] == "well"
    assert report["headline"] == "Poorly differentiated in 2 uncounted fields"


def test_the_reviewer_s_positive_field_comes_first_and_is_named_as_theirs(made_up, signed):
    report = signed(made_up("oscc", "uncertain", "normal", "normal"), {"field/3": {"label": "oscc"}})
    page = report["page"]
    assert page.index('id="judged3"') < page.index('id="judged1"') < page.index('id="judged2"')
    assert "Labelled by the reviewer." in report["pdf"] and "chance: carcinoma 10%" in report["pdf"]
    assert report["result"]["review"]["agreement"]["normal"] == {"model": 1, "kept": 0, "signed": 0}


def test_a_field_that_nobody_labelled_is_no_change_and_no_agreement(server, case, signed):
    coverslip.analyze(case, None, assay="oscc").save(server.root / "unlabelled")
    assert "Agreement" not in signed("unlabelled", {})["pdf"]
    review = signed("unlabelled", {"field/1": {"label": "normal"}, "field/2": {"reviewed": True}})["result"]["review"]
    assert review["changes"] == [{"kind": "added", "before": None, "after": "normal", "counted": True, "count": 1}]
