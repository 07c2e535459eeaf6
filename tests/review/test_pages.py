"""The whole journey in Chromium, on synthetic discs."""

import json
import shutil

import numpy as np
import pytest
from browsing import counts, on_screen, press
from drawn import discs_field, save
from playwright.sync_api import expect
from pypdf import PdfReader

import coverslip


def upload(page, folder, name, model, seeds):
    page.get_by_role("link", name="Cases").click()
    page.set_input_files("[name=photographs]", [save(discs_field(seed)[0], folder / f"{seed}.png") for seed in seeds])
    page.fill("[name=case]", name)
    page.select_option("[name=model]", model)
    page.get_by_role("button", name="Analyse", exact=True).click()
    page.get_by_role("link", name=name).click()
    expect(page.locator("#status")).to_have_text("new")


def test_upload_correct_undo_reload_sign_and_download(page, server, trained, tmp_path):
    shutil.copytree(trained.folder, server.root / "models" / "discs", dirs_exist_ok=True)
    upload(page, tmp_path, "Rossi <b> 17/4", "model:models/discs", [700, 701])
    expect(page.locator("#counts tr")).to_have_count(2)
    for box in page.locator(".confirm input").all():
        box.check()
        expect(page.locator("#saving")).to_be_empty()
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

    press(page, "s")
    page.keyboard.type("Dr <i>Signer")
    press(page, "Enter")
    expect(page.locator("#status")).to_have_text("signed")
    with page.expect_download() as download:
        page.locator("#reports li").first.get_by_text("PDF").click()
    text = " ".join(PdfReader(download.value.path()).pages[0].extract_text().split())
    assert all(words in text for words in ("Signed by Dr <i>Signer", "Rossi <b> 17/4", "red changed to blue: 2"))


def test_a_second_tab_is_told_of_a_conflict_and_shown_the_other_edit(page, server, name):
    page.goto(f"{server.base}/#/case/{name}")
    tile = page.locator(".tile").first
    key = tile.get_attribute("data-key")
    server.edit(name, {key: {"label": "bacteria", "box": [1, 1, 50, 50]}})
    tile.click()
    press(page, "x")
    expect(page.locator("#message")).to_contain_text("another tab")
    expect(page.locator(f'[data-group="bacteria"] [data-key="{key}"]')).to_be_visible()


def corrected(server, name):
    return {key: value["label"] for key, value in server.state(name)["changes"].items() if value}


def test_a_gallery_key_acts_once_and_only_on_what_was_chosen_and_is_in_sight(page, server, made_up):
    name = made_up("nasal", ["epithelial"] * 4 + ["epithelial?"] + ["neutrophil", "eosinophil", "artifact"] * 48)
    page.goto(f"{server.base}/#/case/{name}")
    tiles = page.locator('[data-group="epithelial"] .tile')
    expect(tiles).to_have_count(5)
    keys = [tile.get_attribute("data-key") for tile in tiles.all()]
    tiles.nth(0).click()
    tiles.nth(1).click()
    press(page, "Alt+2", "Alt+x")
    for _ in range(3):
        page.keyboard.down("2")  # all but the first are repeats
    page.keyboard.up("2")
    page.locator(":focus").dispatch_event("keydown", {"key": "X"})  # as with Caps Lock
    expect(page.locator("#saving")).to_be_empty()
    assert corrected(server, name) == {keys[1]: "ciliated", keys[2]: None}

    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    press(page, "x")
    expect(page.locator("#message")).to_contain_text("out of sight")
    press(page, "Control+a", "3")
    wanted = {keys[0]: "metaplastic", keys[1]: "ciliated", keys[2]: None, keys[3]: "metaplastic"}
    assert corrected(server, name) == wanted
    page.locator(".tile.weak").dblclick()
    press(page, "ArrowLeft", "m", "ArrowLeft")
    assert corrected(server, name) == wanted


def test_a_waiting_edit_cannot_overwrite_another_tab_s_and_editing_goes_on_afterwards(page, server, made_up):
    name = made_up("nasal", ["epithelial"] * 4)
    page.goto(f"{server.base}/#/case/{name}")
    expect(page.locator(".tile")).to_have_count(4)
    keys, held = [tile.get_attribute("data-key") for tile in page.locator(".tile").all()], []
    server.edit(name, {keys[1]: {"label": "bacteria", "box": [1, 1, 50, 50]}})
    page.route("**/edit", lambda route: route.continue_() if held else held.append(route))
    page.route("**/*since=*", lambda route: route.abort())
    page.keyboard.type("xxx")
    page.wait_for_timeout(200)
    held[0].continue_()
    expect(page.locator("#saving")).to_be_empty()
    expect(page.locator("#message")).to_contain_text(
        "another tab or window. Look at it again before you edit. The edit"
    )
    assert corrected(server, name) == {keys[0]: None, keys[1]: "bacteria"}
    press(page, "2")
    assert corrected(server, name)[keys[3]] == "ciliated"


def test_a_drag_that_begins_while_the_last_is_being_saved_is_kept(page, server, made_up):
    name, held = made_up("nasal", ["epithelial"]), []
    page.goto(f"{server.base}/#/case/{name}")
    page.locator(".tile").dblclick()
    page.route("**/edit", lambda route: route.continue_() if held else held.append(route))
    for corner, (x, y) in (2, (100, 120)), (0, (10, 5)):
        page.locator(f'[data-corner="{corner}"]').hover()
        page.mouse.down()
        page.mouse.move(*on_screen(page, [x, y]), steps=3)
        if corner == 0:
            held[0].continue_()
            expect(page.locator("#saving")).to_be_empty()
        page.mouse.up()
    expect(page.locator("#saving")).to_be_empty()
    assert server.state(name)["changes"]["object/1/0"]["box"] == pytest.approx([10, 5, 100, 120], abs=1)


def test_a_folder_is_labelled_from_nothing_by_keyboard_and_by_pointer(page, server, tmp_path):
    def stored():
        return [
            value
            for key, value in server.state("blank")["changes"].items()
            if key.startswith("object") and value["label"]
        ]

    upload(page, tmp_path, "blank", "assay:keratin", [710, 711])
    press(page, "f", "b", " ", "Shift+ArrowRight", "Shift+ArrowDown", " ")
    step = 224 / 25
    assert stored()[0]["box"] == pytest.approx([112, 80, 112 + step, 80 + step], abs=0.1)
    press(page, ".", "Shift+ArrowUp", "m", "Shift+ArrowLeft", "c", "c", "c", "Shift+ArrowDown")
    assert stored()[0]["box"] == pytest.approx([112 - step, 80, 112, 80 + 2 * step], abs=0.2)
    press(page, "x", "p", " ", "o", " ", "Shift+ArrowLeft", " ", "Shift+ArrowUp", " ", "Enter")
    point, outline = stored()
    assert point["box"] == [112, 80, 112, 80] and len(outline["polygon"]) == 3
    press(page, ",", "c", "Shift+ArrowDown", "Shift+ArrowDown", "Shift+ArrowDown")
    [old], [new] = (
        [corner for corner in a["polygon"] if corner not in b["polygon"]]
        for a, b in ((outline, stored()[1]), (stored()[1], outline))
    )
    assert new == pytest.approx([old[0], old[1] + 3 * step], abs=0.1)

    def drag(start, end):
        page.mouse.move(*on_screen(page, start))
        page.mouse.down()
        page.mouse.move(*on_screen(page, end), steps=4)
        page.mouse.up()
        expect(page.locator("#saving")).to_be_empty()

    press(page, "b")
    drag([20, 20], [60, 50])
    press(page, "v")
    drag([40, 35], [60, 60])
    drag([40, 35], [40, 35])
    drag([40, 35], [60, 60])
    assert stored()[-1]["box"] == pytest.approx([20, 20, 60, 50], abs=1)
    drag([40, 20], [50, 30])
    drag([70, 60], [90, 70])
    assert stored()[-1]["box"] == pytest.approx([30, 30, 90, 70], abs=1)
    press(page, "n", "e")
    assert [len(sample.findings) for sample in coverslip.read_dataset(server.root / "blank").samples] == [3]
    assert "1 field" in page.locator("#headline").inner_text()


def test_a_classified_field_gets_its_label_from_one_key(page, server, tmp_path):
    upload(page, tmp_path, "biopsy", "assay:oscc", [720, 721])
    press(page, "2")
    expect(page.locator("#headline")).to_have_text("Carcinoma pattern flagged in 1 of 2 fields")
    page.get_by_role("link", name="Cases").click()
    expect(page.locator("#cases .urgent")).to_have_text("Carcinoma pattern flagged in 1 of 2 fields")
    assert [sample.label for sample in coverslip.read_dataset(server.root / "biopsy").samples] == ["oscc"]


def test_teaching_shows_old_against_new_before_the_model_is_adopted(page, server, trained, tmp_path):
    shutil.copytree(trained.folder, server.root / "models" / "discs", dirs_exist_ok=True)
    for case in range(5):
        folder = server.root / f"lesson-{case}"
        for seed in 800 + 2 * case + np.arange(2):
            save(discs_field(seed)[0], folder / f"{seed}.png")
        coverslip.analyze(folder, trained, keep_unfit=True).save(folder)
        server.edit(folder.name, {f"field/{number}": {"reviewed": True} for number in (1, 2)})
    page.get_by_role("link", name="Teach a model").click()
    page.select_option("[name=model]", "model:models/discs")
    page.fill("[name=name]", "--ours")
    page.fill("[name=minutes]", "0.1")
    page.get_by_role("button", name="Teach").click()
    expect(page.locator(".trial")).to_contain_text("Old against new, on 2 fields of 1 held-out case.", timeout=180_000)
    assert "models/--ours" not in server.http.get("/api/cases").json()["models"]
    page.get_by_role("button", name="Adopt").click()
    expect(page.locator(".trial")).to_have_count(0)
    against = json.loads((server.root / "models" / "--ours" / "old-against-new.json").read_text())
    assert against["split"] == "test" and against["old"]["mAP50"]["value"] > 0.95
