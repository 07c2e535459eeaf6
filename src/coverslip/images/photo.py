"""Reads photographs by their content, as upright 8-bit RGB."""

import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageFile, ImageSequence, UnidentifiedImageError

from coverslip.core.errors import UnreadableError
from coverslip.images import slide
from coverslip.images.orientation import turn_pixels, upright_size
from coverslip.images.pixels import from_deep, from_pillow

MAX_MEGAPIXELS = 200
SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".heif"}
# Meant as photographs, so they are reported as unreadable rather than passed over.
_OTHER_SUFFIXES = {".gif", ".jp2", ".jxl", ".avif", ".ppm", ".pgm", ".czi", ".nd2", ".lif", ".vsi"}
_PILLOW_FORMATS = {"jpeg": "JPEG", "png": "PNG", "bmp": "BMP", "webp": "WEBP", "heif": "HEIF", "tiff": "TIFF"}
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
    page: int = 0
    window: tuple[float, float, float, float] | None = None  # its box in a slide, if it is a part of one
    mpp: float | None = None  # of such a part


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
        return path.is_file() and _format(path) is not None
    except OSError:
        return False


def read_headers(path: Path) -> list[Header]:
    """One header for each full-size page: several for a TIFF or HEIC stack, otherwise one."""
    with _reading(path) as kind:
        if kind == "tiff":
            from coverslip.images import tiff

            pages = tiff.full_pages(path)
        else:
            with _open(path, kind) as image:
                frames = ImageSequence.Iterator(image) if kind == "heif" else [image]
                pages = [(i, frame.width, frame.height, _orientation(frame)) for i, frame in enumerate(frames)]
    if max(width * height for _, width, height, _ in pages) > MAX_MEGAPIXELS * 10**6:
        raise _too_large(path)
    return [Header(*upright_size(width, height, turn), turn, page) for page, width, height, turn in pages]


def read_photo(path: Path, header: Header | None = None, enough_pixels: float = math.inf) -> Photo:
    """Decode one page, by default the first. The copy may be reduced, but not below `enough_pixels`."""
    header = header or read_headers(path)[0]
    if header.window:
        step = max(1, int(math.sqrt(header.width * header.height / enough_pixels)))
        size = max(1, header.width // step), max(1, header.height // step)
        return Photo(slide.open_slide(path).read(header.window, size), header.width, header.height)
    with _reading(path) as kind:
        pixels = _decode(path, kind, header, enough_pixels)
    if (step := int(math.sqrt(pixels.shape[0] * pixels.shape[1] / enough_pixels))) > 1:
        size = max(1, pixels.shape[1] // step), max(1, pixels.shape[0] // step)
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return Photo(turn_pixels(pixels, header.orientation), header.width, header.height)


def plain_slide(path: Path) -> slide.Slide:
    """A large image, to be read as a slide is."""
    photo = read_photo(path)
    return slide.Slide(path, photo.width, photo.height, decoded=photo.pixels)


def _decode(path: Path, kind: str, header: Header, enough_pixels: float) -> np.ndarray:
    if kind == "tiff":
        from coverslip.images import tiff

        return tiff.decode(path, header.page)
    with _open(path, kind) as image:
        if kind == "heif":
            image.seek(header.page)
        if kind == "png" and "16" in str(image.tile[0].args):  # Pillow would keep only the high byte
            import imagecodecs

            return from_deep(imagecodecs.png_decode(path.read_bytes()))
        if (share := math.sqrt(enough_pixels / (image.width * image.height))) < 1:
            image.draft("RGB", (math.ceil(image.width * share), math.ceil(image.height * share)))
        return from_pillow(image)


def _format(path: Path) -> str | None:
    with path.open("rb") as stream:
        start = stream.read(16)
    found = {
        "jpeg": start[:3] == b"\xff\xd8\xff",
        "png": start[:4] == b"\x89PNG",
        "bmp": start[:2] == b"BM" and start[6:10] == bytes(4),
        "tiff": start[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
        "webp": start[:4] == b"RIFF" and start[8:12] == b"WEBP",
        "heif": start[4:8] == b"ftyp" and start[8:12] in (b"heic", b"heix", b"mif1", b"heim", b"heis"),
    }
    return next((kind for kind, matches in found.items() if matches), None)


def _open(path: Path, kind: str) -> ImageFile.ImageFile:
    if kind == "heif":
        import pillow_heif

        pillow_heif.register_heif_opener()
    return Image.open(path, formats=[_PILLOW_FORMATS[kind]])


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
        kind = _format(path)
    except OSError as error:
        raise UnreadableError(path, f"{error.strerror}.") from error
    if slide.is_slide(path, among_photographs=True):
        raise UnreadableError(path, "it is a whole-slide scan. Analyse it as a case of its own.")
    if kind is None:
        other = "it is not a JPEG, PNG, BMP, TIFF, WebP or HEIC image. Save it as one."
        raise UnreadableError(path, other if path.stat().st_size else "the file is empty.")
    try:
        yield kind
    except Image.DecompressionBombError as error:
        raise _too_large(path) from error
    except UnidentifiedImageError as error:
        raise UnreadableError(path, "its header is damaged.") from error
    except Exception as error:  # decoders share no base class for a broken file
        cause = str(error).replace(str(path), path.name)
        raise UnreadableError(path, f"it is damaged or cut short ({cause}).") from error
