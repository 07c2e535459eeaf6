"""Teaching a model and setting one up, in Chromium, on synthetic discs."""

import json
import shutil

from browsing import button
from drawn import discs_field, save, write
from playwright.sync_api import expect

import coverslip


def test_teaching_shows_old_against_new_before_the_model_is_adopted(page, server, trained):
    shutil.copytree(trained.folder, server.root / "models" / "discs", dirs_exist_ok=True)
    for case in range(5):
        folder = server.root / f"lesson-{case}"
        for seed in 800 + 2 * case, 801 + 2 * case:
            save(discs_field(seed)[0], folder / f"{seed}.png")
        coverslip.analyze(folder, trained, keep_unfit=True).save(folder)
        server.edit(folder.name, {f"field/{number}": {"reviewed": True} for number in (1, 2)})
    page.get_by_role("link", name="Teach a model").click()
    page.select_option("[name=model]", "model:models/discs")
    page.fill("[name=name]", "--ours")
    button(page, "Teach").click()
    button(page, "Stop").click()
    expect(button(page, "Teach")).to_be_enabled()
    expect(page.locator(".trial, .card .caution")).to_have_count(0)

    page.fill("[name=minutes]", "0.1")
    button(page, "Teach").click()
    expect(page.locator(".trial")).to_contain_text("Old against new, on 2 fields of 1 held-out case.", timeout=180_000)
    assert "models/--ours" not in server.http.get("/api/cases").json()["models"]
    button(page, "Adopt").click()
    expect(page.locator(".trial")).to_have_count(0)
    against = json.loads((server.root / "models" / "--ours" / "old-against-new.json").read_text())
    assert against["split"] == "test"
    assert against["old"]["mAP50"]["value"] > 0.95


def test_leaks_unreadable_images_and_lost_classes_are_shown_before_a_model_is_adopted(page, server, trained):
    folder = shutil.copytree(trained.folder, server.root / ".on-trial" / "forgetful")
    card = json.loads((folder / "card.json").read_bytes())
    card["data"] |= {"leaks": 3, "unreadable": 1}
    write(folder / "card.json", card)
    figures = {"mAP50": {"value": 0.9, "interval": [0.8, 1], "verdict": "best"}}
    red = {"examples": 4, "old": {"recall": 1, "assessed": True}, "new": {"recall": 0.25, "assessed": False}}
    against = {"old_model": "discs", "split": "test", "images": 2, "cases": 1, "old": figures, "new": figures}
    write(folder / "old-against-new.json", against | {"classes": {"red": red}, "no_longer_assessed": ["red"]})
    write(folder.with_name(".forgetful.problems.json"), [{"file": "case 4/7.jpg", "message": "It is cut short."}])

    page.get_by_role("link", name="Teach a model").click()
    for words in "held-out image: 3", "could not be read", "case 4/7.jpg", '"not assessed" for red':
        expect(page.locator(".trial").get_by_text(words)).to_be_visible()
    expect(page.locator(".trial tr", has_text="red")).to_contain_text("100%25% reported as not assessed")
    button(page, "Adopt").click()
    expect(button(page, "Adopt all the same")).to_be_visible()
    button(page, "Cancel").click()
    button(page, "Discard…").click()
    assert folder.exists()
    button(page, "Discard").click()
    expect(page.locator(".trial")).to_have_count(0)
    assert not folder.exists()
    assert not (server.root / "models" / "forgetful").exists()
