"""Mending a case in Chromium, on synthetic discs."""

from browsing import add_discs, button, conclude, drop, latest_pdf, open_case, sign
from drawn import discs_field, save
from playwright.sync_api import expect

import coverslip
from coverslip.cases.incoming import place_for


def apply(page, action):
    """Until the case has been analysed again, and is open."""
    with page.expect_response(lambda response: response.url.endswith("/related")):
        button(page, action).click()
    expect(page.locator("dialog")).to_have_count(0)


def test_a_signed_case_is_mended_amended_withdrawn_and_restored(page, server, tmp_path):
    add_discs(page, tmp_path, "M-1", "model:nasal", [760, 761])
    server.edit("M-1", {"object/1/900": {"label": "mast cell", "box": [1, 1, 9, 9]}}).raise_for_status()
    server.sign("M-1").raise_for_status()
    page.reload()

    button(page, "Edit details…").click()
    page.get_by_label("Accession number").fill("M-2")
    button(page, "Save").click()
    expect(page.locator("h1")).to_contain_text("M-2")

    button(page, "Photographs…").click()
    page.get_by_label("761.png").check()
    drop(page, tmp_path / "760.png", save(discs_field(762)[0], tmp_path / "762.png"))
    expect(page.locator("#passed-over")).to_contain_text("760.png: It is here already")
    apply(page, "Apply")
    button(page, "Analyse again…").click()
    expect(page.locator("[name=model]")).to_have_value("model:nasal")
    page.select_option("[name=model]", "model:pap")
    button(page, "Analyse").click()
    expect(page.get_by_label("Give up my other corrections")).to_be_focused()
    page.select_option("[name=model]", "model:nasal")
    page.get_by_label("Scale").fill("1.1")
    apply(page, "Analyse")
    expect(page.locator("#status")).to_have_text("edited after signing")
    result = coverslip.load_result(server.root / "M-1")
    assert [(field.file, field.objects.by_reviewer.sum()) for field in result.fields] == [
        ("760.png", 1),
        ("762.png", 0),
    ]
    conclude(page, "inadequate")
    page.get_by_label("Birth date").fill("2999-03-04")
    button(page, "Sign").click()
    expect(page.locator("footer .error")).to_contain_text("cannot be 2999-03-04")
    page.get_by_label("Birth date").fill("1999-03-04")
    sign(page)
    pages = latest_pdf(page)
    assert "“1999-03-04” was added" in pages[0]
    report = " ".join(pages)
    assert all(words in report for words in ("supersedes version 1", "“762.png” was added", "“1.1” was added"))

    button(page, "Move to the bin…").click()
    page.get_by_label("Your name").fill("Dr B")
    page.get_by_label("Reason").fill("Wrong patient")
    button(page, "Move to the bin").click()
    page.get_by_role("link", name="Bin").click()
    assert not (server.root / "M-1").exists()
    page.locator("#bin tr", has_text="Dr B: Wrong patient").get_by_text("Restore").click()
    expect(page.locator("#message")).to_contain_text("among the cases again")
    assert server.state("M-1")["status"] == "signed"


def test_photographs_that_were_left_waiting_are_offered_and_a_patient_s_cases_are_linked(page, server, tmp_path):
    for name, seed in ("W-1", 770), ("W-2", 771):
        folder = save(discs_field(seed)[0], server.root / name / "1.png").parent
        coverslip.analyze(folder, None, assay="nasal", info={"patient_id": "W"}).save(folder)
    save(discs_field(772)[0], place_for(folder, "2.png"))
    open_case(page, server, "W-1")
    page.locator("#other-cases").get_by_role("link", name="W-2").click()
    expect(page.locator("#notices")).to_contain_text("Not added yet: 1 photograph")
    apply(page, "Add now")
    assert [field.file for field in coverslip.load_result(folder).fields] == ["1.png", "2.png"]
