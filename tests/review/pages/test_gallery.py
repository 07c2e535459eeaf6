"""The gallery in Chromium, on made-up cases."""

from dataclasses import replace

import numpy as np
from browsing import button, changes, counts, intercept, labels_given, open_case, press, settle
from playwright.sync_api import expect
from serving import made_up_case


def test_a_second_tab_is_told_of_a_conflict_and_shown_the_other_edit(page, server, made_up):
    name = made_up("nasal", ["epithelial"])
    open_case(page, server, name)
    server.edit(name, {"object/1/0": {"label": "bacteria", "box": [1, 1, 50, 50]}})
    press(page, "x")
    expect(page.locator("#message")).to_contain_text("another tab")
    expect(page.locator('[data-group="bacteria"] [data-key="object/1/0"]')).to_be_visible()


def test_a_key_acts_once_and_only_on_what_was_chosen_and_is_in_sight(page, server, made_up):
    name = made_up("nasal", ["epithelial"] * 4 + ["epithelial?"] + ["lymphocyte", "bacteria", "artifact"] * 48)
    open_case(page, server, name)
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
    settle(page)
    assert labels_given(server, name) == {keys[1]: "ciliated", keys[2]: None}

    page.locator(".gallery").evaluate("gallery => gallery.scrollTo(0, gallery.scrollHeight)")
    press(page, "x")
    expect(page.locator("#message")).to_contain_text("out of sight")
    press(page, "Control+a", "3")
    wanted = {keys[0]: "metaplastic", keys[1]: "ciliated", keys[2]: None, keys[3]: "metaplastic"}
    assert labels_given(server, name) == wanted
    page.locator(".tile.candidate").dblclick()
    press(page, "ArrowLeft", "m", "ArrowLeft")
    assert labels_given(server, name) == wanted


def test_a_waiting_edit_cannot_overwrite_another_tab_s_and_editing_goes_on_afterwards(page, server, made_up):
    name = made_up("nasal", ["epithelial"] * 4)
    held = []
    intercept(page, "**/edit", lambda route: route.continue_() if held else held.append(route))
    intercept(page, "**/*since=*", lambda route: route.abort())
    open_case(page, server, name)
    keys = [tile.get_attribute("data-key") for tile in page.locator(".tile").all()]
    server.edit(name, {keys[1]: {"label": "bacteria", "box": [1, 1, 50, 50]}})
    page.keyboard.type("xxx")
    page.wait_for_timeout(200)
    held[0].continue_()
    expect(page.locator("#message")).to_contain_text("The edit after it was not saved either.")
    assert labels_given(server, name) == {keys[0]: None, keys[1]: "bacteria"}
    press(page, "2")
    assert labels_given(server, name)[keys[3]] == "ciliated"


def test_a_double_click_presses_any_button_once(page, server, made_up):
    name = made_up("oscc", "normal", "oscc", "oscc", "oscc")
    open_case(page, server, name)
    page.locator('[data-key="field/2"]').click()
    button(page, "normal").dblclick()
    settle(page)
    assert list(changes(server, name)) == ["field/2"]
    press(page, "f")
    for text in "Reviewed, next", "Leave out":
        button(page, text).dblclick(delay=100)
        settle(page)
    assert changes(server, name) == {
        "field/1": {"reviewed": True},
        "field/2": {"label": "normal", "included": False, "reviewed": True},
    }


def test_a_picture_that_failed_to_load_cannot_be_given_a_class(page, server, made_up):
    name = made_up("oscc", "oscc")
    intercept(page, "**/preview", lambda route: route.abort())
    open_case(page, server, name)
    press(page, "1")
    expect(page.locator("#message")).to_contain_text("has not loaded")
    assert changes(server, name) == {}


def test_a_candidate_on_a_counted_cell_neither_takes_its_clicks_nor_counts_it_twice(page, server, tmp_path):
    case = made_up_case("nasal", ["neutrophil", "epithelial", "eosinophil?", "lymphocyte?"])
    [field] = case.fields
    boxes = np.array([[100, 100, 160, 160], [300, 300, 500, 500], [95, 95, 170, 170], [380, 380, 420, 420]], float)
    field = replace(field, objects=replace(field.objects, boxes=boxes))
    replace(case, fields=[field]).save(server.root / tmp_path.name)
    open_case(page, server, tmp_path.name)
    for key, class_key in ("object/1/2", "6"), ("object/1/3", "7"):
        page.locator(f'[data-key="{key}"]').click()
        press(page, class_key)
    found = {name: count for name, count in counts(page).items() if count}
    assert found == {"eosinophil": 1, "epithelial": 1, "lymphocyte": 1}  # the small cell on the large one is its own

    press(page, "z", "z", "f")
    page.locator('.mark[data-key="object/1/0"] polygon').click()  # which fails if another mark is in the way
    expect(page.locator(".mark.selected")).to_have_attribute("data-key", "object/1/0")


def test_undo_says_what_it_undid(page, server, made_up):
    open_case(page, server, made_up("nasal", [], ["neutrophil"]))
    press(page, "6", "z")
    expect(page.locator("#message")).to_have_text("Undone: an object in field 2 is neutrophil, as the model had it.")


def test_a_candidate_that_is_called_negative_does_not_take_the_flag_off_the_cell_under_it(page, server, tmp_path):
    case = made_up_case("pap", ["HSIL", "LSIL?"])
    [field] = case.fields
    boxes = np.array([[100, 100, 160, 160], [105, 100, 165, 160]], float)
    field = replace(field, objects=replace(field.objects, boxes=boxes))
    replace(case, fields=[field]).save(server.root / tmp_path.name)
    open_case(page, server, tmp_path.name)
    page.locator(".tile.candidate").click()
    press(page, "1")
    expect(page.locator("#message")).to_contain_text("stays HSIL")
    assert labels_given(server, tmp_path.name) == {"object/1/1": None}


def test_a_case_of_5000_photographs_makes_a_small_page_and_fetches_only_what_shows(page, server, made_up):
    name = made_up("nasal", ["epithelial"] * 14 + ["neutrophil"] * 5 + ["eosinophil"])
    case = server.http.get(f"/api/cases/{name}").json()
    case["fields"] = [case["fields"][0] | {"id": number, "name": f"{number}.jpg"} for number in range(1, 5001)]
    picture = server.http.get(f"/api/cases/{name}/fields/1/preview").content
    fetched = []
    intercept(page, f"**/api/cases/{name}", lambda route: route.fulfill(json=case))
    intercept(page, "**/fields/**", lambda route: fetched.append(route.request.url) or route.fulfill(body=picture))
    open_case(page, server, name)
    expect(page.locator("[data-group]").first).to_contain_text("eosinophil5,000")
    assert page.locator("*").count() < 1500
    press(page, "f")
    page.get_by_label("Field number").fill("4321")
    press(page, "Enter")
    expect(page.locator("#field")).to_have_text("4321.jpg")
    assert page.locator("*").count() < 1500
    assert len(fetched) < 120
