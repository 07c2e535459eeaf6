"""From new photographs to a signed report in Chromium, on synthetic discs, and the list of cases."""

import json
import shutil
from dataclasses import replace

import pytest
from browsing import (
    add_case,
    add_discs,
    button,
    choose_model,
    conclude,
    counts,
    drop,
    intercept,
    latest_pdf,
    press,
    settle,
    sign,
)
from drawn import discs_field, save, write
from playwright.sync_api import expect
from serving import Server, made_up_case

import coverslip


def test_upload_correct_undo_reload_sign_and_download(page, server, trained, tmp_path):
    shutil.copytree(trained.folder, server.root / "models" / "discs", dirs_exist_ok=True)
    page.reload()
    add_discs(page, tmp_path, "Rossi <b> 17/4", "model:models/discs", [700, 701])
    for box in page.locator("#confirmations input").all():
        box.check()
        settle(page)
    before = counts(page)
    page.locator('[data-group="red"] .tile').first.click()
    press(page, "Shift+ArrowRight", "1")
    assert counts(page) == {"blue": before["blue"] + 2, "red": before["red"] - 2}
    page.locator('[data-group="blue"] .tile').first.click()
    press(page, "x")
    assert sum(counts(page).values()) == sum(before.values()) - 1
    press(page, "z", "z", "Shift+Z")
    page.reload()
    expect(page.locator("#status")).to_have_text("in review")
    assert counts(page) == {"blue": before["blue"] + 2, "red": before["red"] - 2}
    conclude(page, "inadequate")
    sign(page)
    first_page = latest_pdf(page)[0]
    assert "Dr <i>Signer" in first_page
    assert "Rossi <b> 17/4" in first_page
    page.get_by_role("link", name="Cases").click()
    button(page, "New case").click()
    expect(page.locator("[name=model]")).to_have_value("model:models/discs")


def test_a_classified_field_gets_its_label_from_one_key(page, server, tmp_path):
    add_discs(page, tmp_path, "by-hand-17", "assay:oscc", [720, 721])
    press(page, "2")
    expect(page.locator("#headline")).to_contain_text("in 1 of 2 fields")
    page.get_by_role("link", name="Cases").click()
    page.get_by_label("Search").fill("BY-HAND-17")
    expect(page.locator("#cases tbody tr")).to_have_count(1)
    assert [sample.label for sample in coverslip.read_dataset(server.root / "by-hand-17").samples] == ["oscc"]


def test_each_drop_adds_its_photographs_and_a_failed_upload_loses_nothing(page, server, tmp_path):
    photos = [save(discs_field(740 + n)[0], tmp_path / f"camera-{n // 2}" / f"{n % 2}.png") for n in range(6)]
    write(tmp_path / "camera-1" / "notes.txt", "Left nostril.")
    write(tmp_path / "camera-2" / "broken.jpg", "no photograph")
    archive = shutil.make_archive(tmp_path / "third", "zip", tmp_path / "camera-2")
    intercept(page, "**/*file=1.png", lambda route: route.abort(), times=1)
    expect(button(page, "New case")).to_be_visible()
    drop(page, photos[0])
    expect(page.locator("#files")).to_contain_text("1 photograph")
    drop(page, *photos[:2])
    expect(page.locator("#files")).to_contain_text("Not all files were copied")
    button(page, "Try again").click()
    expect(page.locator("#files")).to_contain_text("2 photographs")
    drop(page, tmp_path / "camera-1", archive)
    expect(page.locator("#files")).to_contain_text("6 photographs")
    expect(page.locator("#passed-over li")).to_contain_text(["camera-1/notes.txt", "third.zip/broken.jpg"])

    choose_model(page, "assay:keratin")
    page.get_by_label("Accession number").fill("dropped")
    page.get_by_label("Patient's name").fill("Zoë Müller")
    page.get_by_label("Birth date").fill("2970-03-04")
    button(page, "Analyse").click()
    expect(page.locator("dialog .error")).to_contain_text("birth date cannot be")
    page.get_by_label("Birth date").fill("1970-03-04")
    button(page, "Analyse").click()
    expect(page.locator("dialog .error")).to_contain_text("Check the warning")
    expect(page.locator("#warnings")).to_contain_text("2 folders: camera-1, third.zip")
    page.get_by_label("Add it all the same").check()
    button(page, "Analyse").click()
    expect(page.get_by_role("link", name="dropped")).to_be_visible()
    result = json.loads((server.root / "dropped" / "result.json").read_bytes())
    assert len(result["fields"]) == 6
    assert {"patient_name": "Zoë Müller", "birth_date": "1970-03-04"}.items() <= result["info"].items()

    add_case(page, "DROPPED", "model:nasal", photos[:2])
    expect(page.get_by_label("Patient's name")).to_be_empty()
    button(page, "Analyse").click()
    expect(page.locator("#warnings")).to_contain_text("also that of the case dropped (Zoë Müller)")
    expect(page.locator("#warnings")).to_contain_text("2 of these files are also in the case dropped")
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        button(page, "Cancel").click()
    assert not (server.root / "DROPPED").exists()


def test_a_corrected_patient_id_outlasts_an_analysis_that_fails(page, server, tmp_path):
    write(server.root / "broken" / "broken.jpg", "no photograph")
    page.reload()
    again = page.locator("#cases tr", has_text="broken").get_by_role("button", name="Analyse…")
    again.click()
    choose_model(page, "model:nasal")
    page.get_by_label("Patient ID").fill("P-17")
    button(page, "Start").click()
    expect(page.locator("dialog")).to_have_count(0)
    page.reload()
    again.click()
    expect(page.get_by_label("Patient ID")).to_have_value("P-17")


@pytest.fixture
def many(tmp_path):
    """A server of its own, with 130 cases of which one is urgent."""
    replace(made_up_case("pap", ["HSIL"] * 5), case="urgent").save(tmp_path / "urgent")
    first = made_up_case("nasal", ["neutrophil"]).save(tmp_path / "1").parent
    for number in range(2, 130):
        write(
            tmp_path / str(number) / "result.json", (first / "result.json").read_text().replace("made up", f"n{number}")
        )
    with Server(tmp_path) as own:
        yield own


def test_the_list_keeps_its_place_leads_to_the_next_case_and_says_when_the_server_is_gone(page, many):
    page.goto(many.address)
    expect(page.locator("#cases .pages")).to_contain_text("1 to 100 of 130")
    expect(page.locator("#cases tbody tr").first).to_contain_text("Urgent: 5 cells flagged")
    page.get_by_label("Kind of specimen").select_option("nasal")
    expect(page.locator("#cases .pages")).to_contain_text("of 129")
    page.get_by_role("button", name="Next").click()
    page.get_by_role("link", name="n125").click()
    expect(page.locator("#status")).to_be_visible()
    page.go_back()
    expect(page.locator("#cases .opened")).to_contain_text("n125")
    expect(page.locator("#cases .opened")).to_be_in_viewport()

    page.get_by_label("Search").fill("made up")
    page.get_by_role("link", name="made up").click()
    conclude(page, "inadequate")
    sign(page)
    page.get_by_role("link", name="Cases").click()
    page.get_by_label("Search").fill("")
    page.get_by_role("button", name="Signed").first.click()
    expect(page.locator("#cases tbody tr")).to_have_count(1)
    page.get_by_role("link", name="made up").click()
    page.get_by_role("button", name="Next case").click()
    expect(page.locator("h1")).to_contain_text("n2")

    page.get_by_role("link", name="Cases").click()
    expect(page.locator("#cases")).to_be_visible()
    many.process.kill()
    expect(page.locator("#trouble")).to_contain_text("does not answer")
