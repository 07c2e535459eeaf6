"""Reads photographs by their content, as upright 8-bit RGB."""

import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence, UnidentifiedImageError

from coverslip.core.errors import UnreadableError
from coverslip.images import slide
from coverslip.images.colour_profile import in_srgb
from coverslip.images.file_type import file_type
from coverslip.images.orientation import turn_pixels, upright_size
from coverslip.images.pixels import UnsupportedError, from_deep, from_pillow
from coverslip.images.pyramid import damaged
from coverslip.images.resizing import resized
from coverslip.images.video import is_video, open_video, read_frame

MAX_MEGAPIXELS = 200
SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".heif"}
# Meant as photographs, so they are reported as unreadable rather than passed over.
_OTHER_SUFFIXES = {".gif", ".jp2", ".jxl", ".avif", ".ppm", ".pgm", ".czi", ".nd2", ".lif", ".vsi"}
_ORIENTATION_TAG = 0x0112

# Pillow's own guard would turn away some photographs that are within our limit.
Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS or 0, MAX_MEGAPIXELS * 10**6)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@dataclass(frozen=True)
class Header:
    """What is known of one full-size page of a file before it is decoded. Sizes are upright."""

    width: int
    height: int
    orientation: int = 1  # as in EXIF
    page: int = 0  # in a video, the frame's time in milliseconds
    window: tuple[float, float, float, float] | None = None  # its box in a slide, if it is a part of one
    mpp: float | None = None  # of such a part, or as an OME-TIFF states it
    stack: int | None = None  # the same number for the focal planes of one field


@dataclass(frozen=True, eq=False)
class Photo:
    """`pixels` may be a reduced copy; `width` and `height` are always those of the full image."""

    pixels: np.ndarray
    width: int
    height: int


def is_image(path: Path) -> bool:
    """Whether a file is meant as an image, by its name or else its content. It may still be broken."""
    if (suffix := path.suffix.lower()) in SUFFIXES or suffix in slide.SUFFIXES or suffix in _OTHER_SUFFIXES:
        return True
    try:
        return path.is_file() and (file_type(path) is not None or slide.is_slide(path))
    except OSError:
        return False


def read_headers(path: Path) -> list[Header]:
    """One header for each full-size page: several for a TIFF or HEIC stack, otherwise one."""
    with _reading(path) as kind:
        headers = _tiff_headers(path) if kind == "TIFF" else _pillow_headers(path, kind)
    if max(header.width * header.height for header in headers) > MAX_MEGAPIXELS * 10**6:
        raise _too_large(path)
    return headers


def read_header(path: Path, page: int | None) -> Header:
    """Of a field's `page`, which counts from 1 and past any thumbnails. None is the only page."""
    if page and is_video(path):
        with open_video(path) as video:
            return Header(*video.size, page=page - 1)
    for header in read_headers(path):
        if page in (None, header.page + 1):
            return header
    raise UnreadableError(path, f"it has no page {page}.")


def read_photo(path: Path, header: Header | None = None, enough_pixels: float = math.inf) -> Photo:
    """Decode one page, by default the first. The copy may be reduced, but not below `enough_pixels`."""
    header = header or read_headers(path)[0]
    if header.window:
        step = max(1, int(math.sqrt(header.width * header.height / enough_pixels)))
        size = max(1, header.width // step), max(1, header.height // step)
        return Photo(slide.open_slide(path).read(header.window, size), header.width, header.height)
    if is_video(path):
        return Photo(read_frame(path, header.page), header.width, header.height)
    with _reading(path) as kind:
        pixels, profile = _decode(path, kind, header, enough_pixels)
    step = int(math.sqrt(pixels.shape[0] * pixels.shape[1] / enough_pixels))
    if step > 1:
        size = max(1, pixels.shape[1] // step), max(1, pixels.shape[0] // step)
        pixels = resized(pixels, size)
    return Photo(turn_pixels(in_srgb(pixels, profile), header.orientation), header.width, header.height)


def plain_slide(path: Path) -> slide.Slide:
    """A large image, to be read as a slide is."""
    photo = read_photo(path)
    return slide.Slide(path, photo.width, photo.height, decoded=photo.pixels)


def _tiff_headers(path: Path) -> list[Header]:
    from coverslip.images import tiff

    headers = []
    with tiff.open_tiff(path) as file:
        for picture in tiff.pictures(file):
            size = upright_size(picture.page.imagewidth, picture.page.imagelength, picture.orientation)
            stack = picture.place if picture.metadata.is_focus_stack else None
            mpp = slide.plausible(picture.metadata.mpp)
            headers.append(Header(*size, picture.orientation, picture.number, mpp=mpp, stack=stack))
    return headers


def _pillow_headers(path: Path, kind: str) -> list[Header]:
    headers = []
    with Image.open(path, formats=[kind]) as image:
        for page, frame in enumerate(ImageSequence.Iterator(image) if kind == "HEIF" else [image]):
            orientation = _orientation(frame)
            headers.append(Header(*upright_size(frame.width, frame.height, orientation), orientation, page))
    return headers


def _decode(path: Path, kind: str, header: Header, enough_pixels: float) -> tuple[np.ndarray, bytes | None]:
    """The pixels as they are stored, and their colour profile."""
    if kind == "TIFF":
        from coverslip.images import tiff

        return tiff.decode(path, header.page)
    with Image.open(path, formats=[kind]) as image:
        if kind == "HEIF":
            image.seek(header.page)
        profile = image.info.get("icc_profile")
        if kind == "PNG" and "16" in str(image.tile[0].args):  # Pillow would keep only the high byte
            import imagecodecs

            return from_deep(imagecodecs.png_decode(path.read_bytes())), profile
        if (share := math.sqrt(enough_pixels / (image.width * image.height))) < 1:
            image.draft("RGB", (math.ceil(image.width * share), math.ceil(image.height * share)))
        return from_pillow(image), profile


def _orientation(image: Image.Image) -> int:
    if image.format == "PNG" and "exif" not in image.info:  # asking would decode the whole file
        return 1
    try:
        turn = image.getexif().get(_ORIENTATION_TAG, 1)
    except (SyntaxError, ValueError, struct.error):  # broken metadata beside good pixels
        return 1
    return int(turn) if turn in range(1, 9) else 1


def _too_large(path: Path) -> UnreadableError:
    return UnreadableError(path, f"it is over the limit of {MAX_MEGAPIXELS} megapixels. Scale it down.")


@contextmanager
def _reading(path: Path) -> Iterator[str]:
    """Yield the file's format, and turn whatever a decoder raises into one kind of error."""
    try:
        kind = file_type(path)
    except OSError as error:
        raise UnreadableError(path, f"{error.strerror}.") from error
    if slide.is_slide(path, among_photographs=True):
        raise UnreadableError(path, "it is a whole-slide scan. Analyse it as a case of its own.")
    if kind is None:
        other = "it is not a JPEG, PNG, BMP, TIFF, WebP or HEIC image. Save it as one."
        raise UnreadableError(path, other if path.stat().st_size else "the file is empty.")
    try:
        yield kind
    except UnsupportedError as error:
        raise UnreadableError(path, str(error)) from error
    except Image.DecompressionBombError as error:
        raise _too_large(path) from error
    except UnidentifiedImageError as error:
        raise UnreadableError(path, "its header is damaged.") from error
    except Exception as error:  # decoders share no base class for a broken file
        raise damaged(path, error) from error
