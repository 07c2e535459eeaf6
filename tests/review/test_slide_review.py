"""Review of synthetic slides of 3 × 2 fields. The first field is glass."""

import base64
import csv
import io
import json
import shutil
import time
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from fastapi import Response
from fastapi.testclient import TestClient
from scans import mosaic, write_slide
from serving import made_up_slide

import coverslip
from coverslip.images.photo import read_photo
from coverslip.images.preview import from_jpeg, jpeg
from coverslip.review.guard import Guard

CELLS = [[None, ["neutrophil"] * 3, ["epithelial"] * 2], [["eosinophil"], ["neutrophil"] * 8, []]]


@pytest.fixture(scope="module")
def pixels(fields):
    return mosaic([None, *fields[:5]], 3)


@pytest.fixture(scope="module")
def scan(tmp_path_factory, pixels):
    return write_slide(tmp_path_factory.mktemp("scans") / "synthetic.tiff", pixels)


@pytest.fixture
def folder(server, tmp_path):
    yield server.root / tmp_path.name
    shutil.rmtree(server.root / tmp_path.name, ignore_errors=True)


@pytest.fixture
def slide(scan, tmp_path):
    """A copy outside the served folder."""
    return shutil.copy(scan, tmp_path / scan.name)


def get(server, folder, address):
    return server.http.get(f"/api/cases/{folder.name}/{address}")


def differs(picture, wanted):
    assert picture.shape == wanted.shape
    return np.abs(picture.astype(int) - wanted).mean()


def table(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"))))


def listed(server, folder):
    return next(row for row in server.http.get("/api/cases").json()["cases"] if row["id"] == folder.name)


def test_tiles_and_cut_outs_show_their_own_part_of_the_slide_and_nothing_beyond(server, folder, slide, pixels):
    made_up_slide(slide, "nasal", CELLS).save(folder)
    halved = pixels.reshape(768, 2, 1536, 2, 3).mean(axis=(1, 3))
    for address, wanted in {
        "tiles/0/3/1": pixels[512:1024, 1536:2048],
        "tiles/1/2/1": halved[512:, 1024:],
        "cut-outs/1100/900/1250/1000?size=160": pixels[900:1000, 1100:1250],
        "cut-outs/1024/0/2048/768?size=512": halved[:384, 512:1024],
    }.items():
        assert differs(from_jpeg(get(server, folder, f"slide/{address}").content), wanted) < 3
    assert from_jpeg(get(server, folder, "slide/tiles/3/0/0").content).shape == (192, 384, 3)
    beyond = "tiles/4/0/0", "tiles/-1/0/0", "tiles/0/6/0", "tiles/0/0/-1", f"tiles/0/{10**400}/0"
    beyond += "cut-outs/0/0/3073/9?size=9", "cut-outs/9/9/9/20?size=9", "cut-outs/0/0/900/900?size=513"
    assert {get(server, folder, f"slide/{address}").status_code for address in beyond} == {400}


def test_the_label_of_a_slide_in_the_case_s_folder_is_never_served(server, folder, pixels):
    folder.mkdir()
    with tifffile.TiffWriter(path := folder / "synthetic.svs") as file:
        file.write(pixels, tile=(256, 256), description="Aperio Image Library\n|MPP = 0.25", metadata=None)
        file.write(pixels[::8, ::8], description="Aperio Image Library\nthumbnail", metadata=None)
        for kind in "label", "macro":
            green = np.full_like(pixels, (0, 255, 0))
            file.write(green, description=f"Aperio Image Library\n{kind} 3072x1536", metadata=None)
    made_up_slide(path, "oscc", [["oscc", "normal"]]).save(folder)
    for address in "fields/1/full", "slide/overview", "slide/tiles/3/0/0":
        red, green, _ = (picture := from_jpeg(get(server, folder, address).content)).mean(axis=(0, 1))
        assert green < red + 50 and picture.shape[1] <= 1024
    assert {get(server, folder, f"{place}/label").status_code for place in ("fields/1", "slide")} == {404, 422}


def test_without_its_slide_a_case_shows_its_counts_and_reads_no_other_file(server, folder, slide, scan, pixels):
    made_up_slide(slide, "nasal", CELLS).save(folder)
    get(server, folder, "slide/tiles/0/0/0").raise_for_status()
    write_slide(slide, pixels[::-1])
    refusals = [
        get(server, folder, "slide/tiles/0/0/0"),
        get(server, folder, "slide/cut-outs/0/0/9/9?size=9"),
        server.sign(folder.name, name="A"),
        server.edit(folder.name, {"field/1": {"reviewed": True}}),
    ]
    state = server.http.get(f"/api/cases/{folder.name}").json()
    assert {refusal.json()["error"] for refusal in refusals} == {state["missing"]}
    assert "synthetic.tiff has been moved or changed" in state["missing"]
    assert (state["counts"]["neutrophil"], state["signatures"], listed(server, folder)["status"]) == (11, [], "new")
    shutil.copy(scan, folder)
    assert server.sign(folder.name, name="A").json()["status"] == "signed"


def test_a_signed_slide_keeps_its_maps_and_says_which_labels_are_the_reviewer_s(server, folder, slide, pixels):
    case, evidence = made_up_slide(slide, "oscc", [[None, "oscc", "normal"]]), jpeg(pixels[:64, :64])
    replace(case, fields=[replace(case.fields[0], maps={"evidence": evidence}), case.fields[1]]).save(folder)
    server.edit(folder.name, {"field/2": {"label": "oscc"}})
    server.sign(folder.name, name="Dr A").raise_for_status()
    signed = folder / "signed" / "1"
    assert all(base64.b64encode(p) in (signed / "report.html").read_bytes() for p in (evidence, case.scan.overview))
    assert [row["by"] for row in table(signed / "findings.csv")] == ["model", "reviewer"]
    assert not (signed / ".source").exists()


def test_only_the_tables_of_a_signed_report_say_whose_each_cell_is(server, folder, slide):
    made_up_slide(slide, "pap", [[["LSIL", "negative"], ["HSIL"]]]).save(folder)
    server.edit(folder.name, {"object/1/1": {"label": "SCC", "box": [68, 20, 108, 60]}})
    server.sign(folder.name, name="Dr A").raise_for_status()
    for file in "findings.csv", "flagged.csv":
        rows = table(folder / "signed" / "1" / file)
        assert {row["label"]: row["by"] for row in rows} == {"LSIL": "model", "SCC": "reviewer", "HSIL": "model"}
        assert list(rows[0]) == [*table(folder / file)[0], "by"]


def test_a_reviewed_field_teaches_without_the_slide_and_with_the_cells_that_reach_in(server, folder, slide, pixels):
    made_up_slide(slide, "nasal", CELLS).save(folder)
    outline = [[2028, 1000], [2078, 1000], [2078, 1040], [2028, 1040]]
    changes = {
        "object/3/1": {"label": "bacteria", "box": [980, 900, 1028, 940]},  # a twelfth of it is in field 4
        "object/5/0": {"label": "mast cell", "polygon": outline},
        "field/4": {"reviewed": True},
    }
    server.edit(folder.name, changes).raise_for_status()
    slide.unlink()
    [sample] = coverslip.read_dataset(folder).samples
    assert differs(read_photo(sample.path).pixels, pixels[768:, 1024:2048]) < 3
    assert sample.findings.names == ["neutrophil"] * 8 + ["mast cell"]
    assert sample.findings.boxes[[0, -1]].tolist() == [[20, 20, 60, 60], [1004, 232, 1024, 272]]
    assert sample.findings.outline(8)[0][0].max(axis=0).tolist() == [1024, 272]


def test_an_object_may_cross_its_field_s_edge_and_go_no_further(server, folder, slide):
    made_up_slide(slide, "nasal", CELLS).save(folder)
    moves = [{"object/1/0": {"label": "neutrophil", "box": [x, 20, x + 40, 60]}} for x in (2100, 2900)]
    assert [server.edit(folder.name, move).status_code for move in moves] == [200, 400]


def test_a_slide_may_be_larger_than_a_photograph():
    client = TestClient(Guard(Response(), 1, "token"), base_url="http://127.0.0.1:1")
    headers = {"authorization": "Bearer token", "content-length": "501000000"}
    sent = [client.put("/", params={"file": file}, headers=headers) for file in ("a.jpg", "a.SVS", "a.zip")]
    assert [answer.status_code for answer in sent] == [413, 200, 200]


def test_a_slide_in_a_folder_is_listed_and_analysed_at_the_scale_that_the_page_gives(server, folder, scan):
    def analysed(**order):
        server.http.post(f"/api/cases/{folder.name}/analysis", json={"model": "nasal", **order}).raise_for_status()
        while "stage" in ((row := listed(server, folder))["progress"] or {}):
            time.sleep(0.1)
        return row

    folder.mkdir()
    shutil.copy(scan, folder)
    assert listed(server, folder)["headline"] == "1 slide"
    assert "does not say how large its pixels are" in analysed(model="pap")["progress"]["error"]
    assert analysed(scale=1.5)["status"] == "new"
    assert json.loads((folder / "result.json").read_text())["slide"]["scale"] == 1.5
