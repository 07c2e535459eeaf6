import numpy as np
import openslide
import pytest
import tifffile
from drawn import save, swapping_profile, texture, write
from scans import write_dicom, write_slide

from coverslip import CoverslipError
from coverslip.images import slide
from coverslip.images.case import files_of, open_case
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


@pytest.mark.parametrize("ending", [".dcm", "", ".1234"])
def test_a_folder_of_dicom_files_is_one_slide(tmp_path, ending):
    for file in list(write_dicom(tmp_path / "case", PIXELS, 0.5).iterdir()):
        file.rename(file.with_suffix(ending))
    opened = open_slide(open_case(tmp_path / "case").slide)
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


def write_ome(path, pixels, axes="YXS", **options):
    """A pyramid in SubIFDs. Its second level is the negative, so that a test can tell which was read."""
    stored = [level.transpose(2, 0, 1) if axes != "YXS" else level for level in (pixels, ~pixels[::4, ::4])]
    options = {"photometric": "minisblack" if axes == "CYX" else "rgb", "tile": (144, 144)} | options
    with tifffile.TiffWriter(path, ome=True) as file:
        file.write(stored[0], subifds=1, metadata={"axes": axes, "PhysicalSizeX": 0.25}, **options)
        file.write(stored[1], subfiletype=1, **options)
        file.write(texture(2, (900, 400)), photometric="rgb", tile=(144, 144))  # a macro image, with no name
    return path


@pytest.mark.parametrize(
    ("axes", "options", "tolerance"),
    [
        ("YXS", {}, 0),
        ("YXS", {"compression": "jpeg"}, 2),
        ("YXS", {"compression": 33005}, 1),
        ("YXS", {"tile": None, "rowsperstrip": 50, "compression": "zlib"}, 0),
        ("SYX", {"planarconfig": "separate", "compression": "lzw"}, 0),
        ("CYX", {"compression": "jpeg"}, 2),
    ],
)
def test_an_ome_slide_is_read_at_its_levels_with_its_pixel_size_under_any_name(tmp_path, axes, options, tolerance):
    opened = open_slide(open_case(write_ome(tmp_path / "scan.bin", PIXELS, axes, **options)).slide)
    assert (opened.width, opened.height, opened.mpp) == (1024, 768, 0.25)
    part = opened.read((300, 200, 1024, 768), (724, 568)).astype(int)
    assert np.abs(part - PIXELS[200:, 300:]).mean() <= tolerance
    assert np.abs(opened.read((0, 0, 1024, 768), (256, 192)).astype(int) - ~PIXELS[::4, ::4]).mean() <= 2 * tolerance
    assert (opened.read((-50, -50, 50, 50), (100, 100), glass=(1, 2, 3))[:50] == (1, 2, 3)).all()


def test_of_two_scans_in_one_file_neither_is_dropped_in_silence(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        for _ in range(2):
            file.write(PIXELS, photometric="rgb", tile=(256, 256))
    with pytest.raises(CoverslipError, match="2 scans"):
        open_slide(tmp_path / "a.ome.tif")


def test_a_slide_of_twelve_bits_has_one_brightness_throughout(tmp_path):
    pixels = PIXELS.copy()
    pixels[:300, :300] //= 20
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        file.write(pixels.astype(np.uint16) * 16, subifds=1, tile=(128, 128), photometric="rgb")
        file.write(pixels[::4, ::4].astype(np.uint16) * 16, subfiletype=1, tile=(128, 128), photometric="rgb")
    read = open_slide(open_case(tmp_path).slide).read((0, 0, 1024, 768), (1024, 768))
    assert np.abs(read.astype(int) - pixels).max() <= 1


def test_a_slides_colour_profile_is_applied(tmp_path):
    write_ome(tmp_path / "a.ome.tif", PIXELS, iccprofile=swapping_profile())
    tifffile.imwrite(tmp_path / "b.tif", PIXELS, tile=(256, 256), iccprofile=swapping_profile())
    for path in tmp_path.iterdir():
        read = open_slide(path).read((0, 0, 200, 200), (200, 200))
        assert np.abs(read.astype(int) - PIXELS[:200, :200, ::-1]).max() <= 1


def test_the_pictures_that_a_vms_file_lists_are_its_parts_and_no_photographs(tmp_path):
    for name in "x0.jpg", "m.jpg":
        save(PIXELS, tmp_path / name)
    listing = "NoLayers=1\nNoJpegColumns=1\nNoJpegRows=1\nImageFile=x0.jpg\nMapFile=m.jpg\n"
    write(tmp_path / "S-17.vms", "[Virtual Microscope Specimen]\n" + listing)
    assert [file.name for file in files_of(open_case(tmp_path))] == ["S-17.vms", "m.jpg", "x0.jpg"]
