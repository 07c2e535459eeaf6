"""The map in review, on synthetic sections."""

from dataclasses import replace

import numpy as np
import pytest
from browsing import button, click, conclude, drag, latest_pdf, open_case, press, sign
from drawn import save
from playwright.sync_api import expect
from scans import write_slide
from tissue import section

import coverslip


def ring_area(server, name):
    return sum(field.regions.areas["ring"] for field in coverslip.load_result(server.root / name).fields)


def test_a_region_is_removed_another_drawn_and_the_signed_report_has_its_area(page, server, mapper, tmp_path):
    name = tmp_path.name
    coverslip.analyze(save(section(100, ring=(80, 66))[0], tmp_path / "a.png"), mapper).save(server.root / name)
    open_case(page, server, name)
    outline = page.locator('[data-region="ring"] .area')
    drawn = outline.get_attribute("d")
    assert drawn.count("M") >= 2  # with its hole

    button(page, "Remove").click()
    click(page, [80, 26])
    assert ring_area(server, name) < 300
    press(page, "z")
    expect(outline).to_have_attribute("d", drawn)
    drag(page, [1, 1], [191, 1], [191, 191], [1, 191])

    press(page, "d")
    drag(page, [20, 20], [120, 20], [120, 120], [20, 120])
    assert ring_area(server, name) == pytest.approx(100**2, rel=0.02)
    expect(page.locator("#map")).to_contain_text("mm²")
    shown = page.locator("#map tr").first.inner_text().split("\t")[1]

    conclude(page, "outlined")
    sign(page)
    first, *appendix = latest_pdf(page)
    assert shown in first
    assert "µm Field 1" in first  # the scale bar and caption of the map's picture
    assert "Drawn on the map: ring" in " ".join(appendix)


def test_one_click_removes_a_region_from_all_the_fields_of_a_slide_that_it_runs_through(page, server, mapper, tmp_path):
    pixels = np.pad(section(100, ring=(80, 66))[0], [(126, 66), (112, 80), (0, 0)], constant_values=244)
    result = coverslip.analyze(write_slide(tmp_path / "scan.tif", pixels, mpp=2), replace(mapper, profiles=[]))
    assert [field.regions.areas["ring"] > 1000 for field in result.fields] == [True] * 4
    result.save(server.root / tmp_path.name)
    open_case(page, server, tmp_path.name)
    press(page, "Shift+D")
    click(page, [165, 165])
    assert ring_area(server, tmp_path.name) < 300
