"""A synthetic slide of 3 × 2 fields in Chromium. Its first field is glass."""

import numpy as np
import pytest
from browsing import (
    add_case,
    button,
    changes,
    click,
    conclude,
    counts,
    drag,
    intercept,
    latest_pdf,
    on_screen,
    open_case,
    press,
    settle,
    sign,
)
from playwright.sync_api import expect
from scans import mosaic, write_slide
from serving import made_up_slide

import coverslip

CELLS = [[None, ["neutrophil"] * 3, ["epithelial"] * 2], [["eosinophil"], ["neutrophil"] * 8, []]]
_COLOUR = """(canvas, [x, y]) => {
  const { left, top } = canvas.getBoundingClientRect();
  return [...canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data].slice(0, 3);
}"""


@pytest.fixture(scope="module")
def pixels(fields):
    return mosaic([None, *fields[:5]], 3)


@pytest.fixture(scope="module")
def scan(tmp_path_factory, pixels):
    return write_slide(tmp_path_factory.mktemp("scans") / "synthetic.tiff", pixels)


@pytest.fixture
def name(server, scan, tmp_path):
    made_up_slide(scan, "nasal", CELLS).save(server.root / tmp_path.name)
    return tmp_path.name


def shown_at(page, place):
    return np.array(page.locator(".screen canvas").evaluate(_COLOUR, on_screen(page, place)))


def test_a_slide_is_corrected_from_its_heat_map_down_to_a_cell_and_signed(page, server, name, pixels):
    open_case(page, server, name)
    press(page, "f")
    hottest = [1500, 1200]
    shaded = shown_at(page, hottest)
    press(page, "Shift+H")
    assert shaded.sum() < shown_at(page, hottest).sum() - 100
    assert page.locator(".mark").count() == 0

    press(page, "p")
    click(page, [500, 400])
    expect(page.locator("#message")).to_contain_text("bare glass")
    press(page, "v")
    click(page, hottest, count=2)
    press(page, "-", "6", "b")
    for corner in [1980, 1100], [2200, 1300]:  # it starts in field 4, and its centre is in field 5
        click(page, corner)
    press(page, ".", "6", "m", "Shift+ArrowDown", ".", "x", *"+" * 5)
    assert page.locator(".mark").count() < 5
    y, x = np.unravel_index(pixels[790:850, 1060:1160].sum(axis=2).argmin(), (60, 100)) + np.array([790, 1060])
    assert np.abs(shown_at(page, [x + 0.5, y + 0.5]) - pixels[y, x]).max() < 20

    press(page, "Escape", "Enter", "n")
    page.get_by_label("Field number").fill("2")
    press(page, "Enter", "e")
    stored = changes(server, name)
    assert {key: value.get("label", value) for key, value in stored.items()} == {
        "object/5/0": "eosinophil",
        "object/4/0": "eosinophil",
        "object/4/1": None,
        "field/4": {"reviewed": True},
        "field/2": {"included": False},
    }
    assert stored["object/4/0"]["box"][1] > 800
    assert [counts(page)[label] for label in ("epithelial", "neutrophil", "eosinophil")] == [0, 9, 3]
    conclude(page, "mixed")
    sign(page)
    assert "Dr <i>Signer" in latest_pdf(page)[0]


def test_work_on_a_border_cell_leaves_the_keys_on_the_field_that_is_being_reviewed(page, server, name):
    open_case(page, server, name, field=3)  # its right neighbour has a cell at 1044, 788
    press(page, "-")
    click(page, [1064, 808])
    press(page, "6", "+", "+", "+", "-", "-", "-")
    click(page, [1100, 1000])
    press(page, "b")
    drag(page, [1010, 900], [1090, 960])
    press(page, "e", "n")
    assert {key: value for key, value in changes(server, name).items() if key.startswith("field")} == {
        "field/3": {"included": False, "reviewed": True}
    }
    assert set(changes(server, name)) == {"object/4/0", "object/4/8", "field/3"}


def test_a_field_whose_tiles_failed_cannot_be_marked_as_reviewed(page, server, name):
    intercept(page, "**/tiles/**", lambda route: route.abort())
    open_case(page, server, name, field=4)
    press(page, "n")
    expect(page.locator("#message")).to_contain_text("has not loaded")
    assert changes(server, name) == {}


def test_an_uploaded_slide_is_labelled_field_by_field_but_never_unseen(page, server, fields, tmp_path):
    name = tmp_path.name
    scan = write_slide(tmp_path / "new.tiff", mosaic([None, *fields[5:10]], 3))  # in no other case
    add_case(page, name, "model:oscc", scan)
    page.fill("[name=scale]", "3")
    button(page, "Analyse").click()
    page.get_by_role("link", name=name).click()
    expect(page.locator("#status")).to_have_text("new")
    press(page, "f", "2")
    expect(page.locator("#message")).to_contain_text("too small")
    press(page, "2")
    assert changes(server, name) == {"field/1": {"label": "oscc", "included": True, "reviewed": True}}
    press(page, *"+++", *["Shift+ArrowLeft"] * 9, "1")  # on to the glass
    expect(page.locator("#message")).to_contain_text("out of sight")
    assert server.state(name)["revision"] == 1

    (server.root / name / scan.name).unlink()
    page.reload()
    expect(page.locator("#missing")).to_contain_text("has been moved or changed")


def test_the_gallery_reads_only_the_cut_outs_in_view(page, server, scan, tmp_path):
    names = coverslip.load_assay("nasal").class_names
    made_up_slide(scan, "nasal", [[list(names[:6]) * 48]]).save(server.root / tmp_path.name)
    read = []
    page.on("request", lambda request: "cut-outs" in request.url and read.append(request.url))
    open_case(page, server, tmp_path.name)
    assert page.locator(".tile").count() == 288
    assert 0 < len(read) < 100
    page.locator(".tile").last.scroll_into_view_if_needed()
    settle(page)
    page.wait_for_function("() => [...document.querySelectorAll('.tile img')].at(-1).naturalWidth")
