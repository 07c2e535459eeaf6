import shutil
import struct

import cv2
import numpy as np
import pytest
from camera import Camera, filmed, smear, write_video
from drawn import save
from scans import mosaic

import coverslip
from coverslip.cases.stored import StoredCase
from coverslip.images import frames
from coverslip.images.photo import read_photo
from coverslip.images.preview import from_jpeg

SIZE = 384, 288
STRIP = smear((3 * 384, 288))
STOPS = [(0, 0), (384, 0), (768, 0)]


def unlabelled(case):
    return coverslip.analyze(case, None, assay="nasal")


def at_stop(pixels):
    differences = [cv2.absdiff(pixels, STRIP[:, left : left + 384]).mean() for left, _ in STOPS]
    return int(np.argmin(differences)) if min(differences) < 5 else None


@pytest.fixture(scope="module")
def film():
    return list(filmed(Camera(SIZE, noise=2), STRIP, STOPS))


@pytest.fixture(scope="module")
def video(film, tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "sweep.mp4", film)


def test_a_sweep_there_and_back_gives_the_counts_of_its_photographs(data, tmp_path):
    fields = [read_photo(path).pixels for path in sorted((data / "nasal" / "valid").glob("*.jpg"))[:2]]
    stops = [(0, 0), (400, 0), (1024, 0), (0, 0)]
    path = write_video(tmp_path / "a.mp4", filmed(Camera(noise=2), mosaic(fields, 2), stops, 10, 0.4, 0.2), 10)
    swept, apart = (coverslip.analyze(case, "nasal", keep_unfit=True) for case in (path, fields))
    assert len(swept.fields) == 3
    assert swept.summary["area_read"] == pytest.approx(2, abs=0.05)
    assert sum(swept.counts.values()) == pytest.approx(sum(apart.counts.values()), rel=0.1)


@pytest.mark.parametrize(("name", "codec"), [("é 50%d.MP4", "mp4v"), ("a.avi", "MJPG"), ("a.mkv", "XVID")])
def test_each_rest_is_a_field_and_review_shows_the_same_frame(name, codec, film, tmp_path):
    path = write_video(tmp_path / f"written{name[-4:].lower()}", film, codec=codec).rename(tmp_path / name)
    result = unlabelled(path)
    assert [field.name for field in result.fields] == [f"{name} 0:0{time}" for time in ("0.20", "1.00", "1.70")]
    stored = StoredCase.open(result.save(tmp_path / "report").parent)
    assert all(stored.photograph(field) == path for field in stored.result.fields)
    assert [at_stop(from_jpeg(stored.large_picture(field))) for field in stored.result.fields] == [0, 1, 2]


def test_each_frame_of_a_time_lapse_is_a_field(tmp_path):
    path = write_video(tmp_path / "a.avi", [STRIP[:, left : left + 384] for left, _ in STOPS], 1, "MJPG")
    assert [at_stop(from_jpeg(field.preview)) for field in unlabelled(path).fields] == [0, 1, 2]


def test_a_phone_held_upright_is_read_upright(video, tmp_path):
    unturned, turned = (struct.pack(">5i", a << 16, b << 16, 0, -b << 16, a << 16) for a, b in ((1, 0), (0, 1)))
    head, _, track = video.read_bytes().partition(b"tkhd")
    (tmp_path / "a.mov").write_bytes(head + b"tkhd" + track.replace(unturned, turned, 1))
    stored = StoredCase.open(unlabelled(tmp_path / "a.mov").save(tmp_path / "report").parent)
    field = stored.result.fields[1]
    assert (field.width, field.height) == (288, 384)
    assert at_stop(cv2.rotate(from_jpeg(stored.large_picture(field)), cv2.ROTATE_90_COUNTERCLOCKWISE)) == 1


def test_a_video_that_is_cut_short_gives_its_fields_and_says_so(film, tmp_path, run):
    whole = write_video(tmp_path / "whole.avi", film * 2, codec="MJPG").read_bytes()
    (tmp_path / "a.avi").write_bytes(whole[: len(whole) // 3])
    done = run("analyze", "a.avi", "--model", "nasal", "--keep-unfit", "--out", "report")
    assert done.returncode == 3
    assert "cut short after 0:01" in " ".join(done.stderr.split())
    assert [field.status for field in coverslip.load_result(tmp_path / "report").fields] == ["ok", "ok", "unreadable"]


def test_a_video_without_a_field_is_refused_with_its_cause(video, tmp_path, monkeypatch):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "unfinished.mp4").write_bytes(video.read_bytes()[:9000])
    shutil.copy(video, tmp_path / "other.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    write_video(tmp_path / "rushed.mp4", [STRIP[:, left : left + 384] for left in range(0, 768, 60)])
    write_video(tmp_path / "dark.mp4", [np.zeros((288, 384, 3), np.uint8)] * 10)
    causes = {"empty": "is empty", "unfinished": "not finished", "list": "not an MP4", "rushed": "never rests"}
    for name, cause in (causes | {"dark": "is dark"}).items():
        with pytest.raises(coverslip.CoverslipError, match=f"{name}.mp4: .*{cause}"):
            unlabelled(tmp_path / f"{name}.mp4")
    monkeypatch.setattr(frames, "MAX_MINUTES", 0.01)
    with pytest.raises(coverslip.CoverslipError, match="over the limit"):
        unlabelled(video)


def test_a_folder_gives_its_photographs_and_videos_but_not_the_clip_of_a_live_photograph(video, tmp_path):
    save(smear(SIZE, seed=1), tmp_path / "IMG_1.jpg")
    shutil.copy(video, tmp_path / "IMG_1.MOV")
    shutil.copy(video, tmp_path / "IMG_2.MOV")
    assert [field.file for field in unlabelled(tmp_path).fields] == ["IMG_1.jpg", *["IMG_2.MOV"] * 3]


def test_a_video_is_a_case_of_a_batch(video, tmp_path):
    coverslip.batch(video.parent, "nasal", tmp_path)
    assert len(coverslip.load_result(tmp_path / "sweep").fields) == 3
