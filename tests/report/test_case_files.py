import csv
import json
from dataclasses import replace

import pytest
from drawn import save, write
from pycocotools.coco import COCO
from pypdf import PdfReader
from reports import revised
from serving import made_up_case

import coverslip
from coverslip.report.case.document import documents_of
from coverslip.report.case.page import Page, room_on_page
from coverslip.report.case.pictures import Jpegs
from coverslip.report.case.tasks import report_of

NAMES = ["=SUM(A1) #1 50%.jpg", "<b>é 细胞.jpg", "<img src=x onerror=alert(1)>.jpg"]
NOTE = '#panic("x") *bold* <script>alert(1)</script>'


@pytest.fixture(scope="module")
def report(tmp_path_factory, fields, model):
    case = tmp_path_factory.mktemp("cases") / "2026-0417"
    for number, pixels in enumerate(fields):
        save(pixels, case / (NAMES[number] if number < len(NAMES) else f"field-{number}.jpg"))
    write(case / "broken.jpg", "")
    result = coverslip.analyze(case, model, info={"patient_id": "P-77", "note": NOTE})
    return result, result.save(case.parent / "report").parent


@pytest.fixture
def page(browser, report):
    tab = browser.new_page()
    troubles = []
    tab.on("pageerror", lambda error: troubles.append(error))
    tab.on("dialog", lambda dialog: troubles.append(dialog.message))
    tab.on("request", lambda request: request.url.startswith(("file:", "data:")) or troubles.append(request.url))
    tab.goto((report[1] / "report.html").as_uri())
    yield tab
    tab.close()
    assert troubles == []


def test_every_table_holds_the_counted_objects(report):
    result, folder = report
    total = sum(result.counts.values())
    with (folder / "findings.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    features = [json.loads(path.read_text())["features"] for path in (folder / "geojson").iterdir()]
    assert len(rows) == len(COCO(folder / "findings.coco.json").anns) == sum(map(len, features)) == total > 50
    assert {row["file"] for row in rows} >= {"'" + NAMES[0], NAMES[1]}
    assert json.loads((folder / "result.json").read_text()) == result.to_json()


def test_the_pdf_is_short_and_every_page_names_the_case(report):
    pages = [page.extract_text() for page in PdfReader(report[1] / "report.pdf").pages]
    assert len(pages) in (2, 3)
    assert all("2026-0417" in text and f"Page {n} of {len(pages)}" in text for n, text in enumerate(pages, 1))
    for expected in ("P-77", "Provisional grades", "not assessed", "confirmed by a clinician", '#panic("x") *bold*'):
        assert expected in pages[0]
    assert all("P-77" in text for text in pages)
    assert "broken.jpg" in "".join(pages)


def test_names_and_notes_stay_text_in_the_page(page):
    text = page.inner_text("body")
    assert all(name in text for name in [*NAMES, NOTE])
    assert text.count("confirmed by a clinician") == 1


def test_each_counted_cell_has_a_picture_that_leads_to_its_box(page, report):
    links = page.locator("#appendix .gallery a:not(.weak)")
    assert links.count() == page.locator(".box:not(.weak)").count() == sum(report[0].counts.values())
    links.first.click()
    page.wait_for_selector(".frame.zoomed .box:target")
    box, frame = page.locator(".box:target").bounding_box(), page.locator(".frame.zoomed").bounding_box()
    assert frame["x"] < box["x"] + box["width"] / 2 < frame["x"] + frame["width"]
    assert 0 < box["y"] + box["height"] / 2 < page.viewport_size["height"]


def test_a_class_can_be_hidden_and_a_field_zoomed(page, report):
    shown = page.locator(".box:visible").count()
    page.get_by_role("checkbox", name="epithelial").first.uncheck()
    assert page.locator(".box:visible").count() == shown - report[0].counts["epithelial"] < shown
    stage = page.locator(".stage").first
    width = stage.bounding_box()["width"]
    page.get_by_label("Zoom in").first.click()
    assert stage.bounding_box()["width"] == pytest.approx(2 * width, rel=0.05)


def test_the_page_fits_a_phone_and_prints_every_picture(page):
    page.set_viewport_size({"width": 360, "height": 720})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.emulate_media(media="print")
    assert page.locator(".gallery a:visible").count() == page.locator(".gallery a").count()


def test_the_page_of_five_thousand_photographs_is_bounded_and_shows_the_worst(tmp_path):
    case = made_up_case("pap", ["negative", "LSIL"], ["HSIL"])
    fields = [replace(case.fields[number == 4321], id=number, file=f"{number}.jpg") for number in range(1, 5001)]
    report = report_of(revised(case, fields=fields))
    page = Page.of(report, documents_of(report, room_on_page(report.result))[0])
    jpegs = Jpegs(report.result)
    jpegs.make(page.own_pictures)
    page.write(jpegs, tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 8e6
    assert 4321 in page.embedded and page.document.first_page[0].pictures[0].number == 4321
