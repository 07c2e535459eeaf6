"""From new photographs to a signed report in Chromium, on synthetic discs."""

import json
import shutil

from browsing import add_case, add_discs, button, conclude, counts, latest_pdf, press, settle, sign
from drawn import discs_field, save, write
from playwright.sync_api import expect

import coverslip


def drop(page, *paths):
    """As from the computer's file manager, so that a folder can be dropped too."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for kind in "dragEnter", "dragOver", "drop":
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 700, "y": 400, "data": data})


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


def test_a_classified_field_gets_its_label_from_one_key(page, server, tmp_path):
    add_discs(page, tmp_path, "biopsy", "assay:oscc", [720, 721])
    press(page, "2")
    expect(page.locator("#headline")).to_contain_text("in 1 of 2 fields")
    page.get_by_role("link", name="Cases").click()
    page.get_by_label("Search").fill("BIOPSY")
    expect(page.locator("#cases tbody tr")).to_have_count(1)
    assert [sample.label for sample in coverslip.read_dataset(server.root / "biopsy").samples] == ["oscc"]


def test_each_drop_adds_its_photographs_and_a_failed_upload_loses_nothing(page, server, tmp_path):
    photos = [save(discs_field(seed)[0], tmp_path / f"camera-{seed // 2}" / f"{seed % 2}.png") for seed in range(4)]
    write(tmp_path / "camera-1" / "notes.txt", "Left nostril.")
    expect(button(page, "New case")).to_be_visible()
    drop(page, photos[0])
    expect(page.locator("#files")).to_contain_text("1 file")
    drop(page, *photos[:2])
    drop(page, tmp_path / "camera-1")
    expect(page.locator("#files")).to_contain_text("4 files")
    expect(page.locator("#files .caution")).to_contain_text("notes.txt")

    page.fill("[name=case]", "dropped")
    page.select_option("[name=model]", "assay:keratin")
    page.get_by_label("Patient's name").fill("Zoë Müller")
    page.get_by_label("Birth date").fill("1970-03-04")
    page.route("**/*file=1.png", lambda route: route.abort(), times=1)
    button(page, "Analyse").click()
    expect(page.locator("dialog .error")).to_contain_text("does not answer")
    button(page, "Analyse").click()
    expect(page.get_by_role("link", name="dropped")).to_be_visible()
    result = json.loads((server.root / "dropped" / "result.json").read_bytes())
    assert len(result["fields"]) == 4
    assert {"patient_name": "Zoë Müller", "birth_date": "1970-03-04"}.items() <= result["info"].items()
    button(page, "New case").click()
    expect(page.get_by_label("Patient's name")).to_be_empty()


def test_a_corrected_patient_id_outlasts_an_analysis_that_fails(page, server, tmp_path):
    add_case(page, "broken", "model:nasal", write(tmp_path / "broken.jpg", "no photograph"))
    page.get_by_label("Patient ID").fill("mistyped")
    button(page, "Analyse").click()
    again = page.locator("#cases tr", has_text="broken").get_by_role("button", name="Analyse…")
    again.click()
    page.get_by_label("Patient ID").fill("P-17")
    button(page, "Start").click()
    expect(page.locator("dialog")).to_have_count(0)
    page.reload()
    again.click()
    expect(page.get_by_label("Patient ID")).to_have_value("P-17")
