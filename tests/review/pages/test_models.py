"""Teaching a model and setting one up, in Chromium, on synthetic discs."""

import json
import os
import shutil
import signal

from browsing import button, labels_given, open_case, press
from drawn import discs_field, save, write
from playwright.sync_api import expect
from serving import Server

import coverslip


def add_lessons(server, model, cases):
    """Cases of two fully reviewed fields each."""
    shutil.copytree(model.folder, server.root / "models" / "discs", dirs_exist_ok=True)
    for case in range(cases):
        folder = server.root / f"lesson-{case}"
        for seed in 800 + 2 * case, 801 + 2 * case:
            save(discs_field(seed)[0], folder / f"{seed}.png")
        coverslip.analyze(folder, model, keep_unfit=True).save(folder)
        server.edit(folder.name, {f"field/{number}": {"reviewed": True} for number in (1, 2)})


def teach(page, name, minutes):
    page.select_option("[name=model]", "model:models/discs")
    page.fill("[name=name]", name)
    page.fill("[name=minutes]", str(minutes))
    button(page, "Teach").click()


def test_a_teaching_is_stopped_and_the_next_shows_old_against_new_before_it_is_adopted(page, server, trained):
    add_lessons(server, trained, 5)
    page.get_by_role("link", name="Teach a model").click()
    teach(page, "--ours", 5)
    button(page, "Stop…").click()
    expect(page.locator("dialog")).to_contain_text("learnt so far is lost")
    button(page, "Stop").click()
    expect(page.locator(".card .caution")).to_contain_text("You stopped it.")
    assert list((server.root / ".on-trial").glob("*")) == []

    teach(page, "--ours", 0.1)
    expect(page.locator(".progress")).to_be_visible()
    expect(button(page, "Teach")).to_be_enabled(timeout=300_000)
    assert page.locator("form .caution").all_inner_texts() == []
    expect(page.locator(".trial")).to_contain_text("tried on 2 fields of 1 patient")
    assert "models/--ours" not in server.http.get("/api/cases").json()["models"]
    button(page, "Adopt").click()
    expect(page.locator(".trial")).to_have_count(0)
    against = json.loads((server.root / "models" / "--ours" / "old-against-new.json").read_text())
    assert against["split"] == "test"
    assert against["old"]["mAP50"]["value"] > 0.95
    assert against["classes"]["red"]["old"]["wrong"] == 0
    assert coverslip.load_model(server.root / "models" / "--ours").card.name == "--ours"


def test_a_teaching_that_dies_with_the_server_is_said_to_and_leaves_nothing_behind(page, trained, tmp_path):
    with Server(tmp_path, start_new_session=True) as first:
        first.root = tmp_path
        page.goto(first.address)
        add_lessons(first, trained, 2)
        page.get_by_role("link", name="Teach a model").click()
        teach(page, "ours", 5)
        expect(page.locator(".progress")).to_contain_text("Reading the reviewed fields")
        os.killpg(first.process.pid, signal.SIGKILL)  # as a power cut would
    expect(page.locator(".card .caution")).to_contain_text("The server does not answer")
    expect(page.locator(".progress")).to_have_count(0)
    assert list((tmp_path / ".on-trial").iterdir())

    with Server(tmp_path) as second:
        page.goto(second.address)
        page.get_by_role("link", name="Teach a model").click()
        expect(button(page, "Teach")).to_be_enabled()
        expect(page.locator(".trial")).to_have_count(0)
    assert list((tmp_path / ".on-trial").iterdir()) == []


def test_an_assay_is_made_from_a_list_of_class_names_and_a_case_is_labelled_by_it(page, server, tmp_path):
    page.get_by_role("link", name="Teach a model").click()
    button(page, "New kind of specimen…").click()
    mistakes = [("Nasal", "cast", "already an assay"), ("urine", "cast\nred cell\nRed_Cell", "in the list twice")]
    for name, classes, refusal in mistakes:
        page.fill("[name=assay]", name)
        page.fill("[name=classes]", classes)
        button(page, "Make the assay").click()
        expect(page.locator("dialog .error")).to_contain_text(refusal)
    page.fill("[name=classes]", ' cast, hyaline\r\n\nemácia "<b>",\n')
    button(page, "Make the assay").click()
    expect(page.locator("#assays td").first).to_have_text("urine")
    page.select_option("[name=model]", "assay:assays/urine")

    save(discs_field(0)[0], server.root / tmp_path.name / "0.png")
    server.http.post(f"/api/cases/{tmp_path.name}/analysis", json={"assay": "assays/urine"}).raise_for_status()
    page.get_by_role("link", name="Cases").click()
    expect(page.get_by_role("link", name=tmp_path.name)).to_be_visible()
    page.get_by_role("link", name="Teach a model").click()
    button(page, "Remove…").click()
    button(page, "Remove").click()
    expect(page.locator("#assays td")).to_have_count(0)
    open_case(page, server, tmp_path.name, field=1)
    press(page, "2", "p", " ")
    expect(button(page, "cast, hyaline")).to_be_visible()
    assert labels_given(server, tmp_path.name) == {"object/1/0": 'emácia "<b>"'}


def test_leaks_unreadable_images_and_lost_classes_are_shown_before_a_model_is_adopted(page, server, trained):
    folder = shutil.copytree(trained.folder, server.root / ".on-trial" / "forgetful")
    card = json.loads((folder / "card.json").read_bytes())
    card["data"] |= {"leaks": 3, "unreadable": 1}
    write(folder / "card.json", card)
    old = {"mAP50": {"value": 0.9, "interval": [0.8, 1], "verdict": "best"}}
    new = {"mAP50": {"value": 0.3, "interval": [0.2, 0.4], "verdict": "worse"}}
    red = {
        "examples": 4,
        "old": {"recall": 1, "wrong": 0, "assessed": True},
        "new": {"recall": 0.25, "wrong": 2, "assessed": False},
    }
    against = {"old_model": "discs", "split": "test", "images": 2, "cases": 1, "old": old, "new": new, "flagged": red}
    write(folder / "old-against-new.json", against | {"classes": {"red": red}, "no_longer_assessed": ["red"]})
    write(folder.with_name(".forgetful.problems.json"), [{"file": "case 4/7.jpg", "message": "It is cut short."}])

    page.get_by_role("link", name="Teach a model").click()
    for words in "held-out image: 3", "could not be read", "case 4/7.jpg", '"not assessed" for red', "flags 3 fewer":
        expect(page.locator(".trial").get_by_text(words)).to_be_visible()
    expect(page.locator(".verdict")).to_contain_text("does worse than the old one")
    row = ["red", "4", "4 (100%)", "0", "1 (25%) reported as not assessed", "2", "finds 3 fewer, 2 more wrong"]
    expect(page.locator(".trial tr", has_text="red").locator("td")).to_have_text(row)
    button(page, "Adopt").click()
    expect(button(page, "Adopt all the same")).to_be_visible()
    button(page, "Cancel").click()
    button(page, "Discard…").click()
    assert folder.exists()
    button(page, "Discard").click()
    expect(page.locator(".trial")).to_have_count(0)
    assert not folder.exists()
    assert not (server.root / "models" / "forgetful").exists()


def test_a_model_is_set_up_from_the_cases_that_were_ticked(page, server, trained):
    shutil.copytree(trained.folder, server.root / "models" / "discs", dirs_exist_ok=True)
    for case in "room-a", "room-b", "elsewhere":
        for seed in range(3):
            save(discs_field([len(case), ord(case[-1]), seed])[0], server.root / case / f"{seed}.png")
        coverslip.analyze(server.root / case, trained, keep_unfit=True).save(server.root / case)
    page.get_by_role("link", name="Set up this microscope").click()
    page.select_option("[name=model]", "model:pap")
    expect(page.get_by_label("every one of them is normal")).to_be_visible()
    expect(page.get_by_label("room-a")).to_have_count(0)
    page.get_by_label("every one of them is normal").check()
    page.select_option("[name=model]", "model:models/discs")  # which flags nothing
    expect(page.get_by_label("every one of them is normal")).to_be_hidden()
    page.fill("[name=name]", "room")
    button(page, "Set up").click()
    expect(page.locator("footer .error")).to_contain_text("Tick the cases")

    for case in "room-a", "room-b":
        page.get_by_label(case).check()
    button(page, "Set up").click()
    expect(page.locator(".trial table")).to_contain_text("6 of 6")
    assert "models/room" not in server.http.get("/api/cases").json()["models"]
    button(page, "Adopt").click()
    expect(page.locator("#message")).to_contain_text("Adopted")
    assert "models/room" in server.http.get("/api/cases").json()["models"]
    page.get_by_role("link", name="Cases", exact=True).click()
    button(page, "New case").click()
    expect(page.locator("dialog [name=model]")).to_have_value("model:models/room")
