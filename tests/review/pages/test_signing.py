"""Signing in Chromium, on made-up cases. The first page of a signed PDF must never contradict its signer."""

import csv
import io
from dataclasses import replace

import pytest
from browsing import button, changes, conclude, intercept, latest_pdf, open_case, press, settle, sign
from drawn import save, texture
from playwright.sync_api import expect
from serving import made_up_case

from coverslip.assays.rules import Evidence
from coverslip.core.field import Field, Reason

HSIL = "High-grade squamous intraepithelial lesion (HSIL)"
NILM = "Negative for intraepithelial lesion or malignancy"


@pytest.fixture
def opened(page, server, tmp_path):
    """Opens a made-up case, whose model has proved nothing of the classes in `unproven`."""

    def put(assay, *fields, unproven=(), name=tmp_path.name, info=None, **options):
        case = made_up_case(assay, *fields, **options)
        evidence = {
            label: Evidence(3, 0.1) if label in unproven else known for label, known in case.rules.evidence.items()
        }
        rules = case.rules.model_copy(update={"evidence": evidence})
        case = replace(case, rules=rules, summary=rules.summary(case.fields), info=info or {}, case=name)
        case.save(server.root / name)
        open_case(page, server, name)
        return name

    return put


def look_at_the_screen(page, server, name, key):
    """Until the server knows that `key` has been seen."""
    while key not in server.http.get(f"/api/cases/{name}").json()["seen"]:
        page.wait_for_timeout(200)


def test_cells_that_she_graded_hsil_are_signed_as_fact(page, opened):
    opened("pap", ["LSIL"] * 5 + ["negative"] * 3, unproven=["ASC-H", "HSIL", "SCC"])
    press(page, "Shift+ArrowRight", "5")
    conclude(page, "HSIL", adequacy="satisfactory")
    expect(page.locator("#disagreements")).to_be_empty()
    sign(page)
    expect(page.locator("#headline")).to_have_text(HSIL)
    first_page = latest_pdf(page)[0]
    assert HSIL in first_page
    assert "not assessed" not in first_page.lower()
    assert "candidate" not in first_page


def test_nilm_over_standing_flags_takes_a_second_thought_and_pictures_none_of_them(page, server, opened):
    name = opened("pap", ["ASC-H"] * 60 + ["LSIL"] * 4, ["ASC-US"] * 4)
    look_at_the_screen(page, server, name, page.locator(".tile").first.get_attribute("data-key"))
    seen = server.http.get(f"/api/cases/{name}").json()["seen"]
    assert 0 < len(seen) <= 52  # the ASC-US cells lie below the screen, and twelve ASC-H behind "Show more"
    assert not any(key.startswith("object/2/") for key in seen)

    conclude(page, "NILM", adequacy="satisfactory")
    expect(page.locator("#open-points")).to_contain_text(f"{68 - len(seen)} flagged cells")
    expect(page.locator("#disagreements")).to_contain_text("ASC-H: 60")
    button(page, "Sign").click()
    expect(page.locator("footer .error")).to_contain_text("disagree")
    assert server.state(name)["signatures"] == []
    sign(page, disagreeing=True)
    first_page = latest_pdf(page)[0]
    assert NILM in first_page
    assert f"{68 - len(seen)} flagged cells" in first_page
    assert not any(label in first_page for label in ("ASC-US", "LSIL", "ASC-H"))


def test_a_smear_with_high_grades_is_not_signed_under_a_reassuring_headline(page, opened):
    smear = ["epithelial"] * 40 + ["neutrophil"] * 10 + ["eosinophil"] * 4
    unproven = ["ciliated", "metaplastic", "lymphocyte", "mast cell", "erythrocyte", "bacteria", "artifact"]
    opened("nasal", *[smear] * 10, unproven=unproven)
    conclude(page, "mixed")
    sign(page)
    first_page = latest_pdf(page)[0]
    assert "Inflammatory cells, with no predominant pattern" in first_page
    assert "4+" in first_page
    assert "reaches its cut-off" not in first_page
    assert first_page.lower().count("not assessed") <= 2  # one line for the classes, and one for their patterns


def test_a_carcinoma_is_not_both_stated_and_withheld(page, opened):
    opened("oscc", "oscc", unproven=["oscc"])
    conclude(page, "no-carcinoma")
    expect(page.get_by_label("Grade")).to_be_hidden()
    page.check("[name=conclusion][value=carcinoma]")
    page.select_option("[name=grade]", "moderate")
    sign(page)
    first_page = latest_pdf(page)[0]
    assert "Squamous cell carcinoma, moderately differentiated" in first_page
    assert "not assessed: oscc" not in first_page.lower()


def test_an_amendment_starts_from_the_last_version_and_leads_in_the_worklist_and_the_export(page, server, opened):
    intercept(page, "**/signatures", lambda route: route.fetch() and route.abort(), times=1)  # the answer is lost
    name = opened("pap", ["HSIL"], name="amended", info={"patient_id": "A-1", "patient_name": "Rosi"})
    conclude(page, "HSIL", adequacy="satisfactory", recommendation="colposcopy")
    page.fill("[name=comment]", "Seen twice.")
    button(page, "Sign").click()
    expect(page.locator("footer .error")).to_contain_text("does not answer")
    sign(page)
    assert len(server.state(name)["signatures"]) == 1

    page.reload()
    button(page, "Amend…").click()
    expect(page.get_by_label(HSIL)).to_be_checked()
    expect(page.get_by_label("Recommendation")).to_have_value("colposcopy")
    expect(page.get_by_label("Comment")).to_have_value("Seen twice.")
    page.get_by_label("Patient's name").fill("Rossi")
    page.check("[name=conclusion][value=NILM]")
    sign(page, disagreeing=True)
    first_page = latest_pdf(page)[0]
    assert all(words in first_page for words in (NILM, "Seen twice.", "Rosi", "Rossi"))
    expect(page.locator("#reports .superseded")).to_contain_text("Version 1")
    addresses = page.locator("#reports .superseded a").evaluate_all("links => links.map(link => link.href)")
    stored = {path.name for path in (server.root / name / "signed" / "1").glob("[!.]*.*")}
    assert {"report.pdf", "report.html", "findings.csv", "flagged.csv", "result.json"} <= stored
    assert {address.rpartition("/")[2] for address in addresses} >= stored - {"lab.json", "columns.npz"}
    assert all(server.http.get(address).is_success for address in addresses)

    page.get_by_role("link", name="Cases").click()
    expect(page.locator("#cases tr", has_text="amended")).to_contain_text(NILM)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    rows = csv.DictReader(io.StringIO(download.value.path().read_text(encoding="utf-8-sig")))
    [row] = [row for row in rows if row["case"] == name]
    assert row["conclusion"].startswith(NILM)


def test_only_the_earlier_visits_that_she_confirms_are_printed_in_the_language_that_she_chose(page, opened):
    for name, patient, day in (
        ("spring", "Ada", "2025-04-09"),
        ("summer", "Ada", "2025-07-09"),
        ("namesake", "Eva", "2025-09-09"),
    ):
        opened(
            "nasal", ["epithelial"], name=name, info={"patient_id": "V-7", "patient_name": patient, "collected": day}
        )
        conclude(page, "inadequate")
        sign(page)
    opened("nasal", ["epithelial"], name="today", info={"patient_id": "V-7", "patient_name": "Ada"})
    conclude(page, "inadequate")
    expect(page.locator("#earlier input")).to_have_count(2)
    page.locator("#earlier").get_by_label("2025-04-09").check()
    page.select_option("[name=language]", "it")
    sign(page)
    first_page = latest_pdf(page)[0]
    assert first_page.count("2025") == 1
    assert "Inadequate specimen" not in first_page


def test_an_unreadable_field_is_unsettled_until_she_leaves_it_out(page, server, tmp_path):
    case = made_up_case("pap", ["negative"])
    broken = Field("broken.jpg", 0, 0, case.fields[0].objects[:0], id=2, reason=Reason.DAMAGED, error="it is cut short")
    replace(case, fields=[*case.fields, broken]).save(server.root / tmp_path.name)
    open_case(page, server, tmp_path.name)
    conclude(page, "NILM")
    expect(page.locator("#open-points")).to_contain_text("could not judge")
    button(page, "Cancel").click()
    page.locator("#unsettled button").click()
    expect(page.locator(".screen-notice")).to_contain_text("cut short")
    press(page, "e", "n", "l")
    assert changes(server, tmp_path.name) == {"field/2": {"included": False}}
    conclude(page, "NILM")
    expect(page.locator("#open-points")).not_to_contain_text("could not judge")


def test_the_letterhead_that_was_typed_in_the_browser_heads_the_signed_report(page, server, opened, tmp_path):
    page.get_by_role("link", name="Letterhead").click()
    page.get_by_label("Name").fill("Laboratório <São> #Paulo")
    page.get_by_label("Address").fill("Rua Um, 17\nLisboa")
    page.set_input_files("[name=logo]", save(texture(), tmp_path / "logo.png"))
    expect(page.get_by_alt_text("The logo")).to_be_visible()
    button(page, "Save").click()
    expect(page.locator("#message")).to_contain_text("saved")
    try:
        opened("nasal", ["epithelial"])
        button(page, "Edit details…").click()
        page.get_by_label("Patient ID").fill("L-204")
        button(page, "Save").click()
        expect(page.locator("dialog")).to_have_count(0)
        settle(page)
        conclude(page, "inadequate")
        sign(page)
        first_page = latest_pdf(page)[0]
    finally:
        for file in "lab.toml", "lab-logo.png":
            (server.root / file).unlink()
    assert all(words in first_page for words in ("Laboratório <São> #Paulo", "Rua Um, 17", "L-204"))


def test_what_is_typed_before_the_dialog_has_opened_changes_no_cell(page, server, opened):
    held = []
    intercept(page, "**/signing", lambda route: held.append(route))
    name = opened("pap", ["HSIL"])
    with page.expect_request("**/signing"):
        page.keyboard.type("sx1")
    settle(page)
    held[0].continue_()
    expect(page.locator("dialog")).to_be_visible()
    assert changes(server, name) == {}
