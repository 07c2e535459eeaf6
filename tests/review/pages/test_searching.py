"""Looking for what the model cannot see, in Chromium: the pass through the fields, and cells that look alike."""

from dataclasses import replace

import numpy as np
from browsing import button, changes, counts, drag, intercept, labels_given, open_case, press
from playwright.sync_api import expect
from serving import made_up_case

import coverslip
from coverslip.core.field import Reason

_VIEW = "svg => { const { x, y, width, height } = svg.viewBox.baseVal; return [x, y, x + width, y + height]; }"


def with_looks(server, name, assay, *fields):
    """Saves a made-up case. A cell is its class and a letter, and cells of one letter have close embeddings."""
    case = made_up_case(assay, *([label for label, _ in cells] for cells in fields))
    rng = np.random.default_rng(0)
    looks = {letter: rng.normal(size=64) for letter in "abcd"}

    def embedded(field, cells):
        embeddings = np.array([looks[letter] + rng.normal(0, 0.05, 64) for _, letter in cells])
        return replace(field, objects=field.objects.with_data(embeddings=embeddings))

    replace(case, fields=list(map(embedded, case.fields, fields))).save(server.root / name)
    return name


def with_mast_cells(server, name):
    """The model took three for lymphocytes and one for a neutrophil. They are the cells with the look "a"."""
    others = [("lymphocyte", "b"), ("neutrophil", "c"), ("epithelial", "d")] * 2
    first = [("lymphocyte", "a"), *others]
    second = [("lymphocyte", "a"), ("lymphocyte", "a"), ("neutrophil", "a"), *others]
    return with_looks(server, name, "nasal", first, second)


def keys_in(tiles):
    return [tile.get_attribute("data-key") for tile in tiles.all()]


def seen_fields(server, name):
    return {key for key in server.http.get(f"/api/cases/{name}").json()["seen"] if key.startswith("field")}


def test_space_passes_through_every_field_that_counts_and_changes_nothing(page, server, made_up):
    name = made_up("nasal", [], [], [], [], unfit={3: Reason.BLURRED})
    open_case(page, server, name, field=2)
    visited = []
    for _ in range(2):
        press(page, " ")
        visited.append(page.locator("#field").inner_text())
    assert visited == ["synthetic-4.jpg", "synthetic-1.jpg"]  # and last the one that she began after
    press(page, " ", " ", " ")
    expect(page.locator("#message")).to_contain_text("You have seen every field that counts.")
    expect(page.locator("#search")).to_contain_text("3 of 3 seen")
    press(page, "Shift+ ", "s")
    expect(page.locator("dialog")).to_be_visible()
    expect(page.locator("#field")).to_have_text("synthetic-2.jpg")
    assert seen_fields(server, name) == {"field/1", "field/2", "field/4"}
    assert changes(server, name) == {}


def test_a_pass_at_a_closer_zoom_leaves_no_part_of_a_field_out(page, server, made_up):
    open_case(page, server, made_up("nasal", [], []), field=1)
    press(page, "+", "+", " ")
    shown = np.zeros((768, 1024), bool)
    widths = []
    while page.locator("#field").inner_text() == "synthetic-1.jpg" and len(widths) < 12:
        left, top, right, bottom = (max(0, round(edge)) for edge in page.locator(".viewer").evaluate(_VIEW))
        shown[top:bottom, left:right] = True
        widths.append(right - left)
        press(page, " ")
    assert shown.all()
    assert 4 < len(widths) < 12
    assert max(widths) < 512
    expect(page.locator("#search")).to_contain_text(f"part 1 of {len(widths)} · 1 of 2 seen")


def test_a_pass_waits_for_the_picture_and_goes_on_after_a_cell_was_drawn(page, server, made_up):
    name = made_up("nasal", [], [], [])
    held = []
    intercept(page, "**/fields/2/full", lambda route: held.append(route))
    open_case(page, server, name, field=1)
    press(page, "8", "b")
    drag(page, [100, 100], [160, 160])
    page.keyboard.type("   ")
    expect(page.locator("#search")).to_contain_text("1 of 3 seen")
    expect(page.locator("#field")).to_have_text("synthetic-2.jpg")
    held[0].continue_()
    press(page, " ")
    expect(page.locator("#field")).to_have_text("synthetic-3.jpg")
    assert labels_given(server, name) == {"object/1/0": "mast cell"}


def test_more_like_this_lists_the_cells_of_every_class_by_likeness(page, server, tmp_path):
    name = with_mast_cells(server, tmp_path.name)
    open_case(page, server, name)
    page.locator('[data-key="object/1/0"]').click()
    press(page, "/")
    tiles = page.locator('[data-group="Most alike first"] .tile')
    expect(tiles).to_have_count(15)
    order = keys_in(tiles)
    assert set(order[:3]) == {"object/2/0", "object/2/1", "object/2/2"}

    press(page, "Control+a")
    expect(page.locator("#message")).to_contain_text("several classes")
    press(page, *["Shift+ArrowRight"] * 3, "8")
    assert counts(page)["mast cell"] == 4
    assert keys_in(tiles) == order
    press(page, "Enter", "g")
    expect(tiles).to_have_count(15)
    press(page, "Escape")
    expect(page.locator('[data-group="mast cell"] .tile')).to_have_count(4)


def test_a_cell_that_the_reviewer_drew_is_compared_by_the_model_itself(page, server, case, tmp_path):
    """She draws over a cell that the model had marked, so that one must come first."""
    name = tmp_path.name
    result = coverslip.analyze(case, "nasal", keep_unfit=True)
    result.save(server.root / name)
    field = result.fields[1]
    cell = field.objects[field.objects.counted][-1:]
    server.edit(name, {f"object/{field.id}/999": {"label": "mast cell", "box": cell.boxes[0].tolist()}})
    open_case(page, server, name, field=field.id)
    press(page, ",")
    button(page, "More like this").click()
    first = page.locator('[data-group="Most alike first"] .tile').first
    expect(first).to_have_attribute("data-key", f"object/{field.id}/{cell.ids[0]}")


def test_the_look_alikes_of_a_corrected_cell_are_accepted_with_one_key(page, server, tmp_path):
    name = with_mast_cells(server, tmp_path.name)
    open_case(page, server, name, field=1)
    offer = page.locator("#look-alikes")
    press(page, ".", "8")
    expect(offer).to_contain_text("Also mast cell?")
    first, second = keys_in(offer.locator(".tile"))
    assert {first, second} == {"object/2/0", "object/2/1"}
    assert counts(page)["mast cell"] == 1
    press(page, "u", "y", "y")
    assert labels_given(server, name) == {"object/1/0": "mast cell", second: "mast cell"}
    expect(offer).to_be_hidden()

    press(page, "z", "z", "8")
    expect(offer).to_be_visible()
    press(page, "Shift+Y")
    expect(page.locator("#message")).to_have_text("2 look-alikes now count as mast cell.")
    assert counts(page)["mast cell"] == 3

    press(page, "z", "z", "g")
    page.locator('[data-key="object/1/0"]').click()
    press(page, "x")
    expect(offer).to_contain_text("Reject these too?")
    press(page, "z", "y")  # the offer went with the correction that it followed from
    expect(offer).to_be_hidden()
    assert changes(server, name) == {}


def test_no_offer_takes_a_flag_off_a_cell(page, server, tmp_path):
    cells = [("HSIL", "a"), ("HSIL", "a"), ("negative", "b"), ("negative", "b"), ("negative", "c")]
    name = with_looks(server, tmp_path.name, "pap", cells)
    asked = []
    page.on("request", lambda request: "/similar?" in request.url and asked.append(request.url))
    open_case(page, server, name, field=1)
    press(page, ".", "1", "y", ".", ".", "3")
    expect(page.locator("#look-alikes")).to_contain_text("Also LSIL?")
    press(page, "y")
    assert len(asked) == 1
    assert labels_given(server, name) == {"object/1/0": "negative", "object/1/2": "LSIL", "object/1/3": "LSIL"}


def test_a_case_without_embeddings_says_that_it_cannot_compare_cells(page, server, made_up):
    open_case(page, server, made_up("nasal", ["epithelial"] * 2))
    expect(button(page, "More like this")).to_have_count(0)
    press(page, "/")
    expect(page.locator("#message")).to_contain_text("does not tell which cells look alike")
