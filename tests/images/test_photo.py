import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from drawn import exif, save, swapping_profile, texture, write
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from coverslip.core.errors import UnreadableError
from coverslip.core.findings import Findings
from coverslip.images.orientation import ORIENTATIONS, as_stored, turn_pixels, turn_points
from coverslip.images.photo import is_image, read_header, read_headers, read_photo

PIXELS = texture()


def difference(path, expected=PIXELS):
    return np.abs(read_photo(path).pixels.astype(int) - expected).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "TIFF", "WEBP"])
@pytest.mark.parametrize("name", ["a.JPG", "a.tiff", "no-extension"])
def test_a_photograph_is_read_by_its_content(tmp_path, kind, name):
    Image.fromarray(PIXELS).save(tmp_path / name, kind, **({"quality": 98} if kind in ("JPEG", "WEBP") else {}))
    assert is_image(tmp_path / name)
    assert difference(tmp_path / name) < 4


@pytest.mark.parametrize("orientation", [1, 6])
def test_heic_is_read_upright(tmp_path, orientation):
    import pillow_heif

    stored = pillow_heif.from_bytes("RGB", (200, 150), PIXELS.tobytes())
    stored.save(tmp_path / "a.heic", quality=95, exif=exif(orientation).tobytes())
    assert difference(tmp_path / "a.heic", np.rot90(PIXELS, -1) if orientation == 6 else PIXELS) < 4


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_exif_rotation_is_applied_as_pillow_applies_it(tmp_path, orientation, suffix):
    upright = np.asarray(ImageOps.exif_transpose(Image.open(save(PIXELS, tmp_path / "b.png", exif=exif(orientation)))))
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(PIXELS).save(path, exif=exif(orientation), **({} if suffix == "tif" else {"quality": 98}))
    assert (read_photo(path).height, read_photo(path).width) == upright.shape[:2]
    assert difference(path, upright) < 4


@given(st.sampled_from(ORIENTATIONS), st.integers(0, 6), st.integers(0, 4))
def test_a_point_turns_with_its_pixel(orientation, x, y):
    stored = np.zeros((5, 7))
    stored[y, x] = 1
    upright = turn_pixels(stored, orientation)
    [[new_x, new_y]] = turn_points(np.array([[x + 0.5, y + 0.5]]), orientation, *upright.shape[::-1])
    assert upright[int(new_y), int(new_x)] == 1
    found = Findings.labelled(["cell"], [new_x - 0.5, new_y - 0.5, new_x + 0.5, new_y + 0.5], [0])
    assert as_stored(found, orientation, *upright.shape[::-1]).boxes.tolist() == [[x, y, x + 1, y + 1]]


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        ("P", "png"),
        ("P", "tif"),
        ("CMYK", "jpg"),
        ("CMYK", "tif"),
        ("L", "png"),
        ("L", "tif"),
        ("RGBA", "tif"),
        ("YCbCr", "tif"),
    ],
)
def test_every_colour_mode_becomes_rgb(tmp_path, mode, suffix):
    image = Image.fromarray(PIXELS).convert(mode)
    image.save(tmp_path / f"a.{suffix}")
    assert difference(tmp_path / f"a.{suffix}", np.asarray(image.convert("RGB"))) < 3


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_transparent_parts_become_white(tmp_path, suffix):
    pixels = np.dstack([PIXELS, np.full(PIXELS.shape[:2], 255, np.uint8)])
    pixels[:40] = 0
    Image.fromarray(pixels).save(tmp_path / f"a.{suffix}")
    read = read_photo(tmp_path / f"a.{suffix}").pixels
    assert (read[:40] == 255).all() and (read[40:] == PIXELS[40:]).all()


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("grey", [False, True])
def test_deep_images_equal_their_8_bit_copy(tmp_path, suffix, bits, grey):
    expected = PIXELS[..., :1] if grey else PIXELS
    deep = np.rint(expected / 255 * (2**bits - 1)).astype(np.uint16)
    deep[4, 4] = 65535  # a hot pixel
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), deep[..., ::-1])
    assert difference(tmp_path / f"a.{suffix}", expected) < 0.02


@pytest.mark.parametrize(
    "options", [{"photometric": "rgb", "planarconfig": "separate"}, {"imagej": True, "metadata": {"axes": "CYX"}}]
)
def test_a_tiff_with_its_channels_apart_is_one_colour_photograph(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", np.moveaxis(PIXELS.astype(np.uint16) * 257, 2, 0), **options)
    assert len(read_headers(tmp_path / "a.tif")) == 1
    assert difference(tmp_path / "a.tif") == 0


def test_a_tiff_thumbnail_is_ignored_even_when_it_comes_first(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(PIXELS[::5, ::5])
        file.write(PIXELS)
    assert len(read_headers(tmp_path / "a.tif")) == 1
    assert difference(tmp_path / "a.tif") == 0


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "bmp", "webp"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_a_truncated_file_is_unreadable(tmp_path, suffix, kept):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(PIXELS).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(UnreadableError):
        read_photo(path)


@pytest.mark.parametrize(("side", "refused"), [(14_000, False), (15_000, True), (90_000, True)])
def test_over_200_megapixels_is_refused_from_the_header(tmp_path, side, refused):
    content = save(PIXELS, tmp_path / "a.png").read_bytes()
    chunk = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    (tmp_path / "a.png").write_bytes(content[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + content[33:])
    if refused:
        with pytest.raises(UnreadableError, match="200 megapixels"):
            read_headers(tmp_path / "a.png")
    else:
        assert read_headers(tmp_path / "a.png")[0].width == side


def test_a_colour_focus_stack_from_imagej_has_one_photograph_per_plane(tmp_path):
    planes = np.stack([texture(1), PIXELS]).transpose(0, 3, 1, 2)
    tifffile.imwrite(tmp_path / "a.tif", planes, imagej=True, metadata={"axes": "ZCYX"})
    _, second = read_headers(tmp_path / "a.tif")
    assert (read_photo(tmp_path / "a.tif", second).pixels == PIXELS).all()


def test_deep_images_never_come_out_black(tmp_path):
    marked = PIXELS.astype(np.uint16) * 16
    marked[-8:, :60] = 65535  # a scale bar
    for pixels in marked, (PIXELS / 240).astype(np.float32):
        tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="rgb")
        assert difference(tmp_path / "a.tif") < 6


@pytest.mark.parametrize(
    ("dtype", "gain", "offset"), [(np.uint16, 16, 32768), (np.int16, 16, -32768), (np.uint16, 257, 0)]
)
def test_an_offset_is_taken_off_twelve_bits_but_not_off_a_pale_image_of_sixteen(tmp_path, dtype, gain, offset):
    pale = PIXELS // 2 + 128
    tifffile.imwrite(tmp_path / "a.tif", (pale.astype(int) * gain + offset).astype(dtype), photometric="rgb")
    assert difference(tmp_path / "a.tif", pale) == 0


def test_a_fourth_sample_that_is_not_alpha_changes_nothing(tmp_path):
    samples = np.dstack([PIXELS, texture(1)[..., 0]])
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="rgb", extrasamples=["unspecified"])
    assert difference(tmp_path / "a.tif") == 0


@pytest.mark.parametrize(
    ("order", "channels"),
    [
        ([0, 1, 2], {}),
        ([2, 1, 0], {"Name": ["Blue", "Green", "Red"]}),
        ([1, 1, 2, 0], {"Name": ["Phase", "TL-G", "TL-B", "TL-R"]}),
        ([1, 2, 0], {"Color": [0x00FF00FF, 0x0000FFFF, -0x00FFFF01]}),
    ],
)
def test_ome_channels_go_by_their_names_and_a_thumbnail_is_ignored(tmp_path, order, channels):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        metadata = {"axes": "CYX", "Channel": channels} if channels else {"axes": "CYX"}
        file.write(PIXELS.transpose(2, 0, 1)[order], photometric="minisblack", metadata=metadata)
        file.write(PIXELS[::8, ::8], photometric="rgb")
    assert len(read_headers(tmp_path / "a.ome.tif")) == 1
    assert difference(tmp_path / "a.ome.tif") == 0


@pytest.mark.parametrize("axes", ["ZCYX", "CZYX"])
def test_every_plane_and_second_field_of_an_ome_file_is_read_but_not_its_label(tmp_path, axes):
    path = tmp_path / "a.ome.tif"
    planes = np.stack([texture(1), texture(2)]).transpose(["ZYXC".index(axis) for axis in axes])
    sizes = {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm", "PhysicalSizeZ": 1}
    with tifffile.TiffWriter(path) as file:
        file.write(planes, photometric="minisblack", metadata={"axes": axes} | sizes)
        file.write(texture(3), photometric="rgb", metadata={"Name": "label image"})
        file.write(PIXELS, photometric="rgb")
    headers = read_headers(path)
    assert [(header.stack, header.mpp) for header in headers] == [(0, 0.25), (0, 0.25), (None, None)]
    assert read_header(path, headers[-1].page + 1) == headers[-1]
    assert np.array_equal([read_photo(path, header).pixels for header in headers], [texture(1), texture(2), PIXELS])


@pytest.mark.parametrize(("axis", "count"), [("Z", 2), ("C", 3)])
def test_an_ome_file_of_a_set_gives_only_its_own_plane_or_says_that_colours_are_missing(tmp_path, axis, count):
    samples = 3 if axis == "Z" else 1
    sizes = f'SizeX="200" SizeY="150" SizeC="3" SizeZ="{count if axis == "Z" else 1}" SizeT="1"'
    parts = "".join(
        f'<TiffData First{axis}="{n}" PlaneCount="1"><UUID FileName="{n}.ome.tif">urn:uuid:{n}</UUID></TiffData>'
        for n in range(count)
    )
    pixels = (
        f'<Pixels DimensionOrder="XYCZT" Type="uint8" {sizes}><Channel SamplesPerPixel="{samples}"/>{parts}</Pixels>'
    )
    for n in range(count):
        xml = f'<?xml version="1.0"?><OME UUID="urn:uuid:{n}"><Image>{pixels}</Image></OME>'
        tifffile.imwrite(tmp_path / f"{n}.ome.tif", texture(n)[..., :samples].squeeze(), description=xml, metadata=None)
    if axis == "Z":
        assert len(read_headers(tmp_path / "1.ome.tif")) == 1
        assert difference(tmp_path / "1.ome.tif", texture(1)) == 0
    else:
        with pytest.raises(UnreadableError, match="other files"):
            read_headers(tmp_path / "1.ome.tif")


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg"])
def test_a_colour_profile_is_applied_unless_it_is_broken(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for profile, expected in (swapping_profile(), PIXELS[..., ::-1]), (srgb, PIXELS), (b"broken" * 40, PIXELS):
        Image.fromarray(PIXELS).save(path, icc_profile=profile)
        assert difference(path, expected) < (6 if suffix == "jpg" else 0.1)


def test_a_note_that_starts_like_a_bitmap_is_no_image(tmp_path):
    assert not is_image(write(tmp_path / "notes", "BM biopsy of the left iliac crest, taken on Monday"))
