import shutil

import pytest
from browsing import button, counts
from camera import Camera, fake_camera, filmed, smear, write_video
from playwright.sync_api import expect
from scans import mosaic

import coverslip
from coverslip.images.photo import read_photo
from coverslip.images.preview import jpeg


def open_capture(page, server, name):
    page.goto(server.address)
    page.goto(f"{server.base}/#/capture")
    page.fill("[name=accession]", name)
    page.fill("[name=patient_id]", f"<b>{name}")
    page.select_option("[name=model]", "model:nasal")
    button(page, "Open the case").click()
    expect(page.locator("h1")).to_contain_text(f"<b>{name}")


def running_counts(page):
    rows = (row.split("\t") for row in page.locator("#capture-counts tr").all_inner_texts())
    return {name: int(count) for name, count, _ in rows}


@pytest.fixture
def name(server, tmp_path):
    yield tmp_path.name
    shutil.rmtree(server.root / tmp_path.name, ignore_errors=True)  # other tests look at the list of cases


@pytest.fixture
def real(data):
    """Two fields with many cells."""
    return [read_photo(data / "nasal" / "valid" / f"field-{number}.jpg").pixels for number in ("012", "264")]


def test_the_camera_takes_each_field_once_and_the_report_has_the_running_counts(browser, server, name, real, tmp_path):
    stops = [(0, 0), (512, 0), (1024, 0), (512, 0)]
    frames = filmed(Camera(noise=2), mosaic(real, 2), stops, rate=30, rest=1.2, move=0.1)
    arguments = fake_camera(tmp_path / "camera.mjpeg", frames)
    with browser.browser_type.launch(executable_path=shutil.which("chromium"), args=arguments) as filming:
        page = filming.new_page()
        open_capture(page, server, name)
        expect(page.locator("#capture-state")).to_have_text("Paused")
        button(page, "Start taking fields").click()
        expect(page.locator("#capture-marks .mark").first).to_be_visible()
        page.reload()
        expect(page.locator(".capture-strip button").first).to_be_visible()
        button(page, "Start taking fields").click()
        page.wait_for_function(
            "() => document.querySelector('#capture-fields').textContent === '2 of 50 fields'", timeout=120_000
        )
        page.keyboard.press("p")
        expect(page.locator("#capture-state")).to_have_text("Paused")
        page.reload()
        expect(page.locator("#capture-fields")).to_have_text("2 of 50 fields")
        so_far = running_counts(page)
        button(page, "Finish and review").click()
        expect(page.locator("#status")).to_have_text("new")
        assert counts(page) == so_far
    assert sum(so_far.values()) >= 15
    assert len(coverslip.load_result(server.root / name).fields) <= 3


def test_without_a_camera_fields_come_from_its_folder_or_from_a_video(page, server, name, real, tmp_path):
    open_capture(page, server, name)
    expect(page.locator(".capture-notice")).to_contain_text("Try again")
    button(page, "Camera's folder").click()
    expect(page.locator(".capture-notice code")).to_have_text(str(server.root / "from-camera"))
    saved = server.root / "from-camera" / "IMG_1.jpg"
    saved.write_bytes(jpeg(real[0])[:9000])
    expect(page.locator("#capture-state")).to_have_text("Waiting for IMG_1.jpg to be written")
    saved.write_bytes(jpeg(real[0]))
    expect(page.locator("#capture-fields")).to_have_text("1 of 50 fields")
    expect(page.locator("#capture-marks .mark").first).to_be_visible()

    page.goto(f"{server.base}/#/lab")
    expect(page.locator(".capture")).to_have_count(0)
    saved.with_name("another patient.jpg").write_bytes(jpeg(smear((384, 288))))
    page.go_back()
    button(page, "Not this case's").click()
    expect(page.locator(".capture-notice")).to_be_empty()

    button(page, "Video").click()
    page.set_input_files("[name=video]", write_video(tmp_path / "a.avi", [real[1]] * 6, codec="MJPG"))
    expect(page.locator("#capture-fields")).to_have_text("2 of 50 fields")
    for left in 1, 0:
        button(page, "Remove this picture").click()
        expect(page.locator(".capture-strip button")).to_have_count(left)
    button(page, "Discard the case").click()
    expect(page.locator(".capture")).to_have_count(0)
    assert not (server.root / name).exists()
    assert saved.exists()
