import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from drawn import exif, save, texture
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from coverslip.core.errors import UnreadableError
from coverslip.core.findings import Findings
from coverslip.images.orientation import ORIENTATIONS, as_stored, turn_pixels, turn_points
from coverslip.images.photo import is_image, read_headers, read_photo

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
