"""The field viewer in Chromium, on made-up cases of 1024 × 768 pixels and on synthetic discs."""

from dataclasses import replace

import pytest
from browsing import add_discs, button, changes, click, counts, drag, intercept, on_screen, open_case, press, settle
from playwright.sync_api import expect
from serving import made_up_case

import coverslip
from coverslip.core.field import Reason


def shapes(server, name):
    return [value for key, value in changes(server, name).items() if key.startswith("object") and value["label"]]


def boxes(server, name):
    return [pytest.approx(shape["box"], abs=2) for shape in shapes(server, name)]


def test_a_folder_is_labelled_from_nothing_by_keyboard_and_by_pointer(page, server, tmp_path):
    add_discs(page, tmp_path, "blank", "assay:keratin", [710, 711])
    press(page, "f", "b", " ", "Shift+ArrowRight", "Shift+ArrowDown", " ")
    step = 224 / 25
    assert shapes(server, "blank")[0]["box"] == pytest.approx([112, 80, 112 + step, 80 + step], abs=0.1)
    press(page, ".", "Shift+ArrowUp", "m", "Shift+ArrowLeft", "c", "c", "c", "Shift+ArrowDown")
    assert shapes(server, "blank")[0]["box"] == pytest.approx([112 - step, 80, 112, 80 + 2 * step], abs=0.2)
    press(page, "x", "p", " ", "o", " ", "Shift+ArrowLeft", " ", "Shift+ArrowUp", " ", "Enter")
    point, outline = shapes(server, "blank")
    assert point["box"] == [112, 80, 112, 80]
    assert len(outline["polygon"]) == 3
    press(page, ",", "c", "Shift+ArrowDown", "Shift+ArrowDown", "Shift+ArrowDown")
    reshaped = shapes(server, "blank")[1]
    [old] = [corner for corner in outline["polygon"] if corner not in reshaped["polygon"]]
    [new] = [corner for corner in reshaped["polygon"] if corner not in outline["polygon"]]
    assert new == pytest.approx([old[0], old[1] + 3 * step], abs=0.1)

    press(page, "b")
    drag(page, [20, 20], [60, 50])
    press(page, "v")
    click(page, [40, 35])
    drag(page, [40, 35], [60, 60])  # from its inside, which pans
    assert boxes(server, "blank")[-1] == [20, 20, 60, 50]
    drag(page, [40, 20], [50, 30])
    drag(page, [70, 60], [90, 70])
    assert boxes(server, "blank")[-1] == [30, 30, 90, 70]
    press(page, "n", "e")
    assert [len(sample.findings) for sample in coverslip.read_dataset(server.root / "blank").samples] == [3]


def test_a_drag_that_begins_while_the_last_is_being_saved_is_kept(page, server, made_up):
    name = made_up("nasal", ["epithelial"])
    held = []
    intercept(page, "**/edit", lambda route: route.continue_() if held else held.append(route))
    open_case(page, server, name)
    press(page, "Enter")
    for corner, place in (2, [100, 120]), (0, [10, 5]):
        page.locator(f'[data-corner="{corner}"]').hover()
        page.mouse.down()
        page.mouse.move(*on_screen(page, place), steps=3)
        if corner == 0:
            held[0].continue_()
            settle(page)
        page.mouse.up()
    settle(page)
    assert boxes(server, name) == [[10, 5, 100, 120]]


def test_a_slip_of_the_hand_adds_nothing(page, server, made_up):
    name = made_up("nasal", [])
    page.set_viewport_size({"width": 1800, "height": 700})  # which leaves a margin beside the photograph
    open_case(page, server, name, field=1)
    press(page, "p")
    click(page, [200, 200], count=2)
    click(page, [201, 201])
    click(page, [-40, 300])
    for tool in "b", "o":
        press(page, tool)
        click(page, [500, 500], count=2)
        drag(page, [-60, 100], [-40, 200], [-20, 100])
    assert boxes(server, name) == [[200, 200, 200, 200]]


def test_each_drag_is_one_whole_shape_whatever_came_before_and_wherever_it_ends(page, server, made_up):
    name = made_up("nasal", [])
    open_case(page, server, name, field=1)
    press(page, "o")
    click(page, [900, 700])
    for left in 100, 400:
        drag(page, [left, 100], [left + 100, 100], [left + 100, 200], [left, 200], [left, 100])
    for corner in [700, 100], [800, 100], [800, 200], [700, 100]:
        click(page, corner)
    press(page, "b")
    click(page, [900, 700])
    drag(page, [100, 400], [150, 460])
    wanted = [[100, 100, 200, 200], [400, 100, 500, 200], [700, 100, 800, 200], [100, 400, 150, 460]]
    assert boxes(server, name) == wanted


def test_an_object_stops_at_the_edge_and_keeps_its_size(page, server, made_up):
    name = made_up("nasal", ["epithelial"])  # at 20, 20, and 40 pixels across
    open_case(page, server, name, field=1)
    press(page, ".", "m", "Shift+ArrowUp")
    drag(page, [40, 40], [5, 40])
    assert boxes(server, name) == [[0, 0, 40, 40]]
    drag(page, [20, 40], [120, 140])
    assert boxes(server, name) == [[100, 100, 140, 140]]


def test_an_object_that_is_out_of_sight_is_shown_and_not_changed(page, server, made_up):
    name = made_up("nasal", ["epithelial"])
    open_case(page, server, name)
    press(page, "Enter", "Shift+ArrowRight", "x")
    expect(page.locator("#message")).to_contain_text("out of sight")
    assert changes(server, name) == {}
    press(page, "x")
    assert changes(server, name)["object/1/0"]["label"] is None


def test_without_its_own_photograph_a_field_shows_no_marks_and_takes_no_edit(page, server, made_up):
    name = made_up("nasal", ["epithelial"], ["neutrophil"] * 2)
    held = []
    intercept(page, "**/fields/2/full", lambda route: held.append(route))
    open_case(page, server, name, field=1)
    page.keyboard.type("]n.x")
    expect(page.locator("#message")).to_contain_text("has not loaded")
    expect(page.locator(".mark")).to_have_count(0)
    is_blank = "canvas => !canvas.getContext('2d').getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data[3]"
    assert page.locator(".screen canvas").evaluate(is_blank)

    held[0].abort()
    expect(page.locator(".screen-notice")).to_contain_text("could not be loaded")
    press(page, "r")
    assert changes(server, name) == {}
    page.unroute("**/fields/2/full")
    button(page, "Try again").click()
    expect(page.locator(".mark")).to_have_count(2)
    press(page, "r")
    assert changes(server, name) == {"field/2": {"reviewed": True}}


def test_the_picture_has_the_room_follows_the_wheel_and_outlasts_a_reload(page, server, made_up):
    page.set_viewport_size({"width": 1366, "height": 768})
    open_case(page, server, made_up("nasal", ["epithelial"], ["neutrophil"]))
    press(page, "f", "]")
    page.reload()
    expect(page.locator("#field")).to_have_text("synthetic-2.jpg")
    expect(button(page, "Sign…")).to_be_in_viewport(ratio=1)
    assert on_screen(page, [0, 768])[1] - on_screen(page, [0, 0])[1] > 0.85 * 768

    under_pointer = on_screen(page, [400, 300])
    before = on_screen(page, [500, 300])[0] - under_pointer[0]
    page.mouse.move(*under_pointer)
    page.mouse.wheel(0, -350)
    page.wait_for_function(f"() => document.querySelector('.viewer').getScreenCTM().a > {before / 100 * 2}")
    assert on_screen(page, [400, 300]) == pytest.approx(under_pointer, abs=2)


def test_the_scale_bar_is_as_long_as_it_says(page, server, tmp_path):
    case = made_up_case("nasal", [], [])
    replace(case, fields=[replace(case.fields[0], mpp=0.25), case.fields[1]]).save(server.root / tmp_path.name)
    open_case(page, server, tmp_path.name, field=1)
    press(page, "+")
    bar = page.locator("#scale-bar")
    pixels = int(bar.inner_text().removesuffix(" µm")) / 0.25
    wanted = on_screen(page, [pixels, 0])[0] - on_screen(page, [0, 0])[0]
    assert bar.bounding_box()["width"] == pytest.approx(wanted, abs=1)
    press(page, "]")
    expect(bar).to_have_count(0)


def test_a_repeated_field_shows_its_findings_and_can_be_restored(page, server, tmp_path):
    case = made_up_case("pap", ["negative"], ["HSIL"])
    repeat = replace(case.fields[1], reason=Reason.REPEAT, repeat_of=1)
    replace(case, fields=[case.fields[0], repeat]).save(server.root / tmp_path.name)
    open_case(page, server, tmp_path.name)
    page.locator("#unsettled button").click()
    expect(page.locator(".mark")).to_have_text("HSIL")
    expect(page.locator("#notes")).to_contain_text("synthetic-1.jpg")
    button(page, "Bring back").click()
    settle(page)
    assert counts(page)["HSIL"] == 1


def test_two_fingers_zoom_and_draw_nothing(page, server, made_up):
    name = made_up("nasal", [])
    open_case(page, server, name, field=1)
    press(page, "b")
    scale = "svg => svg.getScreenCTM().a"
    before = page.locator(".viewer").evaluate(scale)
    session = page.context.new_cdp_session(page)
    for kind, apart in ("touchStart", 50), ("touchMove", 75), ("touchMove", 100):
        fingers = [{"x": 600 + side * apart, "y": 450 + side * apart} for side in (-1, 1)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    settle(page)
    assert page.locator(".viewer").evaluate(scale) == pytest.approx(2 * before, rel=0.02)
    assert changes(server, name) == {}


def test_an_object_whose_mark_is_hidden_cannot_be_changed(page, server, made_up):
    name = made_up("nasal", ["epithelial"])
    open_case(page, server, name, field=1)
    press(page, ".", "Shift+M", "x")
    expect(page.locator(".mark")).to_have_count(0)
    assert changes(server, name) == {}
    press(page, ".")
    expect(page.locator(".mark.selected")).to_have_count(1)
