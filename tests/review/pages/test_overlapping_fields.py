from dataclasses import replace

from browsing import click, counts, open_case, press, settle
from playwright.sync_api import expect
from serving import made_up_case

from coverslip.cases.reviewed import ReviewedCase
from coverslip.core.counting import count_once
from coverslip.core.overlap import Overlap


def overlapping_case(folder):
    """Both photographs show the same two cells. The second has them nearer its middle, and so counts them."""
    case = made_up_case("nasal", ["neutrophil", "eosinophil"], ["neutrophil", "eosinophil"])
    outline = (0, 0), (1024, 0), (1024, 768), (0, 768)
    fields = []
    for field, shift in zip(case.fields, (0, 300), strict=True):
        overlap = Overlap(mosaic=1, matrix=((1, 0, -shift), (0, 1, -shift)), outline=outline, area_alone=1)
        fields.append(replace(field, objects=field.objects.shifted(shift, shift), overlap=overlap))
    fields = count_once(fields)
    replace(case, fields=fields, summary=case.rules.summary(fields)).save(folder)


def test_a_shared_cell_counts_once_through_a_review(page, server, tmp_path):
    name = tmp_path.name
    overlapping_case(server.root / name)
    open_case(page, server, name)
    expect(page.locator(".tile")).to_have_count(2)
    press(page, "f")
    expect(page.locator(".mark.elsewhere")).to_contain_text(["counted in field 2"] * 2)
    assert (counts(page)["neutrophil"], counts(page)["eosinophil"]) == (1, 1)

    click(page, (88, 40))
    expect(page.locator(".mark.selected")).to_have_count(1)
    expect(page.locator(".mark.elsewhere")).to_have_count(0)

    server.edit(name, {"object/2/1": {"label": None, "box": [368, 320, 408, 360]}}).raise_for_status()
    case = ReviewedCase.open(server.root / name)
    assert [field.cells.names for field in case.current().fields] == [["neutrophil"], ["neutrophil"]]

    server.edit(name, {"field/2": {"included": False}}).raise_for_status()
    open_case(page, server, name, 1)
    page.reload()
    settle(page)
    expect(page.locator(".mark:not(.elsewhere):not(.candidate)")).to_have_count(1)
    assert (counts(page)["neutrophil"], counts(page)["eosinophil"]) == (1, 0)
