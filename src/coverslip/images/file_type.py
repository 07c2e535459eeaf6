"""Which kind of photograph a file is, by its content."""

from pathlib import Path

from PIL import BmpImagePlugin, Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin, WebPImagePlugin

_KNOWN = (
    JpegImagePlugin.JpegImageFile,
    PngImagePlugin.PngImageFile,
    TiffImagePlugin.TiffImageFile,
    WebPImagePlugin.WebPImageFile,
    BmpImagePlugin.BmpImageFile,
)


def file_type(path: Path) -> str | None:
    """Pillow's name for the format: JPEG, PNG, TIFF, WEBP, BMP or HEIF. Raises OSError."""
    with path.open("rb") as stream:
        start = stream.read(16)
    for known in _KNOWN:
        _, accepts = Image.OPEN[known.format]
        if accepts and accepts(start):
            return known.format if known.format != "BMP" or _is_bitmap(path) else None
    import pillow_heif

    if pillow_heif.get_file_mimetype(start) in ("image/heic", "image/heif"):
        pillow_heif.register_heif_opener()
        return "HEIF"
    return None


def _is_bitmap(path: Path) -> bool:
    """A note may start with the letters BM too."""
    try:
        BmpImagePlugin.BmpImageFile(path).close()
    except (OSError, SyntaxError):
        return False
    return True
