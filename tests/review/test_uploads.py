"""Files on their way to becoming a case."""

import datetime
import io
import os
import shutil
import zipfile

import numpy as np
import pytest
from drawn import discs_field, save
from PIL import Image
from scans import write_slide
from serving import Server

ORDER = {"assay": "nasal"}


def photograph(seed):
    content = io.BytesIO()
    Image.fromarray(discs_field(seed)[0]).save(content, "JPEG")
    return content.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def added(server, url, files, **case):
    name = server.http.post(url, json={"files": files, "order": ORDER} | case).raise_for_status().json()["id"]
    assert server.finished(name) is None
    return server.root / name


def test_each_file_that_is_passed_over_is_named_with_its_reason(server):
    archive = {
        "a/1.jpg": photograph(1),
        "a/same.jpg": photograph(1),
        "a/notes.txt": b"Left nostril",
        "a/empty.jpg": b"",
        "b/1.jpg": photograph(2),
        "__MACOSX/a/._1.jpg": b"x",
        "a/.DS_Store": b"x",
    }
    url = server.upload({"all.zip": zipped(archive), "no ending": photograph(3)})
    found = server.http.get(url).json()
    reasons = dict(found["passed_over"])
    assert reasons.keys() == {"all.zip/a/same.jpg", "all.zip/a/notes.txt", "all.zip/a/empty.jpg"}
    assert "as 1.jpg" in reasons["all.zip/a/same.jpg"] and "not an image" in reasons["all.zip/a/notes.txt"]
    assert found["folders"] == ["all.zip/a", "all.zip/b"]
    folder = added(server, url, 3, name="zipped")
    contents = {name: (folder / name).read_bytes() for name in ("1.jpg", "1 (2).jpg", "no ending")}
    assert sorted(contents.values()) == sorted(map(photograph, (1, 2, 3)))
    assert not list(server.root.glob(f".upload-{url[-16:]}"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: zipped({"1.jpg": photograph(1)})[:-30], "cannot be unpacked"),
        (lambda: zipped({"1.jpg": bytes(101 * 10**6)}), "would unpack to 101 MB"),
        (lambda: zipped({}), "holds no file"),
    ],
)
def test_a_bad_zip_is_refused_and_costs_no_other_file(server, content, cause):
    url = server.upload({"1.jpg": photograph(1)})
    assert cause in server.http.put(url, params={"file": "a.zip"}, content=content()).json()["error"]
    assert server.http.get(url).json()["files"] == ["1.jpg"]
    server.http.delete(url)


def test_no_name_leads_out_of_the_case_or_is_one_that_windows_keeps(server, analysed):
    names = ["../../a.jpg", "b:jpg", "b?jpg", "result.json", "CON.jpg"]
    files = {name: photograph(seed) for seed, name in enumerate(names, 10)}
    url = server.upload(files | {"z.zip": zipped({"../../../c.jpg": photograph(20), "/d.jpg": photograph(21)})})
    case = {"files": 7, "order": ORDER}
    assert server.http.post(url, json=case | {"order": {"model": str(analysed)}}).status_code == 404
    for name in "CON", "nul.txt", "Com¹":
        assert "Windows keeps" in server.http.post(url, json=case | {"name": name}).json()["error"]
    folder = added(server, url, 7, name="../up")
    assert folder.parent == server.root
    kept = {"a.jpg", "b_jpg", "b_jpg (2)", "result (2).json", "_CON.jpg", "c.jpg", "d.jpg"}
    assert kept <= {path.name for path in folder.iterdir()}


def test_a_case_is_named_after_its_details_and_never_takes_another_s_folder(server):
    today = datetime.date.today()
    details = [{"accession": "S27/4.1"}, {"accession": "S27/4.1"}, {"accession": "models"}, {"patient_id": "N-7"}]
    folders = [added(server, server.upload({"1.jpg": photograph(30)}), 1, order=ORDER | {"info": d}) for d in details]
    assert [folder.name for folder in folders] == ["S27_4.1", "S27_4.1 (2)", "models (2)", f"N-7 {today}"]
    assert "already" in server.http.post("/api/check", json={"name": "S27_4.1"}).json()["refusal"]


def test_a_slide_comes_alone_and_without_its_label(server, tmp_path):
    slides = [write_slide(tmp_path / f"{n}.svs", np.tile(discs_field(n)[0], (4, 4, 1))).read_bytes() for n in (1, 2)]
    url = server.upload({"x/a.svs": slides[0], "x/a label.jpg": photograph(1)})
    found = server.http.get(url).json()
    assert (found["files"], found["kind"], found["refusal"]) == (["a.svs"], "slide", "")
    assert found["passed_over"] == [["x/a label.jpg", "It is a slide's label or thumbnail."]]
    server.http.put(url, params={"file": "b.svs"}, content=slides[1])
    assert "2 slides" in server.http.post(url, json={"files": 1, "order": ORDER}).json()["error"]
    server.http.delete(url)


def test_an_upload_is_no_case_until_all_of_it_has_arrived(tmp_path):
    with Server(tmp_path) as first:
        url = first.upload({"a.jpg": photograph(1)})
        assert "1 of 2 files arrived" in first.http.post(url, json={"files": 2, "order": ORDER}).json()["error"]
        assert first.http.get("/api/cases").json()["cases"] == []
        [abandoned] = tmp_path.iterdir()
        os.utime(abandoned, (0, 0))
        first.upload({})
        assert not abandoned.exists()


def test_a_served_folder_that_is_itself_a_case_lists_the_cases_added_to_it(analysed, tmp_path):
    shutil.copytree(analysed, tmp_path / "a")
    save(discs_field(1)[0], tmp_path / "a" / "new" / "1.jpg")
    with Server(tmp_path / "a") as own:
        assert {row["id"] for row in own.http.get("/api/cases").json()["cases"]} == {"~", "new"}
        assert own.http.post("/api/check", json={"name": "signed"}).json()["refusal"]
        assert own.http.post("/api/cases/~/bin", json={}).status_code == 400
