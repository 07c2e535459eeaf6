import itertools
import time

import cv2
import numpy as np
import pytest
from camera import Camera, filmed, smear, write_video
from serving import Server

import coverslip
from coverslip.images.preview import jpeg

STRIP = smear((3 * 384, 288))
CLOCK = itertools.count(0, 0.1)


def view(left):
    return STRIP[:, left : left + 384]


class Page:
    """What the capture page sends."""

    def __init__(self, server, name, new=True):
        self.http = server.http
        self.name = name
        if new:
            order = {"assay": "nasal", "info": {"patient_id": "P1"}}
            self.http.post("/api/captures", json={"name": name, "order": order}).raise_for_status()
        self.url = "/api/capture/" + self.http.post(f"/api/captures/{name}").raise_for_status().json()["key"]

    def send(self, method, path="", **options):
        return self.http.request(method, self.url + path, **options)

    def put(self, path, content):
        return self.send("PUT", path, content=content, headers={"content-type": "image/jpeg"})

    def rest_on(self, pixels):
        for _ in range(3):
            if self.put(f"/glance?seconds={next(CLOCK)}", jpeg(pixels)).json()["sight"] in ("new", "sharper"):
                self.put("/frame", jpeg(pixels, 95)).raise_for_status()

    def watch(self):
        self.send("POST", "/folder").raise_for_status()
        time.sleep(0.15)
        return self.send("POST", "/folder").json()

    def so_far(self):
        return self.send("GET").raise_for_status().json()

    def files(self):
        return [shot["file"] for shot in self.so_far()["shots"]]

    def finish(self):
        self.send("POST", "/finish").raise_for_status()
        while progress := self.http.get(f"/api/captures/{self.name}").json()["progress"]:
            assert "error" not in progress
            time.sleep(0.05)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(root := tmp_path_factory.mktemp("captures")) as running:
        running.root = root
        running.camera = root / "from-camera"
        yield running


@pytest.fixture
def page(server, tmp_path):
    return Page(server, tmp_path.name)


def test_a_killed_server_loses_no_field_and_takes_none_twice(tmp_path):
    with Server(tmp_path) as server:
        page = Page(server, "a")
        page.rest_on(view(0))
        page.rest_on(view(192))
        page.watch()
    (tmp_path / "from-camera" / "late.jpg").write_bytes(jpeg(view(768)))
    with Server(tmp_path) as server:
        page = Page(server, "a", new=False)
        page.rest_on(view(0))
        assert page.so_far()["area"] == pytest.approx(1.5, abs=0.02)
        assert page.watch()["missed"] == ["late.jpg"]
        assert "this case's" in page.send("POST", "/finish").json()["error"]
        page.send("POST", "/missed", json={"add": True})
        page.finish()
    result = coverslip.load_result(tmp_path / "a")
    assert [field.file for field in result.fields] == ["field-001.jpg", "field-002.jpg", "late.jpg"]
    assert (result.summary["area_read"], result.details.patient_id) == (pytest.approx(2.5, abs=0.02), "P1")


def test_fields_can_be_captured_into_an_analysed_case_whose_corrections_stay(page, server):
    page.rest_on(view(0))
    page.finish()
    server.edit(page.name, {"field/1": {"reviewed": True}}).raise_for_status()
    page = Page(server, page.name, new=False)
    page.rest_on(view(0))
    page.rest_on(view(768))
    assert page.files() == ["field-001.jpg", "field-002.jpg"]
    assert page.send("DELETE", "/shots/1").status_code == 400
    page.finish()
    assert [field.reviewed for field in coverslip.load_result(server.root / page.name).fields] == [True, False]


def test_a_sharper_frame_takes_the_place_of_a_soft_one(page, server):
    page.rest_on(cv2.GaussianBlur(view(0), (0, 0), 2))
    page.rest_on(view(0))
    [kept] = (server.root / page.name).glob("*.jpg")
    assert (page.files(), kept.read_bytes()) == ([kept.name], jpeg(view(0), 95))


def test_a_removed_field_is_gone_and_can_be_taken_again(page, server):
    page.rest_on(view(0))
    page.rest_on(view(768))
    page.send("DELETE", f"/shots/{page.so_far()['shots'][0]['number']}").raise_for_status()
    assert page.files() == [path.name for path in (server.root / page.name).glob("*.jpg")] == ["field-002.jpg"]
    page.rest_on(view(0))
    assert page.so_far()["area"] == 2


def test_the_cameras_folder_goes_only_to_the_case_that_was_opened_last(page, server):
    page.watch()
    (server.camera / "first.jpg").write_bytes(jpeg(view(0)))
    assert page.watch()["shot"]
    other = Page(server, "other patient")
    other.watch()
    (server.camera / "second.jpg").write_bytes(jpeg(view(768)))
    assert "another was opened" in page.send("POST", "/folder").json()["error"]
    other.watch()
    assert other.files() == ["second.jpg"]
    page = Page(server, page.name, new=False)
    assert (page.watch()["missed"], page.files()) == ([], ["first.jpg"])
    assert "from-camera" not in [row["id"] for row in server.http.get("/api/cases").json()["cases"]]


def test_a_case_is_not_finished_while_a_file_is_being_written(page, server):
    page.watch()
    content = jpeg(view(0))
    (server.camera / "slow.jpg").write_bytes(content[:3000])
    assert "slow.jpg is still being written" in page.send("POST", "/finish").json()["error"]
    (server.camera / "slow.jpg").write_bytes(content)
    page.finish()
    assert (server.root / page.name / "slow.jpg").read_bytes() == content


def test_a_camera_that_saves_under_one_name_gives_a_field_each_time(page, server):
    page.watch()
    for left in 0, 768, 768:
        (server.camera / "snap.jpg").write_bytes(jpeg(view(left)))
        page.watch()
    assert page.files() == ["snap.jpg", "snap (2).jpg"]


def test_a_video_adds_its_fields_and_a_broken_one_leaves_nothing(page, server, tmp_path):
    content = write_video(tmp_path / "a.mp4", filmed(Camera((384, 288)), STRIP, [(0, 0), (384, 0)])).read_bytes()
    assert "not finished" in page.put("/video?file=cut.mp4", content[:5000]).json()["error"]
    page.rest_on(view(0))
    page.put("/video?file=../a.mp4", content).raise_for_status()
    assert page.so_far()["area"] == pytest.approx(2, abs=0.02)
    assert sorted(path.name for path in (server.root / page.name).glob("[!.]*")) == ["_._a.mp4", "field-001.jpg"]


def test_what_is_no_frame_is_refused_and_a_case_without_fields_leaves_nothing(page, server):
    huge = jpeg(np.zeros((2000, 2000, 3), np.uint8))
    for content in b"text", huge, jpeg(view(0))[:2000]:
        assert page.put("/glance?seconds=1", content).status_code == 400
    assert page.put("/frame", jpeg(view(0))).status_code == 400
    page.put("/glance?seconds=1", jpeg(view(0)[:1, :1])).raise_for_status()
    assert page.put("/frame?by_hand=true", b"text").status_code == 400
    assert page.send("POST", "/finish").json() == {"kept": False}
    assert not (server.root / page.name).exists()


def test_the_cameras_folder_must_exist_and_not_hold_the_cases(tmp_path):
    for watch, cause in (tmp_path / "none", "not a folder"), (tmp_path, "holds the cases"):
        with pytest.raises(coverslip.CoverslipError, match=cause):
            coverslip.serve(tmp_path / "cases", 0, watch=watch)
