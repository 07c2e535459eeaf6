import numpy as np
import openslide
import pytest
from drawn import save, texture, write
from scans import write_dicom, write_slide

from coverslip import CoverslipError
from coverslip.images import slide
from coverslip.images.case import open_case
from coverslip.images.slide import open_slide

PIXELS = texture(1, (1024, 768))


def test_a_part_is_read_exactly_and_a_reduced_one_in_pieces(tmp_path, monkeypatch):
    opened = open_slide(write_slide(tmp_path / "a.tiff", PIXELS, mpp=0.25))
    assert (opened.width, opened.height, opened.mpp) == (1024, 768, pytest.approx(0.25))
    assert np.array_equal(opened.read((300, 200, 700, 500), (400, 300)), PIXELS[200:500, 300:700])
    monkeypatch.setattr(slide, "_MOST_AT_ONCE", 50_000)
    halved = PIXELS.reshape(384, 2, 512, 2, 3).mean(axis=(1, 3))
    assert np.abs(opened.read((0, 0, 1024, 768), (512, 384)) - halved).max() <= 1


def test_a_printers_resolution_is_no_pixel_size(tmp_path):
    assert open_slide(write_slide(tmp_path / "a.tiff", PIXELS, mpp=25400 / 72)).mpp is None


def test_coordinates_count_from_the_scanned_area_as_in_qupath(tmp_path, monkeypatch):
    bounds = {"x": 256, "y": 100, "width": 500, "height": 400}
    monkeypatch.setattr(openslide.OpenSlide, "properties", {f"openslide.bounds-{k}": str(v) for k, v in bounds.items()})
    opened = open_slide(write_slide(tmp_path / "a.tiff", PIXELS))
    assert (opened.width, opened.height) == (500, 400)
    assert np.array_equal(opened.read((10, 20, 110, 120), (100, 100)), PIXELS[120:220, 266:366])


def test_a_folder_of_dicom_files_is_one_slide(tmp_path):
    opened = open_slide(open_case(write_dicom(tmp_path / "case", PIXELS, 0.5)).slide)
    assert (opened.width, opened.mpp) == (1024, 0.5)
    assert np.array_equal(opened.read((0, 0, 1024, 768), (1024, 768)), PIXELS)


def test_a_slides_label_is_no_photograph_and_two_slides_are_no_case(tmp_path):
    for name in "S-17.mrxs", "S-17/Data0000.dat":
        write(tmp_path / name, "")
    for name in "S-17_label.jpg", "Macro.png", "S-17.jpg":
        save(PIXELS, tmp_path / name)
    assert open_case(tmp_path).slide == tmp_path / "S-17.mrxs"
    write(tmp_path / "S-18.svs", "")
    with pytest.raises(CoverslipError, match="2 slides"):
        open_case(tmp_path)


@pytest.mark.parametrize("share", [0.6, 0.97])
def test_a_slide_that_is_cut_short_is_not_taken_for_a_photograph(tmp_path, share):
    path = write_slide(tmp_path / "a.tiff", PIXELS)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert open_case(path).slide == path


def test_a_pyramid_of_16_bits_is_a_photograph(tmp_path):
    assert not open_case(write_slide(tmp_path / "a.tiff", PIXELS.astype(np.uint16) * 16)).slide


def test_small_pyramids_in_one_folder_are_photographs(tmp_path):
    for name in "a.tif", "b.tif":
        write_slide(tmp_path / name, PIXELS)
    assert len(open_case(tmp_path).photographs) == 2


def test_a_real_aperio_scan_gives_its_size_and_pixel_size(data):
    opened = open_slide(next((data / "slides").glob("*.svs")))
    assert (opened.width, opened.height, round(opened.mpp, 3)) == (2220, 2967, 0.499)
