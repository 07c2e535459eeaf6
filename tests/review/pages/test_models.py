"""Teaching a model in Chromium, on synthetic discs."""

import json
import shutil

from browsing import button
from drawn import discs_field, save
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
    page.fill("[name=minutes]", "0.1")
    button(page, "Teach").click()
    expect(page.locator(".trial")).to_contain_text("Old against new, on 2 fields of 1 held-out case.", timeout=180_000)
    assert "models/--ours" not in server.http.get("/api/cases").json()["models"]
    button(page, "Adopt").click()
    expect(page.locator(".trial")).to_have_count(0)
    against = json.loads((server.root / "models" / "--ours" / "old-against-new.json").read_text())
    assert against["split"] == "test"
    assert against["old"]["mAP50"]["value"] > 0.95
