import io
import time

import pytest
from camera import smear
from PIL import Image

from coverslip.images import watched_folder
from coverslip.images.watched_folder import WatchedFolder


def encoded(kind, seed=0):
    stream = io.BytesIO()
    Image.fromarray(smear((160, 120), seed)).save(stream, kind)
    return stream.getvalue()


@pytest.fixture
def after(monkeypatch):
    """What a folder gives over some seconds, which pass at once."""
    now = [time.monotonic()]
    monkeypatch.setattr(watched_folder, "monotonic", lambda: now[0])

    def arrivals(folder, seconds):
        first = list(folder.arrivals())
        now[0] += seconds
        return [(arrival.path.name, arrival.content) for arrival in [*first, *folder.arrivals()]]

    return arrivals


@pytest.mark.parametrize("kind", ["jpeg", "png", "bmp", "tiff", "webp"])
@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.95])
def test_a_half_written_file_is_waited_for(kind, share, tmp_path, after):
    folder = WatchedFolder(tmp_path)
    content = encoded(kind)
    path = tmp_path / f"a.{kind}"
    path.write_bytes(content[: int(share * len(content))])
    assert (after(folder, 10), folder.waiting) == ([], [path])
    path.write_bytes(content)
    assert (after(folder, 0.2), folder.waiting) == ([(path.name, content)], [])
    assert after(folder, 60) == []


def test_room_that_is_not_yet_filled_is_waited_for_though_it_decodes(tmp_path, after):
    folder = WatchedFolder(tmp_path)
    content = encoded("bmp")
    (tmp_path / "a.bmp").write_bytes(content[:9000].ljust(len(content), b"\0"))
    assert after(folder, 1) == []


def test_a_file_that_stays_broken_is_handed_on_in_the_end(tmp_path, after):
    folder = WatchedFolder(tmp_path)
    (tmp_path / "a.jpg").write_bytes(encoded("jpeg")[:900])
    assert [name for name, _ in after(folder, 20)] == ["a.jpg"]


def test_only_new_photographs_arrive_also_under_an_old_name_or_in_a_subfolder(tmp_path, after):
    for name in "earlier.jpg", "capture.jpg":
        (tmp_path / name).write_bytes(encoded("jpeg"))
    folder = WatchedFolder(tmp_path)
    (tmp_path / "today").mkdir()
    for seed, name in enumerate(["capture.jpg", "today/1.JPG", "today/1.JPG.xml", "2.jpg.part", "3.czi", "._1.jpg"], 1):
        (tmp_path / name).write_bytes(encoded("jpeg", seed))
    assert sorted(name for name, _ in after(folder, 1)) == ["1.JPG", "capture.jpg"]
    assert [path.name for path in folder.passed_over] == ["2.jpg.part", "3.czi"]
